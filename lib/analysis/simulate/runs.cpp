#include "simulate/runs.hpp"
#include "simulate/possible_calls.hpp"
#include "simulate/python_steps.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <set>

namespace elfcheck::simulate {
namespace {

constexpr std::ptrdiff_t kMaxOpenedAlone = 500;

bool is_found_library(const Plan& plan) {
  return plan.kind == Plan::Kind::library && plan.role != Role::named;
}

bool may_make_calls(const Run& run) {
  return run.use_begins && !run.plan.is_variant() && run.plan.kind != Plan::Kind::standard_library &&
         run.plan.kind != Plan::Kind::import_pair;
}

Plans take_needed_libraries(const Facts& facts, Plans& plans) {
  if (std::ranges::count_if(plans, is_found_library) <= kMaxOpenedAlone) {
    return {};
  }
  StringSet needed;
  for (const Plan& plan : plans) {
    if (const elf::Object* file = facts.file(plan.path)) {
      for (const elf::Dependency& dependency : file->dynamic.dependencies) {
        needed.insert(dependency.name);
      }
    }
  }
  const auto rest = std::ranges::stable_partition(plans, [&](const Plan& plan) {
    const elf::Object* file = is_found_library(plan) ? facts.file(plan.path) : nullptr;
    return file == nullptr || !file->dynamic.soname || !needed.contains(*file->dynamic.soname);
  });
  Plans taken(rest.begin(), rest.end());
  plans.erase(rest.begin(), rest.end());
  return taken;
}

/// The packages that others require all wait for one survey of their source. So one of them comes first and
/// makes it, and the rest come last, when it is done.
std::vector<std::size_t> order_of_work(const Plans& plans) {
  std::vector<std::size_t> order(plans.size());
  std::iota(order.begin(), order.end(), 0);
  const auto required = std::ranges::stable_partition(
      order, [&](std::size_t i) { return plans[i].kind != Plan::Kind::package || plans[i].is_top_package; });
  if (!required.empty()) {
    std::rotate(order.begin(), required.begin(), required.begin() + 1);
  }
  return order;
}

}  // namespace

Runs run_plans(const Simulation& simulation, Plans plans) {
  const Facts& facts = simulation.facts();
  const Plans waiting = take_needed_libraries(facts, plans);
  Runs runs;
  if (!waiting.empty()) {
    runs.assumptions.emplace_back(
        "As there are many libraries, one that another file loads was checked there, and not on its own.");
  }
  std::set<const elf::Object*> loaded;
  auto next = waiting.begin();
  // One member of a cycle loads all of it, so the batches start small.
  for (std::size_t batch = 1; !plans.empty() || next != waiting.end(); batch *= 2) {
    const std::size_t first = runs.all.size();
    runs.all.resize(first + plans.size());
    std::atomic<std::size_t> done = first;
    const std::vector<std::size_t> order = order_of_work(plans);
    facts.control.for_each(plans.size(), [&](std::size_t turn) {
      const std::size_t i = order[turn];
      const Run& run = *(runs.all[first + i] = std::make_shared<Run>(simulation.run(plans[i])));
      // Left to the end, the search would leave cores idle while the longest plan runs.
      if (!run.is_idle && may_make_calls(run)) {
        search_code_ahead(run, run.first_own);
      }
      facts.control.report({"simulating", ++done, runs.all.size()});
    });
    for (std::size_t i = first; i < runs.all.size() && next != waiting.end(); ++i) {
      if (const Run& run = *runs.all[i]; run.process) {
        std::ranges::transform(run.process->objects(), std::inserter(loaded, loaded.end()),
                               &loader::LoadedObject::file);
      }
    }
    for (plans.clear(); next != waiting.end() && plans.size() < batch; ++next) {
      if (!loaded.contains(facts.file(next->path))) {
        plans.push_back(*next);
      }
    }
  }
  std::erase_if(runs.all, [](const auto& run) { return run->is_idle; });
  return runs;
}

Runs run_possible_calls(const Facts& facts, const Runs& runs) {
  decltype(Runs::all) going;
  std::ranges::copy_if(runs.all, std::back_inserter(going),
                       [](const auto& run) { return may_make_calls(*run); });
  Runs possible;
  possible.all.resize(going.size());
  facts.control.for_each(going.size(), [&](std::size_t i) {
    const auto run = std::make_shared<Run>(with_possible_calls(*going[i]));
    if (run->calls.size() > going[i]->calls.size() || !run->gaps.empty()) {
      possible.all[i] = run;
    }
  });
  std::erase(possible.all, nullptr);
  return possible;
}

}  // namespace elfcheck::simulate
