#include "target/package_targets.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "archive/failure_context.hpp"
#include "fs/memory.hpp"
#include "fs/overlay.hpp"
#include "fs/path.hpp"
#include "installed/owners.hpp"
#include "target/input.hpp"

namespace elfcheck::target {
namespace {

using archive::EntryKind;
using archive::PackageFormat;

/// A zipped site-packages has such a file for each of its distributions.
bool holds_one_wheel(const File& zip, const Control& control) {
  archive::Reading reading({}, control);
  archive::EntryReader reader(zip, archive::EntryReader::Format::zip, reading);
  int wheels = 0;
  while (const auto entry = reader.next()) {
    wheels += entry->path.ends_with(".dist-info/WHEEL") && std::ranges::count(entry->path, '/') == 2 ? 1 : 0;
  }
  return wheels == 1;
}

std::optional<PackageFormat> format_of(const std::string& path, std::string_view start) {
  if (start.starts_with("!<arch>\ndebian-binary")) {
    return PackageFormat::deb;
  }
  if (start.starts_with("\xed\xab\xee\xdb")) {
    return PackageFormat::rpm;
  }
  return archive::is_zip(start) &&
                 (path.ends_with(".conda") || contains(start, "metadata.json") || contains(start, ".tar.zst"))
             ? std::optional(PackageFormat::conda)
             : std::nullopt;
}

/// Moves the entries into the prefix, and adds the record that conda would write. Returns the package's name.
std::string place_in_prefix(const fs::View& view, archive::Entries& entries, const std::string& prefix) {
  const auto index = std::ranges::find(entries, "/info/index.json", &archive::Entry::path);
  const auto text = index != entries.end() && index->contents.file
                        ? fs::read_range(*index->contents.file, 0, archive::kMiB)
                        : std::errc::invalid_argument;
  nlohmann::json record = nlohmann::json::parse(text ? *text : "", nullptr, false);
  std::vector<std::string> label;
  for (const char* key : {"name", "version", "build"}) {
    label.push_back(record.contains(key) && record[key].is_string() ? record[key].get<std::string>() : "/");
  }
  if (contains(join(label, "-"), "/")) {
    throw Failure("a conda package without a usable info/index.json");
  }
  std::erase_if(entries, [](const archive::Entry& entry) { return fs::is_within(entry.path, "/info"); });
  const std::vector<std::string> sites = view.glob(prefix, "lib/python*/site-packages");
  for (archive::Entry& entry : entries) {
    const bool is_for_any_python = fs::is_within(entry.path, "/site-packages") && !sites.empty();
    entry.path.insert(0, is_for_any_python ? fs::parent_of(sites.back()) : prefix);
    record["files"].push_back(entry.path.substr(std::min(prefix.size() + 1, entry.path.size())));
  }
  entries.push_back(
      {.path = fmt::format("{}/conda-meta/{}.json", prefix, join(label, "-")),
       .contents = {fs::memory_file(record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace))}});
  return label[0];
}

/// Files are called NAME_VERSION_MACHINE.deb and NAME-VERSION-RELEASE.MACHINE.rpm.
std::string name_in(std::string_view file, PackageFormat format) {
  return std::string(file.substr(
      0, format == PackageFormat::deb ? file.find('_') : file.substr(0, file.rfind('-')).rfind('-')));
}

std::vector<std::string> installed_files(const fs::View& view, const std::string& name,
                                         const std::string& prefix) {
  std::vector<std::string> files;
  for (const installed::CondaPackage& package : prefix.empty()
                                                    ? std::vector<installed::CondaPackage>()
                                                    : installed::read_conda_packages(view, prefix)) {
    if (package.name == name) {
      files = package.files;
      files.push_back(package.record);
    }
  }
  for (const installed::SystemPackage& package :
       prefix.empty() ? installed::read_system_packages(view) : std::vector<installed::SystemPackage>()) {
    files.insert(files.end(), package.files.begin(),
                 package.name == name ? package.files.end() : package.files.begin());
  }
  return files;
}

}  // namespace

PackageFiles take_packages(const fs::View& view, std::vector<std::string>& paths, const Control& control) {
  PackageFiles packages;
  std::erase_if(paths, [&](const std::string& path) {
    const auto file = view.open(path);
    const auto start = file ? fs::read_range(**file, 0, 128) : file.error();
    if (!start) {
      return false;
    }
    if (const auto format = path.ends_with(".whl") ? std::nullopt : format_of(path, *start)) {
      packages.others.emplace_back(WheelFile{path, *file}, *format);
    } else if (archive::is_zip(*start) && (path.ends_with(".whl") || archive::naming(path, [&] {
                                             return holds_one_wheel(**file, control);
                                           }))) {
      packages.wheels.push_back({path, *file});
    } else {
      return false;
    }
    return true;
  });
  return packages;
}

std::vector<Target> install_packages(Subject& subject, const PackageFiles& packages,
                                     const std::string& prefix, const Options& options,
                                     const Control& control) {
  const fs::View view(subject.files, subject.working_directory);
  archive::Reading reading(read_options(options), control);
  const auto added = std::make_shared<fs::MemoryFileSystem>();
  StringSet removed;
  std::vector<Target> targets;
  for (const auto& package : packages.others) {
    const bool is_conda = package.second == PackageFormat::conda;
    const std::string home = !is_conda ? "" : prefix.empty() ? kWheelsOwnPrefix : prefix;
    std::string name = name_in(fs::name_of(package.first.name), package.second);
    const archive::Entries entries = archive::naming(package.first.name, [&] {
      archive::Entries read = archive::read_package(package.first.file, package.second, reading);
      name = is_conda ? place_in_prefix(view, read, home) : name;
      return read;
    });
    for (const std::string& old : installed_files(view, name, home)) {
      if (const auto node = view.resolve_link(old); node && !view.is_directory(old)) {
        removed.insert(node->real_path);
      }
    }
    for (const archive::Entry& entry : entries) {
      const std::string path = real_destination(view, entry.path);
      if (entry.kind == EntryKind::symlink && !view.is_directory(path)) {
        added->add_symlink(path, entry.link_target);
      } else if (entry.kind == EntryKind::file && !view.is_directory(path)) {
        added->add_file(path, entry.contents.file, entry.mode);
        if (const auto start = fs::read_range(*entry.contents.file, 0, SELFMAG);
            start && *start == ELFMAG && !contains(path, "/lib/debug/")) {
          targets.push_back({.kind = Target::Kind::whole_tree, .path = path});
        }
      }
    }
    subject.runs_ldconfig = subject.runs_ldconfig || !is_conda;
    subject.assumptions.push_back(
        fmt::format("{} was taken as installed in {}, without its scripts or what it depends on.",
                    package.first.name, is_conda ? home : "/"));
  }
  subject.files = fs::overlay(subject.files, added, std::move(removed));
  return targets;
}

}  // namespace elfcheck::target
