#include "fixes/candidates.hpp"

#include <elf.h>

#include <algorithm>

#include "fixes/harm.hpp"
#include "fs/excerpt.hpp"
#include "fs/path.hpp"

namespace elfcheck::fixes {
namespace {

using causes::usable_copies;
using loader::kNoObject;
using PathEdit = SetVariable::How;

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

}  // namespace

class Proposer::ForFault {
 public:
  ForFault(Proposer& proposer, const rules::Fault& fault)
      : proposer_(proposer),
        facts_(proposer.facts_),
        view_(facts_.view()),
        fault_(fault),
        is_missing_(fault.failed_search() != nullptr && fault.provider.empty()) {
    for (const std::string& path : {fault.provider, fault.object}) {
      if (!path.empty() && view_.is_file(path)) {
        suspects_.push_back(path);
      }
    }
  }

  /// The file, or the folder above it, that stops an image's user.
  void permit_candidates() {
    const fs::View as_root(facts_.subject.roots_files, facts_.view().working_directory());
    for (const loader::Attempt& attempt : fault_.failed_search()->attempts) {
      std::string path = as_root.is_file(attempt.path) ? as_root.real_path(attempt.path) : "/";
      while (path.size() > 1 && !facts_.view().exists(path)) {
        path = std::string(fs::parent_of(path));
      }
      if (path.size() > 1 && !facts_.view().open(attempt.path)) {
        add(Permit{as_root.is_file(path) ? Permit::Right::read : Permit::Right::execute, path});
      }
    }
  }

  std::vector<Attempt> propose() && {
    if (facts_.subject.roots_files && fault_.failed_search() != nullptr) {
      permit_candidates();
    }
    if (fault_.code == Code::stale_link) {
      add(Relink{{{fault_.object, std::string(fs::name_of(fault_.provider))}}});
    } else if (fault_.code == Code::unreadable_library) {
      add(Permit{Permit::Right::read, fault_.object});
    } else if (fault_.code == Code::stale_cache) {
      rerun_ldconfig();
    } else if (fault_.code == Code::duplicate_soname) {
      link_second_copy();
      drop_entries();
    } else if (fault_.code == Code::broken_link) {
      restore_links();
    } else if (fault_.code == Code::captured_symbols) {
      swap_pair();
      reorder_imports();
      drop_entries();
    } else if (fault_.run != nullptr) {
      swap_pair();
      restore_links();
      drop_entries();
      drop_from_preload_file();
      const std::vector<std::string> preloads = put_copies_on_path();
      reorder_imports();
      use_cache();
      std::ranges::for_each(preloads, [&](const std::string& path) { preload(path); });
      remove_impostor();
      uninstall_wheels();
    }
    return std::move(attempts_);
  }

 private:
  void add(Change change, std::optional<Obstacle> obstacle = {}) {
    if (auto shared = proposer_.share(std::move(change));
        std::ranges::count(attempts_, shared, &Attempt::change) == 0) {
      attempts_.push_back({.change = std::move(shared), .obstacle = std::move(obstacle)});
    }
  }

  /// All at once, since the library behind one link tends to need the next.
  void restore_links() {
    const std::string& library = fault_.library;
    std::vector<std::string> folders = facts_.contents->folders;
    if (const loader::Search* search = fault_.failed_search()) {
      for (const loader::Attempt& attempt : search->attempts) {
        if (!attempt.path.empty() &&
            !proposer_
                 .files_starting_with(fs::parent_of(attempt.path),
                                      library.substr(0, library.find(".so")) + ".so.")
                 .empty()) {
          add_once(folders, view_.tidy(fs::parent_of(attempt.path)));
        }
      }
    }
    if (const LostLinks& lost = proposer_.lost_links_in(folders); lost.names.contains(library)) {
      attempts_.push_back({lost.change});
    } else if (fault_.provider.empty() && library.ends_with(".so") && facts_.releases->is_driver(library)) {
      // Some libraries ask for the driver by a name that not every installation has.
      for (const std::string& path : facts_.catalog->starting_with(library + ".")) {
        const std::string link = fs::join_path(fs::parent_of(path), library);
        if (fs::name_of(path) == facts_.recipes->driver.library && !view_.exists(link) &&
            !facts_.releases->is_stub_driver(view_, path)) {
          add(Relink{{{link, std::string(fs::name_of(path))}}});
        }
      }
    }
    if (is_missing_ && !facts_.releases->is_driver(library)) {
      link_other_name();
    }
    // After an upgrade by hand, the release that is wanted may lie beside the link.
    if (fault_.provider_id != kNoObject && fs::name_of(fault_.provider) == library) {
      for (const std::string& path :
           proposer_.files_starting_with(fs::parent_of(fault_.provider), library + ".")) {
        if (view_.read_link(fault_.provider) && !view_.same_file(path, fault_.provider) &&
            !view_.read_link(path)) {
          add(Relink{{{fault_.provider, std::string(fs::name_of(path))}}});
        }
      }
    }
  }

