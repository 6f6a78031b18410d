#include "diagnose/import_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace elfcheck::diagnose {
namespace {

constexpr std::size_t kMaxPairs = 200;

using Pairs = std::set<std::pair<std::string, std::string>>;

/// The packages that load one file.
struct Users {
  const elf::Object* file = nullptr;
  std::vector<std::string> packages;
};

void add_pair(Pairs& pairs, const std::string& first, const std::string& second) {
  if (first != second) {
    pairs.emplace(std::min(first, second), std::max(first, second));
  }
}

/// By soname, or by the name of the rule for an exclusive runtime.
std::map<std::string, std::vector<Users>> find_users(const Analysis& analysis,
                                                     const std::vector<const Run*>& runs) {
  std::map<std::string, std::vector<Users>> users;
  for (const Run* run : runs) {
    for (const loader::ObjectId id : run->live_objects()) {
      const elf::Object* file = run->object(id).file;
      if (id < run->first_own || !file->dynamic.soname) {
        continue;
      }
      const stack::ExclusiveRule* rule = analysis.recipes.exclusive_of(*file->dynamic.soname);
      std::vector<Users>& copies = users[rule != nullptr ? rule->name : *file->dynamic.soname];
      if (std::ranges::count(copies, file, &Users::file) == 0) {
        copies.push_back({file});
      }
      add_once(std::ranges::find(copies, file, &Users::file)->packages, run->plan->modules[0]);
    }
  }
  return users;
}

bool tolerate_each_other(const Analysis& analysis, const elf::Object& first, const elf::Object& second) {
  const stack::ExclusiveRule* rule = analysis.recipes.exclusive_of(*first.dynamic.soname);
  return rule != nullptr && first.dynamic.soname != second.dynamic.soname &&
         any_glob_matches(rule->tolerant, stack::library_stem(*first.dynamic.soname)) &&
         any_glob_matches(rule->tolerant, stack::library_stem(*second.dynamic.soname));
}

Pairs choose_pairs(const Analysis& analysis, const std::vector<const Run*>& runs) {
  Pairs pairs;
  for (const Run* first : runs) {
    for (const Run* second : runs) {
      if (first->plan->kind == Plan::Kind::framework && second->plan->kind == Plan::Kind::framework) {
        add_pair(pairs, first->plan->modules[0], second->plan->modules[0]);
      }
    }
  }
  for (const auto& [name, copies] : find_users(analysis, runs)) {
    for (const Users& first : copies) {
      for (const Users& second : copies) {
        if (&first != &second && !tolerate_each_other(analysis, *first.file, *second.file)) {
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

void plan_import_pairs(Analysis& analysis, const std::deque<Run>& runs, const std::vector<Faults>& faults) {
  for (const Python& python : analysis.pythons) {
    std::vector<const Run*> healthy;
    std::vector<std::string> failing;
    for (std::size_t i = 0; i < runs.size(); ++i) {
      const Plan& plan = *runs[i].plan;
      if (plan.python != &python ||
          (plan.kind != Plan::Kind::framework && plan.kind != Plan::Kind::package)) {
        continue;
      }
      healthy.push_back(&runs[i]);
      if (std::ranges::any_of(faults[i],
                              [](const Fault& fault) { return fault.finding.severity == Severity::error; })) {
        failing.push_back(plan.modules[0]);
      }
    }
    std::erase_if(healthy, [&](const Run* run) { return has(failing, run->plan->modules[0]); });

    const std::string where = analysis.pythons.size() > 1 ? " in " + python.environment.path : "";
    const Pairs pairs = choose_pairs(analysis, healthy);
    if (pairs.size() > kMaxPairs) {
      analysis.assumptions.push_back(
          fmt::format("The order of import could matter for {} pairs of packages{}. Only the first {} were "
                      "tried; --import tries any.",
                      pairs.size(), where, kMaxPairs));
    }
    std::size_t count = 0;
    for (auto pair = pairs.begin(); pair != pairs.end() && count < kMaxPairs; ++pair, ++count) {
      for (const std::vector<std::string>& order :
           {std::vector{pair->first, pair->second}, std::vector{pair->second, pair->first}}) {
        analysis.plans.push_back({.kind = Plan::Kind::import_pair,
                                  .name = "import " + join(order, ", ") + where,
                                  .python = &python,
                                  .modules = order});
      }
    }
  }
}

}  // namespace elfcheck::diagnose
