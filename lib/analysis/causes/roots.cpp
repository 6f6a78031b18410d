#include "causes/roots.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "causes/scenario.hpp"
#include "fs/path.hpp"
#include "graph/dominators.hpp"

namespace elfcheck::causes {
namespace {

using RootKind = Root::Kind;
using loader::ObjectId;
using Roots = std::set<Root>;

std::string folder_of(const std::string& path) { return std::string(fs::parent_of(path)); }

class Finder {
 public:
  explicit Finder(const Facts& facts) : facts_(facts) {}

  Roots roots_of(const Cause& cause) {
    Roots roots;
    add_from_graph(cause, roots);
    add_from_packages(cause, roots);
    add_from_files(cause, roots);
    return roots;
  }

 private:
  /// The file, and those without which it would not be in the process.
  std::vector<ObjectId> brought_by(const Run& run, ObjectId id) {
    const auto [entry, is_new] = dominators_.try_emplace(&run);
    if (is_new) {
      entry->second = graph::immediate_dominators(graph_of(run, true));
    }
    std::vector<ObjectId> files;
    for (; id != loader::kNoObject && id != loader::kProgram; id = static_cast<ObjectId>(entry->second[id])) {
      files.push_back(id);
    }
    return files;
  }

  void add_from_graph(const Cause& cause, Roots& roots) {
    const Fault& fault = cause.fault;
    if (fault.run == nullptr || !fault.run->process) {
      return;
    }
    const Run& run = *fault.run;
    const bool has_better_copy = std::ranges::count(cause.files, Involved::Part::has, &Involved::part) != 0;
    for (const ObjectId involved : {fault.provider_id, fault.object_id}) {
      for (const ObjectId id : brought_by(run, involved)) {
        const loader::LoadedObject& object = run.object(id);
        if (object.search != loader::kNoSearch &&
            run.process->searches()[object.search].cause == loader::Search::Cause::preload) {
          roots.insert({.kind = RootKind::preload, .path = run.path_of(id)});
        } else if (object.via == loader::Via::library_path && has_better_copy &&
                   involved == fault.provider_id) {
          roots.insert({.kind = RootKind::intruding_folder, .path = folder_of(run.path_of(id))});
        }
      }
    }
  }

  static void add_from_packages(const Cause& cause, Roots& roots) {
    for (const facts::Gutted& gutted : cause.gutted) {
      roots.insert({RootKind::gutted, gutted.package.label()});
    }
    for (const facts::PathConflict& conflict : cause.conflicts) {
      roots.insert({RootKind::conflict, conflict.keep->name, "", conflict.drop->name});
    }
    if (const auto* conflict = std::get_if<facts::PathConflict>(&cause.fault.details)) {
      roots.insert({RootKind::conflict, conflict->keep->name, "", conflict->drop->name});
    }
    for (const facts::Unmet& unmet : cause.unmet) {
      roots.insert({.kind = RootKind::unmet,
                    .name = unmet.found ? unmet.found.label() : "",
                    .other = unmet.requirement.name});
    }
  }

  void add_from_files(const Cause& cause, Roots& roots) const {
    const Fault& fault = cause.fault;
    for (const Clue& clue : cause.clues) {
      if (clue.kind == Clue::Kind::lost_link || clue.kind == Clue::Kind::flattened_link) {
        roots.insert({.kind = RootKind::lost_links, .path = folder_of(clue.path)});
      } else if (clue.kind == Clue::Kind::off_path) {
        roots.insert({.kind = RootKind::unsearched_folder, .path = folder_of(clue.path)});
      }
    }
    if (fault.public_code() == Code::broken_link) {
      roots.insert({.kind = RootKind::lost_links, .path = folder_of(fault.object)});
    } else if (fault.code == Code::library_not_found) {
      roots.insert({RootKind::missing_library, fault.library});
    } else if (fault.code == Code::driver_too_old || fault.code == Code::driver_requirement) {
      roots.insert({RootKind::driver});
    } else if (fault.code == Code::no_kernel_image) {
      roots.insert({RootKind::gpu, fault.version});
    } else if (!fault.provider.empty() &&
               (fault.is_load_failure() || fault.code == Code::incompatible_copies)) {
      roots.insert({.kind = RootKind::lacking_file, .path = fault.provider});
    }
    const std::string one = folder_of(fault.object);
    const std::string other = folder_of(fault.provider);
    const recipes::ComponentRule* component = facts_.recipes->component_of(fs::name_of(fault.object));
    if (!one.empty() && !other.empty() && one != other) {
      const bool is_one_component =
          component != nullptr && component == facts_.recipes->component_of(fs::name_of(fault.provider));
      if (is_one_component || fault.code == Code::incompatible_copies) {
        roots.insert({RootKind::mixture, is_one_component ? component->name : "", std::min(one, other),
                      std::max(one, other)});
      }
    }
  }

  const Facts& facts_;
  std::map<const Run*, std::vector<std::size_t>> dominators_;
};

}  // namespace

std::vector<Family> find_families(const Facts& facts, const Causes& causes) {
  const auto count = static_cast<std::size_t>(std::ranges::count_if(
      causes, [](const Cause& cause) { return cause.fault.severity() != Severity::note; }));
  Finder finder(facts);
  std::map<Root, std::vector<std::size_t>> explained;
  for (std::size_t i = 0; i < causes.size() && count > 1; ++i) {
    for (const Root& root :
         causes[i].fault.severity() == Severity::note ? Roots() : finder.roots_of(causes[i])) {
      explained[root].push_back(i);
    }
  }
  std::vector<Family> families;
  families.reserve(explained.size());
  for (auto& [root, members] : explained) {
    families.push_back({root, std::move(members)});
  }
  std::ranges::stable_sort(families, std::greater<>(),
                           [](const Family& family) { return family.members.size(); });
  std::vector<bool> is_taken(causes.size());
  for (Family& family : families) {
    std::erase_if(family.members, [&](std::size_t member) { return is_taken[member]; });
    std::ranges::for_each(family.members,
                          [&](std::size_t member) { is_taken[member] = family.members.size() > 1; });
  }
  std::erase_if(families, [](const Family& family) { return family.members.size() < 2; });
  std::ranges::sort(families, {}, [](const Family& family) { return family.members[0]; });
  return families;
}

}  // namespace elfcheck::causes
