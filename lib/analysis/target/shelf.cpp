#include "target/shelf.hpp"

#include <algorithm>

#include "fs/host.hpp"
#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "installed/distribution.hpp"
#include "installed/requirement.hpp"
#include "support/failure.hpp"
#include "target/input.hpp"

namespace elfcheck::target {
namespace {

/// A wheel has thousands of files, too many to hold open.
class ClosedFile final : public File {
 public:
  ClosedFile(std::string real_path, std::uint64_t size) : path_(std::move(real_path)), size_(size) {}

  std::uint64_t size() const override { return size_; }
  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    const auto file = files_->open(path_);
    return file ? (*file)->read(offset, buffer) : file.error();
  }

 private:
  std::shared_ptr<const FileSystem> files_ = fs::host_filesystem();
  std::string path_;
  std::uint64_t size_;
};

std::string variable(const Options& options, const std::string& name) {
  const auto found = options.environment.find(name);
  return found == options.environment.end() ? "" : found->second;
}

/// pip parts its list with blanks, and uv with commas. A URL leads to no folder, and so to no wheel.
std::vector<std::string> folders_in(const Options& options) {
  std::vector<std::string> folders = options.find_links;
  for (const auto& [name, separators] : {std::pair("PIP_FIND_LINKS", " \t\n"), {"UV_FIND_LINKS", ","}}) {
    const std::string list = variable(options, name);
    for (std::string_view entry : split(list, separators)) {
      constexpr std::string_view kScheme = "file://";
      entry.remove_prefix(entry.starts_with(kScheme) ? kScheme.size() : 0);
      if (!entry.empty()) {
        add_once(folders, std::string(entry));
      }
    }
  }
  return folders;
}

std::string uv_cache(const Options& options) {
  for (const auto& [name, beneath] :
       {std::pair("UV_CACHE_DIR", ""), {"XDG_CACHE_HOME", "/uv"}, {"HOME", "/.cache/uv"}}) {
    if (const std::string folder = variable(options, name); !folder.empty()) {
      return folder + beneath;
    }
  }
  return {};
}

std::shared_ptr<const File> opened(const fs::View& files, const std::string& path) {
  const auto file = files.open(path);
  if (!file) {
    throw Failure(describe(file.error()));
  }
  return *file;
}

/// The run of names around that of the C library, which is the dynamic string table. Empty unless it ends
/// within the bytes.
std::string_view dynamic_strings_in(std::string_view start) {
  constexpr std::string_view kMark("\0libc.so.6\0", 11);
  const std::size_t mark = start.find(kMark);
  if (mark == std::string_view::npos) {
    return {};
  }
  for (std::size_t at = mark + 1; at + 1 < start.size(); ++at) {
    if (start[at] == '\0' && start[at + 1] < ' ' && start[at + 1] >= 0) {
      return start.substr(0, at + 1);
    }
  }
  return {};
}

}  // namespace

Shelf::Shelf(const Options& options, const Control& control, installed::WheelHost host)
    : control_(control),
      files_(fs::host_filesystem(), fs::host_working_directory()),
      host_(std::move(host)),
      reading_(read_options(options), control) {
  for (const std::string& folder : folders_in(options)) {
    for (const std::string& path : files_.glob(files_.tidy(folder), "*.whl")) {
      const std::vector<std::string_view> parts = split(fs::name_of(path), "-");
      if (fits(fs::name_of(path))) {
        in_folders_.push_back(
            {installed::canonical_name(parts[0]), std::string(parts[1]), path, files_.tidy(folder)});
      }
    }
  }
  if (const std::string cache = uv_cache(options); !cache.empty()) {
    caches_ = files_.glob(cache, "wheels-v*/pypi");
    std::ranges::copy(files_.glob(cache, "wheels-v*/index/*"), std::back_inserter(caches_));
  }
}

bool Shelf::fits(std::string_view file_name) const {
  const std::string tag = installed::tag_in_file_name(file_name);
  return !tag.empty() && installed::is_supported_tag(tag, host_);
}

const std::vector<ShelvedWheel>& Shelf::releases_of(const std::string& name) {
  const auto [entry, is_new] = releases_.try_emplace(name);
  std::vector<ShelvedWheel>& releases = entry->second;
  if (!is_new || contains(name, "/")) {
    return releases;
  }
  std::ranges::copy_if(in_folders_, std::back_inserter(releases),
                       [&](const ShelvedWheel& wheel) { return wheel.name == name; });
  for (const std::string& cache : caches_) {
    // uv shortens the name of an entry that has long tags, so they are read from the wheel.
    for (const std::string& record : files_.glob(fs::join_path(cache, name), "*/*.dist-info/WHEEL")) {
      const std::string_view info = fs::parent_of(record);
      const std::string_view label = fs::name_of(info).substr(0, fs::name_of(info).rfind('.'));
      const auto text = files_.read(record);
      // uv also keeps what it took from a folder, and no index need have that.
      const bool is_downloaded = files_.exists(std::string(fs::parent_of(info)) + ".http");
      if (is_downloaded && text && std::ranges::any_of(trimmed_lines(*text), [&](std::string_view line) {
            return line.starts_with("Tag: ") &&
                   installed::is_supported_tag(trim(line.substr(line.find(' '))), host_);
          })) {
        releases.push_back(
            {name, std::string(label.substr(label.rfind('-') + 1)), files_.real_path(fs::parent_of(info))});
      }
    }
  }
  std::ranges::stable_sort(releases, installed::is_preferred, &ShelvedWheel::version);
  releases.erase(std::ranges::unique(releases, {}, &ShelvedWheel::version).begin(), releases.end());
  return releases;
}

