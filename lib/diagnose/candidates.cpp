// Proposes changes for a fault. Nothing here is trusted: each is tried in the simulator.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/causes.hpp"
#include "diagnose/change.hpp"
#include "diagnose/shell.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

using Kind = Change::Kind;
using loader::kNoObject;

constexpr std::size_t kMaxCopiesTried = 3;
constexpr std::size_t kMaxImportsReordered = 8;

/// Keeps empty entries, which mean the working directory.
std::vector<std::string> raw_entries(const std::string& list, std::string_view separators) {
  const std::vector<std::string_view> entries = split(list, separators);
  return {entries.begin(), entries.end()};
}

bool can_be_listed(const std::string& path, const char* separators) {
  return path.find_first_of(separators) == std::string::npos && !contains(path, "$ORIGIN") &&
         !contains(path, "$LIB") && !contains(path, "$PLATFORM");
}

class Proposer {
 public:
  Proposer(const Analysis& analysis, const Fault& fault)
      : analysis_(analysis), view_(analysis.view()), fault_(fault), finding_(fault.finding) {
    for (const std::string& path : {finding_.provider, finding_.object}) {
      if (!path.empty() && view_.is_file(path)) {
        suspects_.push_back(path);
      }
    }
  }

  std::vector<Change> propose() && {
    if (finding_.code == "stale-link") {
      add_links({{finding_.object, std::string(fs::name_of(finding_.provider)), true}});
    } else if (finding_.code == "unreadable-library") {
      changes_.push_back({.kind = Kind::permissions,
                          .description = "Let everyone read it.",
                          .command = as_command("chmod a+r " + shell_word(finding_.object)),
                          .made_readable = finding_.object});
    } else if (finding_.code == "stale-cache") {
      rerun_ldconfig();
    } else if (finding_.code == "broken-link") {
      restore_links();
    } else if (fault_.run != nullptr) {
      restore_links();
      drop_entries();
      use_other_copies();
      reorder_imports();
      remove_impostor();
      uninstall_wheels();
    }
    std::ranges::stable_sort(changes_, {}, &Change::kind);
    return std::move(changes_);
  }

 private:
  std::string as_command(const std::string& command) const {
    return run_command(analysis_.subject.place, command);
  }

  void add_links(std::vector<stack::BrokenLink> links) {
    std::vector<std::string> commands;
    commands.reserve(links.size());
    for (const stack::BrokenLink& link : links) {
      commands.push_back(fmt::format("ln -sfn -- {} {}", shell_word(link.target), shell_word(link.path)));
    }
    changes_.push_back({.kind = Kind::link,
                        .description = links.size() == 1
                                           ? fmt::format("Point the symlink {} to {}.",
                                                         fs::name_of(links[0].path), links[0].target)
                                           : fmt::format("Restore the {} symlinks.", links.size()),
                        .command = as_command(join(commands, " && ")),
                        .links = std::move(links)});
  }

  /// All at once, since the library behind one link tends to need the next.
  void restore_links() {
    std::vector<std::string> folders = analysis_.folders;
    if (fault_.search != loader::kNoSearch) {
      for (const loader::Attempt& attempt : fault_.run->process->searches()[fault_.search].attempts) {
        if (!attempt.path.empty() &&
            !view_.glob(fs::parent_of(attempt.path), finding_.library + ".*").empty()) {
          add_once(folders, view_.tidy(fs::parent_of(attempt.path)));
        }
      }
    }
    std::vector<stack::BrokenLink> links;
    for (const std::string& folder : folders) {
      for (stack::BrokenLink& link : stack::find_broken_links(view_, analysis_.store(), folder)) {
        links.push_back(std::move(link));
      }
    }
    if (std::ranges::any_of(links, [&](const stack::BrokenLink& link) {
          return fs::name_of(link.path) == finding_.library;
        })) {
      add_links(std::move(links));
    }
    // Old releases of cuDNN ask for the driver by a name that not every installation has.
    if (finding_.provider.empty() && finding_.library.ends_with(".so") && changes_.empty()) {
      for (const std::string& path : analysis_.catalog.starting_with(finding_.library + ".")) {
        const std::string link = fs::join_path(fs::parent_of(path), finding_.library);
        if (analysis_.releases->is_driver(finding_.library) &&
            fs::name_of(path) == analysis_.recipes.driver.library && !view_.exists(link) &&
            !analysis_.releases->is_stub_driver(view_, path)) {
          add_links({{link, std::string(fs::name_of(path))}});
        }
      }
    }
    // After an upgrade by hand, the release that is wanted may lie beside the link.
    if (fault_.provider != kNoObject && fs::name_of(finding_.provider) == finding_.library) {
      for (const std::string& path : view_.glob(fs::parent_of(finding_.provider), finding_.library + ".*")) {
        if (view_.read_link(finding_.provider) && !view_.same_file(path, finding_.provider) &&
            view_.real_path(path).ends_with(fs::name_of(path)) && !view_.read_link(path)) {
          add_links({{finding_.provider, std::string(fs::name_of(path)), true}});
        }
      }
    }
  }

