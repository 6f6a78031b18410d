// Chooses the pairs of packages whose order of import could matter.
#include <algorithm>
#include <map>
#include <set>

#include "simulate/runs.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {
namespace {

constexpr std::size_t kMaxPairs = 200;

using Pairs = std::set<std::pair<std::string, std::string>>;

/// The packages that load one file.
struct Users {
  const elf::Object* file = nullptr;
  std::vector<std::string> packages;
};

/// One pair beyond the limit shows that it was reached. Finding all would take the square of the packages.
bool is_full(const Pairs& pairs) { return pairs.size() > kMaxPairs; }

void add_pair(Pairs& pairs, const std::string& first, const std::string& second) {
  if (first != second && !is_full(pairs)) {
    pairs.emplace(std::min(first, second), std::max(first, second));
  }
}

void add_all_pairs(const std::vector<const Run*>& runs, Pairs& pairs) {
  for (auto first = runs.begin(); first != runs.end() && !is_full(pairs); ++first) {
    for (const Run* second : runs) {
      add_pair(pairs, (*first)->plan.modules[0], second->plan.modules[0]);
    }
  }
}

/// By soname, or by the name of the rule for an exclusive runtime.
std::map<std::string, std::vector<Users>> find_users(const Facts& facts,
                                                     const std::vector<const Run*>& runs) {
  std::map<std::string, std::vector<Users>> users;
  std::map<const elf::Object*, std::size_t> places;
  for (const Run* run : runs) {
    for (const loader::ObjectId id : run->live_objects()) {
      const elf::Object* file = run->object(id).file;
      if (id < run->first_own || !file->dynamic.soname) {
        continue;
      }
      const recipes::ExclusiveRule* rule = facts.recipes->exclusive_of(*file->dynamic.soname);
      std::vector<Users>& copies = users[rule != nullptr ? rule->name : *file->dynamic.soname];
      const auto [place, is_new] = places.try_emplace(file, copies.size());
      if (is_new) {
        copies.push_back({file});
      }
      add_once(copies[place->second].packages, run->plan.modules[0]);
    }
  }
  return users;
}

bool tolerate_each_other(const Facts& facts, const elf::Object& first, const elf::Object& second) {
  const recipes::ExclusiveRule* rule = facts.recipes->exclusive_of(*first.dynamic.soname);
  return rule != nullptr && first.dynamic.soname != second.dynamic.soname &&
         any_glob_matches(rule->tolerant, library_stem(*first.dynamic.soname)) &&
         any_glob_matches(rule->tolerant, library_stem(*second.dynamic.soname));
}

/// Two packages may each fit into the reserve of static thread-local storage, and not fit together.
void add_static_tls_pairs(const std::vector<const Run*>& runs, Pairs& pairs) {
  // Packages that take room for the same files are alike, so the first stands for all.
  std::set<std::set<const elf::Object*>> seen;
  std::vector<std::pair<std::set<const elf::Object*>, const Run*>> by_files;
  for (const Run* run : runs) {
    std::set<const elf::Object*> files;
    for (const loader::ObjectId id : run->process->static_tls().placed_objects()) {
      files.insert(run->object(id).file);
    }
    if (!files.empty() && seen.insert(files).second) {
      by_files.emplace_back(std::move(files), run);
    }
  }
  for (const auto& [first_files, first] : by_files) {
    if (is_full(pairs)) {
      return;
    }
    for (const auto& [second_files, second] : by_files) {
      std::uint64_t wanted = 0;
      for (const elf::Object* file : second_files) {
        if (!first_files.contains(file)) {
          wanted += loader::most_static_tls_for(*file);
        }
      }
      if (wanted > first->process->static_tls().spare()) {
        add_pair(pairs, first->plan.modules[0], second->plan.modules[0]);
      }
    }
  }
}

/// Each file that a package brings into its process, with the first such package. They are in the order of
/// the runs, since that of their addresses would change which pairs come within the limit.
std::vector<std::pair<const elf::Object*, const Run*>> first_users(const std::vector<const Run*>& runs) {
  std::vector<std::pair<const elf::Object*, const Run*>> users;
  std::set<const elf::Object*> seen;
  for (const Run* run : runs) {
    for (const loader::ObjectId id : run->live_objects()) {
      if (id >= run->first_own && run->object(id).step != 0 && seen.insert(run->object(id).file).second) {
        users.emplace_back(run->object(id).file, run);
      }
    }
  }
  return users;
}

/// What one package makes global may capture the references of another's files.
void add_capturing_pairs(const Facts& facts, const std::vector<const Run*>& runs, Pairs& pairs) {
  const auto users = first_users(runs);
  std::set<const elf::Object*> seen;
  for (const Run* first : runs) {
    std::set<const elf::Object*> loaded;
    for (const loader::ObjectId id : first->live_objects()) {
      loaded.insert(first->object(id).file);
    }
    for (const loader::ObjectId id : first->process->global_scope()) {
      const elf::Object* captor = first->object(id).file;
      if (captor == nullptr || is_full(pairs) || first->object(id).step == 0 || !seen.insert(captor).second) {
        continue;
      }
      for (const auto& [file, second] : users) {
        if (!loaded.contains(file) && !facts::overlap_of(facts, *file, *captor).empty()) {
          add_pair(pairs, first->plan.modules[0], second->plan.modules[0]);
        }
      }
    }
  }
  // One copy of libstdc++ takes the numbers of its facets from any other, global or not.
  std::vector<const Run*> with_locales;
  for (const auto& [file, run] : users) {
    if (facts::has_own_locales(*file)) {
      add_once(with_locales, run);
    }
  }
  add_all_pairs(with_locales, pairs);
}

/// One package may set the variable by which another's library finds its plug-ins.
void add_plug_in_pairs(const Facts& facts, const std::vector<const Run*>& runs, Pairs& pairs) {
  for (const recipes::Host& host : facts.recipes->hosts) {
    for (const Run* first : runs) {
      if (host.folder_variable.empty() || !first->changed_variables.contains(host.folder_variable)) {
        continue;
      }
      for (const Run* second : runs) {
        if (std::ranges::any_of(host.sonames, [&](const std::string& glob) {
              return second->find_loaded(glob) != loader::kNoObject;
            })) {
          add_pair(pairs, first->plan.modules[0], second->plan.modules[0]);
        }
      }
    }
  }
}

Pairs choose_pairs(const Facts& facts, const std::vector<const Run*>& runs) {
  Pairs pairs;
  std::vector<const Run*> frameworks = runs;
  std::erase_if(frameworks, [](const Run* run) { return run->plan.kind != Plan::Kind::framework; });
  add_all_pairs(frameworks, pairs);
  add_static_tls_pairs(runs, pairs);
  add_capturing_pairs(facts, runs, pairs);
  add_plug_in_pairs(facts, runs, pairs);
  for (const auto& [name, copies] : find_users(facts, runs)) {
    for (const Users& first : copies) {
      if (is_full(pairs)) {
        return pairs;
      }
      for (const Users& second : copies) {
        if (&first != &second && !tolerate_each_other(facts, *first.file, *second.file)) {
          // Any package that loads the first copy has the same effect on those that want the second.
          for (const std::string& package : second.packages) {
            add_pair(pairs, first.packages[0], package);
          }
        }
      }
    }
  }
  return pairs;
}

}  // namespace