  /// Code opens a library by the bare name that only its development files have. Or Debian has renamed it
  /// for a 64-bit time_t, which a 64-bit machine always had.
  void link_other_name() {
    const std::string& library = fault_.library;
    const loader::Search& search = *fault_.failed_search();
    const bool is_bare = library.ends_with(".so") && search.cause == loader::Search::Cause::dlopen;
    for (const loader::Attempt& attempt : search.attempts) {
      const std::string_view folder = fs::parent_of(attempt.path);
      for (const std::string& path :
           attempt.path.empty() || contains(library, "/")
               ? std::vector<std::string>()
               : proposer_.files_starting_with(folder, std::string(library_stem(library)))) {
        const std::string_view name = fs::name_of(path);
        const bool is_other_name =
            is_bare ? library_stem(name) == library_stem(library) : name == library + "t64";
        const elf::Object* file = is_other_name ? facts_.file(path) : nullptr;
        if (file != nullptr && (is_bare || file->header.elf_class == ELFCLASS64) &&
            !view_.resolve_link(attempt.path)) {
          add(Relink{{{fs::join_path(view_.tidy(folder), library), std::string(name)}}});
          return;
        }
      }
    }
  }

  /// A copy of a folder may have made a file of the link that bears the soname.
  void link_second_copy() {
    if (fs::parent_of(fault_.object) == fs::parent_of(fault_.provider) &&
        fs::name_of(fault_.provider) == fault_.library &&
        facts_.file(fault_.object)->size == facts_.file(fault_.provider)->size) {
      add(Relink{{{fault_.provider, std::string(fs::name_of(fault_.object))}}});
    }
  }

  /// Says whether any entry matches.
  template <typename Matches>
  bool drop_from_path(Matches matches) {
    std::vector<std::string> kept;
    std::vector<std::string> dropped;
    for (const std::string& entry : raw_entries(facts_.library_path, ":;")) {
      if (matches(entry.empty() ? "." : entry)) {
        add_once(dropped, entry);
      } else {
        kept.push_back(entry);
      }
    }
    if (!dropped.empty()) {
      add(SetVariable{kLibraryPath, join(kept, ":"), PathEdit::drop, dropped});
    }
    return !dropped.empty();
  }

  void drop_entries() {
    for (const std::string& suspect : suspects_) {
      if (drop_from_path(
              [&](const std::string& entry) { return view_.same_file(entry, fs::parent_of(suspect)); })) {
        // A second copy on the path would only take the first one's place.
        drop_from_path([&](const std::string& entry) {
          return view_.exists(fs::join_path(entry, fs::name_of(suspect)));
        });
      }
    }
    for (const std::string& entry : raw_entries(facts_.preload, ": ")) {
      const auto is_entry = [&](const std::string& path) { return fs::name_of(path) == fs::name_of(entry); };
      if (!entry.empty() && (entry == fault_.library || std::ranges::any_of(suspects_, is_entry))) {
        std::vector<std::string> kept = raw_entries(facts_.preload, ": ");
        std::erase(kept, entry);
        add(SetVariable{kPreload, join(kept, ":"), PathEdit::drop, {entry}});
      }
    }
  }