  template <typename Matches>
  void drop_from_path(Matches matches) {
    std::vector<std::string> kept;
    std::vector<std::string> dropped;
    for (const std::string& entry : raw_entries(analysis_.world.library_path, ":;")) {
      if (matches(entry.empty() ? "." : entry)) {
        add_once(dropped, entry.empty() ? "the empty entry" : entry);
      } else {
        kept.push_back(entry);
      }
    }
    const std::string value = join(kept, ":");
    if (!dropped.empty() && std::ranges::count(changes_, value, &Change::library_path) == 0) {
      changes_.push_back({.kind = Kind::drop_entry,
                          .description = fmt::format("Take {} off LD_LIBRARY_PATH.", join(dropped, " and ")),
                          .library_path = value});
    }
  }

  void drop_entries() {
    for (const std::string& suspect : suspects_) {
      const std::string folder(fs::parent_of(suspect));
      const std::size_t before = changes_.size();
      drop_from_path([&](const std::string& entry) { return view_.same_file(entry, folder); });
      if (changes_.size() > before) {
        // A second toolkit on the path would only take the first one's place.
        drop_from_path([&](const std::string& entry) {
          return view_.exists(fs::join_path(entry, fs::name_of(suspect)));
        });
      }
    }
    for (const std::string& entry : raw_entries(analysis_.world.preload, ": ")) {
      const auto is_entry = [&](const std::string& path) { return fs::name_of(path) == fs::name_of(entry); };
      if (!entry.empty() && (entry == finding_.library || std::ranges::any_of(suspects_, is_entry))) {
        std::vector<std::string> kept = raw_entries(analysis_.world.preload, ": ");
        std::erase(kept, entry);
        changes_.push_back({.kind = Kind::drop_entry,
                            .description = fmt::format("Take {} off LD_PRELOAD.", entry),
                            .preload = join(kept, ":")});
      }
    }
  }

  void preload(const std::string& path) {
    const std::string& others = analysis_.world.preload;
    if (can_be_listed(path, ": ")) {
      changes_.push_back({.kind = Kind::preload,
                          .description = fmt::format("Preload {}, so that it is there first.", path),
                          .preload = others.empty() ? path : path + ":" + others});
    }
  }

  void rerun_ldconfig() {
    if (std::ranges::count(changes_, Kind::ldconfig, &Change::kind) == 0) {
      changes_.push_back({.kind = Kind::ldconfig,
                          .description = "Rebuild the system's library cache, as root.",
                          .command = as_command("ldconfig")});
    }
  }

  void use_other_copies() {
    const bool is_missing = fault_.search != loader::kNoSearch && finding_.provider.empty();
    if (finding_.code == "static-tls" && !finding_.provider.empty()) {
      preload(finding_.provider);
    }
    std::vector<std::string> names{finding_.library};
    if (fault_.object != kNoObject && !is_missing && fs::name_of(finding_.object).starts_with("lib")) {
      names.push_back(fault_.run->name_of(fault_.object));
    }
    std::vector<std::string> folders;
    for (const std::string& name : names) {
      std::size_t tried = 0;
      for (const std::string& copy : usable_copies(analysis_, fault_, name)) {
        const auto is_copy = [&](const std::string& suspect) { return view_.same_file(suspect, copy); };
        const std::string folder(fs::parent_of(copy));
        if (std::ranges::any_of(suspects_, is_copy) || has(folders, folder) || ++tried > kMaxCopiesTried) {
          continue;
        }
        folders.push_back(folder);
        if (can_be_listed(folder, ":;")) {
          Change change = add_to_path(analysis_, {folder}, !is_missing);
          if (change.library_path != analysis_.world.library_path) {
            changes_.push_back(std::move(change));
          }
        }
        if (name == finding_.library && !is_missing) {
          preload(copy);
        }
      }
    }
    for (const loader::ConfiguredDirectory& entry : analysis_.configured) {
      if (!finding_.library.empty() && !view_.glob(entry.directory, finding_.library + "*").empty() &&
          (is_missing ||
           (fault_.provider != kNoObject && fault_.run->object(fault_.provider).via >= loader::Via::cache))) {
        rerun_ldconfig();
      }
    }
  }

