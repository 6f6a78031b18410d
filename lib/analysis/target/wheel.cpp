#include "target/wheel.hpp"

#include <algorithm>
#include <utility>

#include "fs/memory.hpp"
#include "fs/path.hpp"
#include "fs/view.hpp"
#include "support/failure.hpp"

namespace elfcheck::target {
namespace {

bool is_wheel_metadata(const archive::Entry& entry) {
  return entry.path.ends_with(".dist-info/WHEEL") && std::ranges::count(entry.path, '/') == 2;
}

}  // namespace

Wheel read_wheel(const File& zip, archive::Reading& reading) {
  Wheel wheel{.entries = archive::read_zip(zip, reading)};
  for (archive::Entry& entry : wheel.entries) {
    if (entry.kind == archive::EntryKind::symlink) {
      // Installers know no links: they write a file that holds the target's name.
      entry.contents.file = reading.spool().keep(std::exchange(entry.link_target, {}));
      entry.kind = archive::EntryKind::file;
    }
    entry.mode = (entry.mode & 0111U) != 0 ? 0755 : 0644;
  }
  std::erase_if(wheel.entries,
                [](const archive::Entry& entry) { return entry.kind != archive::EntryKind::file; });
  const auto metadata = std::ranges::find_if(wheel.entries, is_wheel_metadata);
  if (metadata == wheel.entries.end()) {
    throw Failure("a zip archive, but not a wheel: it has no .dist-info/WHEEL");
  }
  wheel.distribution =
      metadata->path.substr(1, std::min(metadata->path.find('-'), metadata->path.rfind('.')) - 1);
  const auto text = fs::read_range(*metadata->contents.file, 0, archive::kMiB);
  for (const std::string_view line : trimmed_lines(text ? *text : std::string_view())) {
    if (constexpr std::string_view kField = "Tag:"; line.starts_with(kField)) {
      wheel.tags.emplace_back(trim(line.substr(kField.size())));
    }
  }
  // An installer notes that the wheel came from a file, which keeps a fix from asking an index for its name.
  const std::string note = fs::join_path(fs::parent_of(metadata->path), "direct_url.json");
  wheel.entries.push_back(*metadata);
  wheel.entries.back().path = note;
  wheel.entries.back().contents.file = fs::memory_file(R"({"url": "", "archive_info": {}})");
  return wheel;
}

std::string installed_path(const std::string& path, const InstallScheme& scheme) {
  const std::vector<std::string_view> parts = split(path, "/");
  if (parts.size() < 4 || !parts[1].ends_with(".data")) {
    return fs::join_path(scheme.site_packages, path.substr(1));
  }
  const std::string_view kind = parts[2];
  const std::string rest = path.substr(parts[3].data() - path.data());
  if (kind == "purelib" || kind == "platlib") {
    return fs::join_path(scheme.site_packages, rest);
  }
  return fs::join_path(scheme.prefix, (kind == "scripts"   ? "bin/"
                                       : kind == "headers" ? "include/"
                                                           : "") +
                                          rest);
}

}  // namespace elfcheck::target
