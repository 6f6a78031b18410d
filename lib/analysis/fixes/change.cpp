#include "fixes/change.hpp"

#include <algorithm>

#include "container/user.hpp"
#include "fs/path.hpp"
#include "target/changes.hpp"

namespace elfcheck::fixes {
namespace {

/// The files that a change adds, alters or takes away.
std::vector<std::string> paths_of(const Change& change) {
  std::vector<std::string> paths;
  if (const auto* relink = std::get_if<Relink>(&change)) {
    std::ranges::transform(relink->links, std::back_inserter(paths), &facts::BrokenLink::path);
  } else if (const auto* uninstall = std::get_if<Uninstall>(&change)) {
    std::ranges::transform(uninstall->wheel->libraries, std::back_inserter(paths),
                           &installed::RecordedFile::path);
  } else if (const auto* remove = std::get_if<Remove>(&change)) {
    paths = {remove->path};
  } else if (const auto* permit = std::get_if<Permit>(&change)) {
    paths = {permit->path};
  }
  return paths;
}

}  // namespace

std::string entry_path(const fs::View& view, const std::string& path) {
  return fs::join_path(view.real_path(fs::parent_of(path)), fs::name_of(path));
}

SetVariable path_with(const Facts& facts, const std::vector<std::string>& folders, bool first) {
  const std::vector<std::string_view> pieces = split(facts.library_path, ":;");
  std::vector<std::string> entries(pieces.begin(), pieces.end());
  std::erase_if(entries, [&](const std::string& entry) { return has(folders, entry); });
  entries.insert(first ? entries.begin() : entries.end(), folders.begin(), folders.end());
  return {kLibraryPath, join(entries, ":"), first ? SetVariable::How::prepend : SetVariable::How::append,
          folders};
}

std::vector<elfcheck::Change> steps_of(const Facts& facts, const Change& change) {
  using Kind = elfcheck::Change::Kind;
  if (const auto* variable = std::get_if<SetVariable>(&change)) {
    return {{Kind::set_variable, variable->name, variable->value}};
  }
  if (const auto* imports = std::get_if<ReorderImports>(&change)) {
    return {{Kind::order_imports, "", join(imports->order, ",")}};
  }
  if (const auto* permit = std::get_if<Permit>(&change)) {
    return {{Kind::permit, permit->path}};
  }
  if (const auto* drop = std::get_if<DropPreload>(&change)) {
    return {{Kind::write_file, facts.view().real_path(kPreloadFile), join(drop->kept_lines, "\n")}};
  }
  if (std::holds_alternative<RunLdconfig>(change)) {
    return {{Kind::run_ldconfig}};
  }
  std::vector<elfcheck::Change> steps;
  if (const auto* relink = std::get_if<Relink>(&change)) {
    std::ranges::transform(relink->links, std::back_inserter(steps), [&](const facts::BrokenLink& link) {
      return elfcheck::Change{Kind::link, entry_path(facts.view(), link.path), link.target};
    });
    return steps;
  }
  for (const std::string& path : paths_of(change)) {
    if (facts.view().resolve_link(path)) {
      add_once(steps, elfcheck::Change{Kind::remove, entry_path(facts.view(), path)});
    }
  }
  return steps;
}

Facts changed(Facts facts, std::span<const elfcheck::Change> steps) {
  Options inherited{.library_path = facts.library_path, .preload = facts.preload, .imports = facts.imports};
  bool changes_files = false;
  for (const elfcheck::Change& step : steps) {
    changes_files = !target::change_options(inherited, step) || changes_files;
  }
  facts.library_path = *inherited.library_path;
  facts.preload = *inherited.preload;
  facts.imports = inherited.imports;
  if (changes_files) {
    const auto over = [&](std::shared_ptr<const FileSystem> files) {
      return std::make_shared<loader::System>(
          std::make_shared<fs::View>(std::move(files), facts.view().working_directory()), *facts.system);
    };
    // Root makes the changes, and the image's user then runs with them.
    const std::shared_ptr<const FileSystem>& roots = facts.subject.roots_files;
    facts.system =
        over(roots ? container::as_seen_by(*container::find_user(fs::View(roots), facts.subject.user),
                                           target::changed_files(*over(roots), steps))
                   : target::changed_files(*facts.system, steps));
  }
  return facts;
}

Facts changed(const Facts& facts, const Change& change) { return changed(facts, steps_of(facts, change)); }

std::optional<StringSet> names_affected(const Facts& facts, const Change& change) {
  const auto* variable = std::get_if<SetVariable>(&change);
  if (std::holds_alternative<RunLdconfig>(change) || std::holds_alternative<DropPreload>(change) ||
      (variable != nullptr && variable->name == kPreload)) {
    return std::nullopt;
  }
  StringSet names;
  for (const std::string& path : paths_of(change)) {
    names.emplace(fs::name_of(path));
  }
  for (const std::string& folder : variable != nullptr ? variable->entries : std::vector<std::string>()) {
    const auto entries = facts.view().list(folder.empty() ? "." : folder);
    if (!entries || contains(folder, "$")) {
      return std::nullopt;
    }
    for (const DirectoryEntry& entry : *entries) {
      // The loader also looks in subfolders for the CPU's capabilities.
      if (has(std::vector<std::string_view>{"glibc-hwcaps", "tls", "haswell", "xeon_phi", "avx512_1",
                                            "x86_64", "aarch64", "atomics"},
              entry.name)) {
        return std::nullopt;
      }
      names.insert(entry.name);
    }
  }
  return names;
}

}  // namespace elfcheck::fixes