  void reorder_imports() {
    const std::vector<std::string>& imports = analysis_.world.imports;
    if (fault_.run->plan->kind != Plan::Kind::requested_imports || imports.size() > kMaxImportsReordered) {
      return;
    }
    for (std::size_t late = 1; late < imports.size(); ++late) {
      for (std::size_t early = late; early-- > 0;) {
        std::vector<std::string> order = imports;
        const auto at = [&](std::size_t index) { return order.begin() + static_cast<std::ptrdiff_t>(index); };
        std::rotate(at(early), at(late), at(late + 1));
        const std::string& interpreter = fault_.run->plan->python->environment.interpreter;
        changes_.push_back({.kind = Kind::swap_imports,
                            .description = fmt::format("Import {} before {}.", imports[late], imports[early]),
                            .command = as_command(fmt::format(
                                "{} -c {}", shell_word(interpreter.empty() ? "python" : interpreter),
                                shell_word("import " + join(order, "; import ")))),
                            .imports = order});
      }
    }
  }

  /// Only what is of no use to anyone is offered for removal.
  void remove_impostor() {
    const std::string& path = finding_.provider;
    if (!path.empty() &&
        (finding_.code == "stub-driver" || stack::describe_lookalike(view_, path) == "an empty file")) {
      changes_.push_back({.kind = Kind::remove,
                          .description = fmt::format("Remove {}, which hides the real library.", path),
                          .command = as_command("rm -- " + shell_word(path)),
                          .removed = {path}});
    }
  }

  /// Why the other copies cannot replace the wheel; empty if they are complete and as new.
  std::string objection_to_removing(const stack::Distribution& wheel, const std::string& folder) const {
    for (const stack::RecordedLibrary& library : wheel.libraries) {
      const std::string name(fs::name_of(library.path));
      const elf::Object* own = analysis_.store().find(view_, library.path);
      if (own == nullptr || own->dynamic.soname != name) {
        continue;
      }
      const std::string other = fs::join_path(folder, name);
      if (analysis_.store().find(view_, other) == nullptr) {
        return fmt::format("{} has no {}", folder, name);
      }
      const stack::KnownRelease theirs = analysis_.releases->of(view_, other);
      const stack::KnownRelease ours = analysis_.releases->of(view_, library.path);
      if (theirs && ours && theirs.release.first(2) < ours.release.first(2)) {
        return fmt::format("{} is release {}, older than the wheel's {}", other, theirs.release.text(),
                           ours.release.text());
      }
    }
    return {};
  }

  void uninstall_wheels() {
    std::vector<const stack::Owner*> seen;
    for (const std::string& suspect : suspects_) {
      const stack::Owner* owner = analysis_.owners->of(suspect);
      const stack::ComponentRule* rule = analysis_.recipes.component_of(fs::name_of(suspect));
      if (owner == nullptr || owner->distribution == nullptr || rule == nullptr || has(seen, owner) ||
          !any_glob_matches(rule->packages, owner->name) || fault_.run->plan->python == nullptr) {
        continue;
      }
      seen.push_back(owner);
      std::vector<std::string> others = suspects_;
      for (const std::string& copy : usable_copies(analysis_, fault_, fs::name_of(suspect))) {
        others.push_back(copy);
      }
      const auto other = std::ranges::find_if(others, [&](const std::string& path) {
        return analysis_.recipes.component_of(fs::name_of(path)) == rule &&
               analysis_.owners->of(path) != owner;
      });
      if (other == others.end()) {
        continue;
      }
      const std::string folder(fs::parent_of(*other));
      Change change{.kind = Kind::uninstall,
                    .description = fmt::format("Remove the {} wheel, so that all of {} comes from {}.",
                                               owner->name, rule->name, folder),
                    .command = pip_command(analysis_, *owner, "uninstall " + shell_word(owner->name)),
                    .objection = objection_to_removing(*owner->distribution, folder)};
      for (const stack::RecordedLibrary& library : owner->distribution->libraries) {
        change.removed.push_back(library.path);
      }
      changes_.push_back(std::move(change));
    }
  }

  const Analysis& analysis_;
  const fs::View& view_;
  const Fault& fault_;
  const Finding& finding_;
  /// The files that may be the wrong ones.
  std::vector<std::string> suspects_;
  std::vector<Change> changes_;
};

}  // namespace

Change add_to_path(const Analysis& analysis, const std::vector<std::string>& folders, bool first) {
  std::vector<std::string> entries = raw_entries(analysis.world.library_path, ":;");
  std::erase_if(entries, [&](const std::string& entry) { return has(folders, entry); });
  entries.insert(first ? entries.begin() : entries.end(), folders.begin(), folders.end());
  const std::string what = folders.size() == 1 ? folders[0] : fmt::format("{} folders", folders.size());
  return {.kind = Kind::reorder,
          .description =
              first ? "Put " + what + " first on LD_LIBRARY_PATH." : "Add " + what + " to LD_LIBRARY_PATH.",
          .library_path = join(entries, ":")};
}

std::vector<Change> candidate_changes(const Analysis& analysis, const Fault& fault) {
  return Proposer(analysis, fault).propose();
}

}  // namespace elfcheck::diagnose