  void drop_from_preload_file() {
    const auto text = fault_.load() != nullptr
                          ? fs::read_without_comments(view_, kPreloadFile, fs::View::kMaxTextSize)
                          : std::errc::invalid_argument;
    DropPreload change;
    for (const std::string_view line : trimmed_lines(text ? *text : std::string_view())) {
      std::vector<std::string> kept;
      for (const std::string_view entry : split(line, ": \t")) {
        if (!entry.empty() && (entry == fault_.library || has(suspects_, entry))) {
          change.entry = entry;
        } else if (!entry.empty()) {
          kept.emplace_back(entry);
        }
      }
      if (!kept.empty()) {
        change.kept_lines.push_back(join(kept, " "));
      }
    }
    if (!change.entry.empty()) {
      const auto marks = fs::read_excerpt(view_, kPreloadFile, "comment-mark", [](std::string_view whole) {
        return contains(whole, "#") ? "#" : "";
      });
      change.has_comments = marks && !marks->empty();
      add(std::move(change));
    }
  }

  void preload(const std::string& path) {
    if (can_be_listed(path, ": ")) {
      add(SetVariable{
          kPreload, facts_.preload.empty() ? path : path + ":" + facts_.preload, PathEdit::prepend, {path}});
    }
  }

  void rerun_ldconfig() {
    const std::vector<loader::ObjectId> files = fault_.run->live_objects();
    add(RunLdconfig{files.empty() ? std::uint16_t{0} : fault_.run->object(files[0]).file->header.machine});
  }

  /// Returns the files that are worth preloading too.
  std::vector<std::string> put_copies_on_path() {
    std::vector<std::string> preloads;
    if (fault_.code == Code::static_tls && !fault_.provider.empty()) {
      preloads.push_back(fault_.provider);
    }
    std::vector<std::string> names{fault_.library};
    if (fault_.object_id != kNoObject && !is_missing_ && fs::name_of(fault_.object).starts_with("lib")) {
      names.push_back(fault_.run->name_of(fault_.object_id));
    }
    std::vector<std::string> folders;
    for (const std::string& name : names) {
      std::size_t tried = 0;
      for (const std::string& copy : usable_copies(facts_, fault_.object, name)) {
        const auto is_copy = [&](const std::string& suspect) { return view_.same_file(suspect, copy); };
        const std::string folder(fs::parent_of(copy));
        if (std::ranges::any_of(suspects_, is_copy) || has(folders, folder) || ++tried > kMaxCopiesTried) {
          continue;
        }
        folders.push_back(folder);
        if (SetVariable change = path_with(facts_, {folder}, !is_missing_);
            can_be_listed(folder, ":;") && change.value != facts_.library_path) {
          add(std::move(change));
        }
        if (name == fault_.library && !is_missing_) {
          preloads.push_back(copy);
        }
      }
    }
    return preloads;
  }

  void use_cache() {
    const bool got_that_far =
        is_missing_ ||
        (fault_.provider_id != kNoObject && fault_.run->object(fault_.provider_id).via >= loader::Via::cache);
    for (const loader::ConfiguredDirectory& entry : facts_.configured) {
      if (got_that_far && !fault_.library.empty() &&
          !proposer_.files_starting_with(entry.directory, fault_.library).empty()) {
        rerun_ldconfig();
      }
    }
  }

  void move_import(std::size_t late, std::size_t early) {
    const rules::Plan& plan = fault_.run->plan;
    std::vector<std::string> order = plan.modules;
    const auto at = [&](std::size_t index) { return order.begin() + static_cast<std::ptrdiff_t>(index); };
    std::rotate(at(early), at(late), at(late + 1));
    add(ReorderImports{order, plan.modules[late], plan.modules[early], plan.python->environment.interpreter});
  }

  void swap_pair() {
    if (fault_.shown_as == Code::import_order ||
        (fault_.code == Code::captured_symbols && fault_.run->plan.kind == rules::Plan::Kind::import_pair)) {
      move_import(1, 0);
    }
  }

  void reorder_imports() {
    for (std::size_t late = 1; fault_.run->plan.kind == rules::Plan::Kind::requested_imports &&
                               late < facts_.imports.size() && facts_.imports.size() <= kMaxImportsReordered;
         ++late) {
      for (std::size_t early = late; early-- > 0;) {
        move_import(late, early);
      }
    }
  }

  /// Only what is of no use to anyone is offered for removal.
  void remove_impostor() {
    const auto what = fault_.provider.empty() ? std::nullopt : facts::lookalike_at(view_, fault_.provider);
    if (fault_.code == Code::stub_driver || (what && what->kind == facts::Lookalike::Kind::empty)) {
      add(Remove{fault_.provider});
    }
  }

