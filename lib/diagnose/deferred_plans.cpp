#include "diagnose/deferred_plans.hpp"

#include <algorithm>

namespace elfcheck::diagnose {
namespace {

constexpr std::ptrdiff_t kMaxOpenedAlone = 500;

bool is_found_library(const Plan& plan) {
  return plan.kind == Plan::Kind::library && plan.role != Plan::Role::named;
}

}  // namespace

DeferredPlans::DeferredPlans(Analysis& analysis) : analysis_(analysis) {
  if (std::ranges::count_if(analysis.plans, is_found_library) <= kMaxOpenedAlone) {
    return;
  }
  StringSet needed;
  for (const Plan& plan : analysis.plans) {
    if (const elf::Object* file =
            plan.path.empty() ? nullptr : analysis.store().find(analysis.view(), plan.path)) {
      for (const elf::Dependency& dependency : file->dynamic.dependencies) {
        needed.insert(dependency.name);
      }
    }
  }
  std::deque<Plan> kept;
  for (Plan& plan : analysis.plans) {
    const elf::Object* file =
        is_found_library(plan) ? analysis.store().find(analysis.view(), plan.path) : nullptr;
    const bool is_needed = file != nullptr && file->dynamic.soname && needed.contains(*file->dynamic.soname);
    (is_needed ? waiting_ : kept).push_back(std::move(plan));
  }
  analysis.plans = std::move(kept);
  if (!waiting_.empty()) {
    analysis.assumptions.emplace_back(
        "As there are many libraries, one that another file loads was checked there, and not on its own.");
  }
}

bool DeferredPlans::add_unloaded(const std::deque<Run>& runs) {
  for (; runs_seen_ < runs.size() && !waiting_.empty(); ++runs_seen_) {
    if (const Run& run = runs[runs_seen_]; run.process) {
      for (const loader::LoadedObject& object : run.process->objects()) {
        loaded_.insert(object.file);
      }
    }
  }
  std::size_t added = 0;
  for (; !waiting_.empty() && added < batch_size_; waiting_.pop_front()) {
    if (!loaded_.contains(analysis_.store().find(analysis_.view(), waiting_.front().path))) {
      analysis_.plans.push_back(std::move(waiting_.front()));
      ++added;
    }
  }
  // One member of a cycle loads all of it, so the batches start small.
  batch_size_ *= 2;
  return added != 0;
}

}  // namespace elfcheck::diagnose
