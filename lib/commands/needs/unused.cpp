#include "needs/unused.hpp"

#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::commands {
namespace {

/// The module or package of a site folder that holds the path; empty if there is none.
std::string_view top_in_site(std::string_view path) {
  constexpr std::string_view kMark = "-packages/";
  const std::size_t at = path.find(kMark);
  return at == std::string_view::npos ? "" : path.substr(0, path.find('/', at + kMark.size()));
}

}  // namespace

std::vector<NeededFile> find_unused(const Session& session, const Shipment& shipment,
                                    const std::vector<std::string>& folders) {
  std::set<FileId> needed;
  std::set<std::string_view> imported;
  for (const auto& [path, file] : shipment.files()) {
    needed.insert(answer_in(session.resolve(path)).status.id);
    imported.insert(top_in_site(path));
  }
  std::vector<NeededFile> unused;
  for (std::vector<std::string> pending = folders; !pending.empty();) {
    check_for_stop(session);
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    const Result<std::vector<DirectoryEntry>> entries = session.list(folder);
    for (const DirectoryEntry& child : entries ? *entries : std::vector<DirectoryEntry>()) {
      const std::string path = fs::join_path(folder, child.name);
      if (child.type == FileType::directory && path != "/proc" && path != "/sys" && path != "/dev") {
        pending.push_back(path);
      }
      const Result<Entry> entry = child.type == FileType::regular ? session.resolve(path) : Error();
      if (!entry || needed.contains(entry->status.id)) {
        continue;
      }
      // What data a program reads is not known, so outside Python's packages only code is listed.
      const std::string_view top = top_in_site(path);
      const bool is_of_unused_package =
          !top.empty() && !imported.contains(top) && !top.ends_with("/__pycache__");
      if (is_of_unused_package || (!path.ends_with(".py") && is_elf_file(session, path))) {
        unused.push_back({.path = path,
                          .size = entry->status.size,
                          .reason = is_of_unused_package ? "nothing imports or requires its package"
                                                         : "nothing loads or starts it",
                          .package = answer_in(session.package_of(path))});
      }
    }
  }
  std::ranges::sort(unused, {}, &NeededFile::path);
  return unused;
}

}  // namespace elfcheck::commands