Runs run_import_pairs(const Simulation& simulation, const std::vector<const Run*>& loading,
                      const std::vector<const Run*>& failing, const HasNewFault& has_new_fault) {
  const Facts& facts = simulation.facts();
  Plans plans;
  std::vector<std::vector<const Run*>> parts;
  std::vector<gaps::Gap> limits;
  for (const Python& python : facts.contents->pythons) {
    const auto is_import = [&](const Run* run) {
      return run->plan.python == &python &&
             (run->plan.kind == Plan::Kind::framework || run->plan.kind == Plan::Kind::package);
    };
    std::vector<const Run*> healthy;
    std::ranges::copy_if(loading, std::back_inserter(healthy), [&](const Run* run) {
      return is_import(run) && std::ranges::none_of(failing, [&](const Run* other) {
               return is_import(other) && other->plan.modules == run->plan.modules;
             });
    });
    const std::string where = name_suffix(facts, python);
    const Pairs pairs = choose_pairs(facts, healthy);
    if (is_full(pairs)) {
      limits.push_back({.reason = gaps::Reason::pair_limit,
                        .file = python.environment.path,
                        .detail = std::to_string(kMaxPairs)});
    }
    std::size_t count = 0;
    for (auto pair = pairs.begin(); pair != pairs.end() && count < kMaxPairs; ++pair, ++count) {
      for (const std::vector<std::string>& order :
           {std::vector{pair->first, pair->second}, std::vector{pair->second, pair->first}}) {
        const auto alone = [&](const std::string& module) {
          return *std::ranges::find(healthy, module, [](const Run* run) { return run->plan.modules[0]; });
        };
        parts.push_back({alone(order[0]), alone(order[1])});
        plans.push_back({.kind = Plan::Kind::import_pair,
                         .name = "import " + join(order, ", ") + where,
                         .python = &python,
                         .modules = order});
      }
    }
  }
  // Following the source of both is worth its time only where their loads alone show trouble.
  std::vector<char> clashes(plans.size());
  facts.control.for_each(plans.size(), [&](std::size_t i) {
    const auto may_clash = [&] {
      Run together = simulation.rehearse(plans[i], parts[i]);
      return together.stopped || has_new_fault(std::move(together), parts[i]);
    };
    clashes[i] = if_recorded(may_clash, false) ? 1 : 0;
  });
  Plans clashing;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    if (clashes[i] != 0) {
      clashing.push_back(std::move(plans[i]));
    }
  }
  return {.all = run_plans(simulation, std::move(clashing)).all, .gaps = std::move(limits)};
}

}  // namespace elfcheck::simulate
