#include "target/input.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "archive/decompress.hpp"
#include "archive/failure_context.hpp"
#include "archive/squashfs.hpp"
#include "elf/gpu_code.hpp"
#include "fs/host.hpp"
#include "fs/path.hpp"
#include "snapshot/format.hpp"
#include "target/wanted.hpp"

namespace elfcheck::target {
namespace {

using InputKind = ArchiveInput::Kind;

constexpr std::array<std::string_view, 4> kArchivePrefixes = {
    "docker-archive:", "oci-archive:", "oci-dir:", "oci:"};

/// A folder of one filesystem as the root of another, so that no link in a layout leads out of it.
class Subtree final : public FileSystem {
 public:
  Subtree(std::shared_ptr<const FileSystem> files, std::string root)
      : files_(std::move(files)), root_(std::move(root)) {}

  IoResult<FileStatus> status(const std::string& path) const override { return files_->status(outer(path)); }
  IoResult<std::string> read_link(const std::string& path) const override {
    return files_->read_link(outer(path));
  }
  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    return files_->list(outer(path));
  }
  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    return files_->open(outer(path));
  }

 private:
  std::string outer(std::string_view path) const { return fs::join_path(root_, path.substr(1)); }

  std::shared_ptr<const FileSystem> files_;
  std::string root_;
};

/// Such as "python:3.12-slim" or "example.org/team/app@sha256:...": a name with a tag or digest.
bool looks_like_image_reference(std::string_view text) {
  const std::size_t colon = fs::name_of(text).find(':');
  return colon != std::string_view::npos && colon != 0 && !text.ends_with(':') &&
         is_identifier_character(text[0]) && std::ranges::all_of(text, [](char c) {
           return is_identifier_character(c) || contains("./:@-", {&c, 1});
         });
}

void refuse_remote_reference(const std::string& target) {
  const auto after = [&](std::string_view prefix) {
    return target.starts_with(prefix) ? target.substr(prefix.size()) : std::string();
  };
  const std::string refusal = target + ": elfcheck reads archives, not registries or daemons; run `";
  for (const std::string& name : {after("docker://"), after("registry:")}) {
    if (!name.empty()) {
      throw Failure(refusal + "skopeo copy docker://" + name + " oci-archive:image.tar` and check image.tar");
    }
  }
  for (const auto& [tool, name] :
       {std::pair("docker", after("docker-daemon:")), {"podman", after("containers-storage:")}}) {
    if (!name.empty()) {
      throw Failure(refusal + tool + " save " + name + " | elfcheck -`");
    }
  }
  if (looks_like_image_reference(target)) {
    throw Failure(target + ": no such file; if it is an image, run `docker save " + target +
                  " | elfcheck -`, or `skopeo copy docker://" + target +
                  " oci-archive:image.tar` and check image.tar");
  }
}

/// Standard input, or the pipe that a shell's `<(...)` stands for.
std::optional<int> descriptor_named(const fs::View& view, const std::string& target, bool on_host) {
  constexpr std::string_view kFolder = "/dev/fd/";
  if (target == "-" || (on_host && target == "/dev/stdin")) {
    return STDIN_FILENO;
  }
  const std::string number = target.starts_with(kFolder) ? target.substr(kFolder.size()) : "";
  if (on_host && !number.empty() && number.size() < 8 && std::ranges::all_of(number, is_digit) &&
      !view.exists(target)) {
    return std::stoi(number);
  }
  return std::nullopt;
}

ArchiveInput open_descriptor(int descriptor, const std::string& target, const Control& control) {
  ArchiveInput input{.name = descriptor == STDIN_FILENO ? "standard input" : target};
  if (::isatty(descriptor) != 0) {
    throw Failure(input.name + ": a terminal; pipe an image or a snapshot into it");
  }
  input.descriptor = archive::descriptor_stream(descriptor, control);
  input.cursor = std::make_unique<archive::Cursor>(*input.descriptor);
  input.source.stream = input.cursor.get();
  const std::string_view start =
      archive::naming(input.name, [&] { return input.cursor->peek(archive::kSniffSize); });
  input.kind = snapshots::is_snapshot(start) ? InputKind::snapshot : InputKind::image;
  return input;
}

bool is_layout(const fs::View& view, const std::string& folder) {
  return view.is_file(folder + "/oci-layout") ||
         (view.is_file(folder + "/index.json") && view.is_directory(folder + "/blobs")) ||
         (view.is_file(folder + "/manifest.json") && !view.glob(folder, "*/layer.tar").empty());
}

