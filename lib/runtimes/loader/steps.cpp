#include "loader/steps.hpp"

#include <algorithm>
#include <utility>

#include "loader/candidate.hpp"
#include "loader/dependencies.hpp"
#include "loader/map_object.hpp"
#include "loader/path_list.hpp"
#include "loader/relocate.hpp"
#include "loader/relocation_order.hpp"
#include "loader/requirements.hpp"
#include "support/failure.hpp"

namespace elfcheck::loader {
namespace {

constexpr std::uint64_t kDefaultNamespaces = 4;
constexpr std::uint64_t kDefaultOptionalTls = 512;

void adopt_program(State& state) {
  const elf::Object* file = state.objects[kProgram].file;
  if (file == nullptr || state.traits().musl) {
    return;
  }
  if (file->dynamic.soname) {
    state.add_name(*file->dynamic.soname, kProgram, false);
  }
  state.stack_is_executable =
      wants_executable_stack(*state.traits().machine, *file) || state.tunable("glibc.rtld.execstack") == 2U;
}

// The interpreter was in the list from the start, and is put back behind its neighbour in the search order.
void settle_interpreter(State& state) {
  if (state.interpreter == kNoObject) {
    return;
  }
  const std::uint32_t position = state.links[state.interpreter].global_position;
  std::erase(state.list, state.interpreter);
  if (position != Link::kNotGlobal && position != 0) {
    state.list.insert(std::ranges::find(state.list, state.global_scope[position - 1]) + 1, state.interpreter);
  }
}

void lay_out_tls(State& state) {
  const bool tunable = state.traits().optional_static_tls;
  const auto setting = [&](std::string_view name, std::uint64_t otherwise) {
    return tunable ? state.tunable(name).value_or(otherwise) : otherwise;
  };
  state.tls.lay_out(state.traits(), state.objects, setting("glibc.rtld.nns", kDefaultNamespaces),
                    setting("glibc.rtld.optional_static_tls", kDefaultOptionalTls));
}

void roll_back(State& state, ObjectId first) {
  if (state.at_failure) {
    static_cast<Lasting&>(state) = *std::exchange(state.at_failure, std::nullopt);
  }
  for (ObjectId id = first; id < state.objects.size(); ++id) {
    state.objects[id].rolled_back = true;
    state.by_file.erase(state.objects[id].file);
  }
  std::erase_if(state.list, [&](ObjectId id) { return id >= first; });
  std::erase_if(state.names, [&](const auto& name) { return name.second.object >= first; });
  state.tls.release_from(first);
  if (state.interpreter >= first) {
    state.interpreter = kNoObject;
  }
}

// Objects of earlier dlopens that the closure reuses can bind their lazy calls in it from now on.
void share_scope(State& state, const std::shared_ptr<const Closure>& closure, ObjectId first) {
  for (const ObjectId id : closure->order) {
    if (id < first && state.objects[id].step != 0) {
      state.links[id].local_scopes.push_back(closure);
    }
  }
}

// Loads and relocates the closure of an object that no dlopen has had as its root.
void open_closure(State& state, const OpenRequest& request, ObjectId first, Step& step) {
  const bool musl = state.traits().musl;
  const auto closure = std::make_shared<const Closure>(load_dependencies(state, {step.root}, step));
  std::vector<ObjectId> added = closure->order;
  std::erase_if(added, [&](ObjectId id) { return id < first; });
  for (const ObjectId id : added) {
    state.links[id].local_scopes = {closure};
    state.links[id].deepbind = request.deepbind && !musl;
  }
  check_versions(state, added, step);
  const std::vector<ObjectId> order = relocation_order(state, step.root, closure->order);
  check_cpu_level(state, order, step);
  relocate(state, order, request.lazy && (musl || !state.settings->bind_now), step);
  if (step.first_failure() == nullptr) {
    state.links[step.root].closure = closure;
    if (!musl) {
      share_scope(state, closure, first);
    }
  }
}

}  // namespace

void load_at_start_up(State& state) {
  Step& step = state.start_up;
  adopt_program(state);
  state.library_path = expand_library_path(state);
  std::vector<ObjectId> roots = load_preloads(state, step);
  roots.insert(roots.begin(), kProgram);
  for (const ObjectId id : load_dependencies(state, roots, step)) {
    if (!state.links[id].is_placeholder) {
      state.make_global(id);
    }
  }
  settle_interpreter(state);
  check_versions(state, state.list, step);
  step.succeeded = step.first_failure() == nullptr;
}

void relocate_at_start_up(State& state) {
  Step& step = state.start_up;
  const std::vector<ObjectId> order = relocation_order(state, kProgram, state.global_scope);
  if (!state.tracing) {
    lay_out_tls(state);
    check_cpu_level(state, order, step);
  }
  relocate(state, order, !state.traits().musl && !state.settings->bind_now, step);
  step.succeeded = step.first_failure() == nullptr;
}

Step open_library(State& state, const OpenRequest& request) {
  if (state.is_static) {
    throw Failure(state.objects[kProgram].path + ": dlopen in a static program is not simulated");
  }
  if (state.loader == nullptr) {
    return {.succeeded = false, .problems = state.start_up.problems};
  }
  ++state.step;
  if (request.name.empty() && !state.traits().musl) {
    return {.root = kProgram};
  }
  const auto first = static_cast<ObjectId>(state.objects.size());
  const ObjectId caller = request.caller < first ? request.caller : kProgram;
  Mapped mapped = map_object(state, request.name, caller, Search::Cause::dlopen, request.noload);
  Step step{.root = mapped.object};
  if (mapped.problem) {
    step.problems.push_back(*std::move(mapped.problem));
  } else if (step.root != kNoObject && step.root != kProgram && !state.links[step.root].closure) {
    open_closure(state, request, first, step);
  }
  step.succeeded = step.root != kNoObject && step.first_failure() == nullptr;
  if (!step.succeeded) {
    roll_back(state, first);
  } else if (request.global && step.root != kProgram) {
    for (const ObjectId id : state.links[step.root].closure->order) {
      state.make_global(id);
    }
  }
  return step;
}

}  // namespace elfcheck::loader