std::vector<std::string> Shelf::paths_in(const ShelvedWheel& wheel) {
  std::vector<std::string> paths;
  if (wheel.folder.empty()) {
    fs::walk(files_, wheel.path, control_, [&](const std::string& path, const DirectoryEntry& entry) {
      if (entry.type == FileType::regular) {
        paths.push_back(path.substr(wheel.path.size()));
      }
      return true;
    });
    return paths;
  }
  const std::shared_ptr<const File> zip = opened(files_, wheel.path);
  archive::EntryReader reader(*zip, archive::EntryReader::Format::zip, reading_);
  while (std::optional<archive::EntryHeader> header = reader.next()) {
    paths.push_back(std::move(header->path));
  }
  return paths;
}

std::vector<std::string> Shelf::providers_of(const std::vector<std::string>& globs) {
  std::vector<std::string> names;
  for (const ShelvedWheel& wheel : in_folders_) {
    try {
      if (!has(names, wheel.name) && std::ranges::any_of(paths_in(wheel), [&](const std::string& path) {
            return any_glob_matches(globs, path);
          })) {
        names.push_back(wheel.name);
      }
    } catch (const Failure&) {
      // A damaged wheel provides nothing. It is named where its distribution is tried.
      continue;
    }
  }
  return names;
}

std::string Shelf::start_of(const ShelvedWheel& wheel, const std::string& glob, std::size_t count) {
  if (wheel.folder.empty()) {
    const std::vector<std::string> paths = paths_in(wheel);
    const auto found =
        std::ranges::find_if(paths, [&](const std::string& path) { return glob_matches(glob, path); });
    const auto start = found == paths.end() ? std::string() : files_.read_start(wheel.path + *found, count);
    return start ? *start : "";
  }
  const std::shared_ptr<const File> zip = opened(files_, wheel.path);
  archive::EntryReader reader(*zip, archive::EntryReader::Format::zip, reading_);
  std::optional<archive::EntryHeader> header = reader.next();
  while (header && !glob_matches(glob, header->path)) {
    header = reader.next();
  }
  std::string start;
  for (std::string_view chunk;
       header && start.size() < count && !(chunk = reader.contents().next()).empty();) {
    start += chunk;
  }
  return start;
}

const WheelMetadata& Shelf::metadata_of(const ShelvedWheel& wheel) {
  if (!metadata_.contains(wheel.path)) {
    const std::string text = start_of(wheel, "/*-" + wheel.version + ".dist-info/METADATA", archive::kMiB);
    WheelMetadata& metadata = metadata_[wheel.path];
    for (const std::string_view line :
         trimmed_lines(std::string_view(text).substr(0, std::min(text.find("\n\n"), text.find("\n\r\n"))))) {
      const std::string key = to_lower(line.substr(0, line.find(':')));
      const std::string_view value = trim(line.substr(line.find(':') + 1));
      if (key == "requires-python") {
        metadata.requires_python = replace_all(value, " ", "");
      } else if (key == "requires-dist") {
        metadata.requirements.emplace_back(value);
      }
    }
  }
  return metadata_.at(wheel.path);
}

bool Shelf::surely_lacks(const ShelvedWheel& wheel, std::string_view library, const std::string& symbol) {
  const std::string start = start_of(wheel, "*/" + std::string(library), 2 * archive::kMiB);
  const std::string_view strings = dynamic_strings_in(start);
  return !strings.empty() && !contains(strings, symbol + '\0');
}

const Wheel& Shelf::read(const ShelvedWheel& wheel) {
  if (const auto known = wheels_.find(wheel.path); known != wheels_.end()) {
    return known->second;
  }
  if (!wheel.folder.empty()) {
    return wheels_[wheel.path] = read_wheel(*opened(files_, wheel.path), reading_);
  }
  Wheel unpacked{.distribution = wheel.name};
  for (const std::string& path : paths_in(wheel)) {
    if (const auto node = files_.resolve(wheel.path + path)) {
      unpacked.entries.push_back(
          {.path = path,
           .contents = {.file = std::make_shared<ClosedFile>(node->real_path, node->status.size)}});
    }
  }
  return wheels_[wheel.path] = std::move(unpacked);
}

void require_wheel_folders(const Options& options) {
  for (const std::string& folder : options.find_links) {
    if (const auto entries = fs::View(fs::host_filesystem(), fs::host_working_directory()).list(folder);
        !entries) {
      throw Failure("--find-links " + folder + ": " + describe(entries.error()));
    }
  }
}

}  // namespace elfcheck::target
