#include "facts/lookalike.hpp"

#include <elf.h>

#include <array>
#include <map>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "support/release.hpp"
#include "support/text.hpp"

namespace elfcheck::facts {
namespace {

constexpr std::size_t kSniffSize = 4096;

bool is_flattened_link(std::string_view text) {
  // Git and zip store the target's name. Cygwin, NTFS and SMB put a mark before it.
  const std::string_view name = trim(text);
  return (name.find_first_of(" \n") == std::string_view::npos && is_library_name(fs::name_of(name))) ||
         text.starts_with("!<symlink>") || text.starts_with("IntxLNK") || text.starts_with("XSym\n");
}

struct Disguise {
  std::string_view name;
  Lookalike::Kind kind;
  bool (*matches)(std::string_view start);
};

constexpr auto kDisguises = std::to_array<Disguise>({
    {"empty", Lookalike::Kind::empty, [](std::string_view start) { return start.empty(); }},
    {"lfs-pointer", Lookalike::Kind::lfs_pointer,
     [](std::string_view start) { return start.starts_with("version https://git-lfs"); }},
    {"flattened-link", Lookalike::Kind::flattened_link, is_flattened_link},
    {"linker-script", Lookalike::Kind::linker_script,
     [](std::string_view start) {
       return contains(start, "GROUP") || contains(start, "INPUT") || contains(start, "ld script");
     }},
    {"static-archive", Lookalike::Kind::static_archive,
     [](std::string_view start) { return start.starts_with("!<ar"); }},
    {"other", Lookalike::Kind::other, [](std::string_view /*start*/) { return true; }},
});

/// One of the names above, or "elf".
IoResult<std::string> name_disguise(const File& file) {
  const auto start = fs::read_range(file, 0, file.size() <= kSniffSize ? kSniffSize : SELFMAG);
  if (!start) {
    return start.error();
  }
  if (start->starts_with(ELFMAG)) {
    return std::string("elf");
  }
  return std::string(
      std::ranges::find_if(kDisguises, [&](const Disguise& each) { return each.matches(*start); })->name);
}

}  // namespace

std::optional<Lookalike> lookalike_at(const fs::View& view, const std::string& path) {
  using Kind = Lookalike::Kind;
  const auto node = view.resolve(path);
  if (!node) {
    const auto target = view.read_link(path);
    return target ? std::optional(Lookalike{Kind::dead_link, *target}) : std::nullopt;
  }
  if (node->status.type != FileType::regular) {
    return Lookalike{node->status.type == FileType::directory ? Kind::folder : Kind::device};
  }
  const auto file = view.open(path);
  const auto name = file ? fs::excerpt_of(**file, {"lookalike", name_disguise}) : file.error();
  const auto* found = name ? std::ranges::find(kDisguises, *name, &Disguise::name) : kDisguises.end();
  return found != kDisguises.end() ? std::optional(Lookalike{found->kind}) : std::nullopt;
}

std::string to_string(const Lookalike& lookalike) {
  // In the order of the kinds.
  constexpr std::array kPhrases{"a dead symlink to ",
                                "a symlink that a copy flattened into a small text file",
                                "a folder",
                                "a device or pipe",
                                "an empty file",
                                "a git-lfs pointer, not the file that it stands for",
                                "a linker script, which only the build-time linker understands",
                                "a static archive",
                                "not an ELF file"};
  return kPhrases.at(static_cast<std::size_t>(lookalike.kind)) + lookalike.target;
}

bool is_versioned_like(std::string_view name, std::string_view soname) {
  const std::size_t end = name.find(".so.");
  return name != soname && end != std::string_view::npos && soname.starts_with(name.substr(0, end + 3));
}

std::vector<BrokenLink> find_broken_links(const fs::View& view, const elf::Store& store,
                                          const std::string& folder) {
  std::map<std::string, BrokenLink> by_soname;
  for (const std::string& path : view.glob(folder, "*.so.*")) {
    const std::string name(fs::name_of(path));
    const elf::Object* object = is_library_name(name) ? store.find(view, path) : nullptr;
    if (object == nullptr || !object->dynamic.soname || !is_versioned_like(name, *object->dynamic.soname) ||
        contains(*object->dynamic.soname, "/")) {
      continue;
    }
    const std::string link = fs::join_path(folder, *object->dynamic.soname);

    if (view.is_directory(link) || (!lookalike_at(view, link) && view.exists(link))) {
      continue;
    }
    // ldconfig would take the newest too.
    BrokenLink& broken = by_soname[link];
    if (broken.target.empty() || release_in_file_name(name) > release_in_file_name(broken.target)) {
      broken = {link, name};
    }
  }
  std::vector<BrokenLink> links;
  links.reserve(by_soname.size());
  for (auto& entry : by_soname) {
    links.push_back(std::move(entry.second));
  }
  return links;
}

}  // namespace elfcheck::facts