/// With `declared`, the caller has said that it is an image.
std::optional<ArchiveInput> open_path(const fs::View& view, const std::string& path, bool declared) {
  ArchiveInput input{.name = path};
  if (view.is_directory(path)) {
    input.source.folder = std::make_shared<Subtree>(view.filesystem(), view.real_path(path));
    return declared || is_layout(view, path) ? std::optional(std::move(input)) : std::nullopt;
  }
  const auto file = view.open(path);
  const auto start = file ? fs::read_range(**file, 0, archive::kSniffSize) : file.error();
  if (!start) {
    if (declared) {
      throw Failure(path + ": " + describe(start.error()));
    }
    return std::nullopt;
  }
  input.source.file = *file;
  input.kind = snapshots::is_snapshot(*start) ? InputKind::snapshot : InputKind::image;
  const bool recognised = input.kind == InputKind::snapshot || archive::is_squashfs(*start) ||
                          archive::is_zip(*start) ||
                          archive::compression_of(*start) != archive::Compression::none ||
                          (archive::is_tar(*start) && !start->starts_with("\177ELF"));
  return declared || recognised ? std::optional(std::move(input)) : std::nullopt;
}

}  // namespace

std::optional<ArchiveInput> open_archive(const fs::View& view, const std::string& target, bool on_host,
                                         const Control& control) {
  if (const auto descriptor = descriptor_named(view, target, on_host)) {
    return open_descriptor(*descriptor, target, control);
  }
  if (view.resolve_link(target)) {
    return open_path(view, target, false);
  }
  for (const std::string_view prefix : kArchivePrefixes) {
    if (target.starts_with(prefix)) {
      const std::string rest = target.substr(prefix.size());
      const std::size_t colon = view.exists(rest) ? std::string::npos : rest.find(':');
      const std::string path = rest.substr(0, colon);
      const auto descriptor = descriptor_named(view, path, on_host);
      auto input = descriptor ? open_descriptor(*descriptor, path, control) : open_path(view, path, true);
      input->tag = colon == std::string::npos ? "" : rest.substr(colon + 1);
      return input;
    }
  }
  refuse_remote_reference(target);
  return std::nullopt;
}

bool is_archive(const fs::View& view, const std::string& path) {
  return open_path(view, path, false).has_value();
}

bool is_part_of_target(const fs::View& host, const fs::Node& file, const Options& options) {
  const auto holds_it = [&](const std::string& path) {
    const std::string real = host.real_path(path);
    if (!fs::is_within(file.real_path, real) || real == file.real_path) {
      return host.same_file(real, file.real_path);
    }
    const archive::Wanted wanted = read_options(options).wanted;
    const std::string inside = file.real_path.substr(real == "/" ? 0 : real.size());
    return is_layout(host, real) || wanted.is_whole(file.real_path, 0) || wanted.is_whole(inside, 0);
  };
  const std::string root = options.root.empty() ? "" : host.real_path(options.root);
  const fs::View view(
      root.empty() ? host.filesystem() : fs::host_filesystem(root),
      fs::join_path(root.empty() ? host.working_directory() : "/", options.working_directory));
  for (std::string target : options.targets) {
    for (const std::string_view prefix : kArchivePrefixes) {
      if (target.starts_with(prefix) && !view.exists(target)) {
        target.erase(0, prefix.size());
        if (!view.exists(target)) {
          target = target.substr(0, target.find(':'));
        }
      }
    }
    const std::optional<int> descriptor = descriptor_named(view, target, root.empty());
    struct stat piped{};
    if (descriptor ? ::fstat(*descriptor, &piped) == 0 && FileId{piped.st_dev, piped.st_ino} == file.status.id
                   : holds_it(root + view.real_path(target))) {
      return true;
    }
  }
  return !root.empty() && holds_it(root);
}

archive::ReadOptions read_options(const Options& options) {
  archive::ReadOptions read{.scratch_directory = options.scratch_directory,
                            .whole_elf_files = options.parser == Parser::lief,
                            .wanted = wanted_by(recipes::load_recipes(options.recipe_files))};
  read.whole_paths.insert(options.whole_files.begin(), options.whole_files.end());
  if (!options.gpus.empty()) {
    read.wanted.needed_summaries = {elf::gpu_code_summariser().kind};
  }
  return read;
}

}  // namespace elfcheck::target