  /// Why the folder cannot replace the wheel; nothing if its copies are complete and as new.
  std::optional<Obstacle> objection_to_removing(const installed::Distribution& wheel,
                                                const std::string& folder) const {
    for (const installed::RecordedFile& library : wheel.libraries) {
      const std::string name(fs::name_of(library.path));
      const elf::Object* own = facts_.file(library.path);
      if (own == nullptr || own->dynamic.soname != name) {
        continue;
      }
      const std::string other = fs::join_path(folder, name);
      if (facts_.file(other) == nullptr) {
        return Obstacle{Obstacle::Kind::incomplete, folder, name};
      }
      const Release theirs = facts_.releases->of(view_, other).release;
      const Release ours = facts_.releases->of(view_, library.path).release;
      if (theirs && ours && theirs.first(2) < ours.first(2)) {
        return Obstacle{Obstacle::Kind::older, other, name, {theirs, ours}};
      }
    }
    return std::nullopt;
  }

  void uninstall_wheels() {
    std::vector<const installed::Owner*> seen;
    for (const std::string& suspect : suspects_) {
      const installed::Owner* owner = facts_.owners->of(suspect);
      const recipes::ComponentRule* rule = facts_.recipes->component_of(fs::name_of(suspect));
      if (owner == nullptr || owner->distribution == nullptr || rule == nullptr || has(seen, owner) ||
          !any_glob_matches(rule->packages, owner->name) || fault_.run->plan.python == nullptr) {
        continue;
      }
      seen.push_back(owner);
      std::vector<std::string> others = suspects_;
      std::ranges::copy(usable_copies(facts_, fault_.object, fs::name_of(suspect)),
                        std::back_inserter(others));
      const auto other = std::ranges::find_if(others, [&](const std::string& path) {
        return facts_.recipes->component_of(fs::name_of(path)) == rule && facts_.owners->of(path) != owner;
      });
      if (other != others.end()) {
        const std::string folder(fs::parent_of(*other));
        add(Uninstall{owner->distribution, rule->name, folder},
            objection_to_removing(*owner->distribution, folder));
      }
    }
  }

  Proposer& proposer_;
  const Facts& facts_;
  const fs::View& view_;
  const rules::Fault& fault_;
  bool is_missing_;
  /// The files that may be the wrong ones.
  std::vector<std::string> suspects_;
  std::vector<Attempt> attempts_;
};

std::vector<Attempt> Proposer::propose(const rules::Fault& fault) { return ForFault(*this, fault).propose(); }

std::shared_ptr<const Change> Proposer::share(Change change) {
  std::shared_ptr<const Change>& shared = changes_[change];
  return shared = shared ? shared : std::make_shared<Change>(std::move(change));
}

const Proposer::LostLinks& Proposer::lost_links_in(const std::vector<std::string>& folders) {
  if (!lost_links_.contains(folders)) {
    Relink relink;
    StringSet names;
    for (const std::string& folder : facts_.view().each_once(folders)) {
      std::vector<facts::BrokenLink> links = facts::find_broken_links(facts_.view(), facts_.store(), folder);
      // With another environment's links in it, the whole change would be refused.
      if (links.empty() || !other_environment_of(facts_, folder).empty()) {
        continue;
      }
      for (facts::BrokenLink& link : links) {
        names.emplace(fs::name_of(link.path));
        relink.links.push_back(std::move(link));
      }
    }
    lost_links_[folders] = {share(std::move(relink)), std::move(names)};
  }
  return lost_links_[folders];
}

std::vector<std::string> Proposer::files_starting_with(std::string_view folder, const std::string& prefix) {
  std::vector<std::string> paths;
  // A path is not searched for, and no entry of a folder starts with one.
  if (contains(prefix, "/")) {
    return paths;
  }
  auto listing = listings_.find(folder);
  if (listing == listings_.end()) {
    auto entries = facts_.view().list(folder.empty() ? "." : folder);
    listing = listings_.emplace(folder, entries ? *std::move(entries) : std::vector<DirectoryEntry>()).first;
  }
  for (auto entry = std::ranges::lower_bound(listing->second, prefix, {}, &DirectoryEntry::name);
       entry != listing->second.end() && entry->name.starts_with(prefix); ++entry) {
    paths.push_back(fs::join_path(folder, entry->name));
  }
  return paths;
}

}  // namespace elfcheck::fixes
