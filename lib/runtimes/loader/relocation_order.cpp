#include "loader/relocation_order.hpp"

#include <algorithm>
#include <utility>

#include "support/failure.hpp"

namespace elfcheck::loader {
namespace {

// The old sort takes cubic time or worse on cycles, in the real loader too.
constexpr std::size_t kMaxSortWork = 200'000'000;

// glibc from 2.35: dependencies first, walking the closure from its end.
std::vector<ObjectId> depth_first(const State& state, ObjectId root, const std::vector<ObjectId>& closure) {
  std::vector<ObjectId> order;
  std::vector<bool> seen(state.objects.size());
  seen[root] = true;
  std::vector<std::pair<ObjectId, std::size_t>> path;
  const auto enter = [&](ObjectId id) {
    if (id != kNoObject && !seen[id] && !state.links[id].relocated && !state.links[id].is_placeholder) {
      seen[id] = true;
      path.emplace_back(id, 0);
    }
  };
  for (auto start = closure.rbegin(); start != closure.rend(); ++start) {
    enter(*start);
    while (!path.empty()) {
      const auto [id, next] = path.back();
      if (next < state.links[id].dependencies.size()) {
        ++path.back().second;
        enter(state.links[id].dependencies[next]);
      } else {
        order.push_back(id);
        path.pop_back();
      }
    }
  }
  order.push_back(root);
  return order;
}

// Earlier glibc: each object moves behind the last one that needs it, and counters break cycles.
void move_behind_dependents(const State& state, std::vector<ObjectId>& objects, ObjectId needs_all) {
  const std::size_t count = objects.size();
  std::vector<std::size_t> position(state.objects.size());
  std::vector<std::vector<ObjectId>> dependents(state.objects.size());
  for (std::size_t index = 0; index < count; ++index) {
    const ObjectId id = objects[index];
    const Link& link = state.links[id];
    position[id] = index;
    // The root of a dlopen counts its whole closure as direct dependencies from then on.
    for (const ObjectId target : id == needs_all ? objects
                                 : link.closure  ? link.closure->order
                                                 : link.dependencies) {
      if (target != kNoObject) {
        dependents[target].push_back(id);
      }
    }
  }
  // A counter is valid only for the position at which it was last raised.
  std::vector<std::pair<std::size_t, std::size_t>> counters(state.objects.size());
  const auto counter_of = [&](ObjectId id, std::size_t index) -> std::size_t& {
    if (counters[id].first != index) {
      counters[id] = {index, 0};
    }
    return counters[id].second;
  };
  for (std::size_t index = 0, work = 0; index < count;) {
    const ObjectId id = objects[index];
    ++counter_of(id, index);
    std::size_t last = index;
    for (const ObjectId dependent : dependents[id]) {
      last = std::max(last, position[dependent]);
    }
    work += dependents[id].size() + last - index;
    if (work > kMaxSortWork) {
      throw Failure(state.objects[kProgram].path + ": its libraries have too many cycles to be put in order");
    }
    for (std::size_t at = index; at < last; ++at) {
      objects[at] = objects[at + 1];
      position[objects[at]] = at;
    }
    objects[last] = id;
    position[id] = last;
    if (last == index || counter_of(objects[index], index) > count - index) {
      ++index;
    }
  }
}

std::vector<ObjectId> new_objects(const State& state) {
  std::vector<ObjectId> objects = state.list;
  std::erase_if(objects, [&](ObjectId id) { return state.links[id].relocated; });
  return objects;
}

std::vector<ObjectId> by_repeated_moves(const State& state, ObjectId root, std::vector<ObjectId> objects) {
  if (state.step != 0 && state.traits().sorts_new_objects_alone) {
    objects = new_objects(state);
    move_behind_dependents(state, objects, root);
  } else {
    std::erase(objects, root);
    move_behind_dependents(state, objects, kNoObject);
    objects.insert(objects.begin(), root);
  }
  std::ranges::reverse(objects);
  return objects;
}

}  // namespace

std::vector<ObjectId> relocation_order(const State& state, ObjectId root,
                                       const std::vector<ObjectId>& closure) {
  const Traits& traits = state.traits();
  std::vector<ObjectId> order;
  if (traits.musl) {
    order = new_objects(state);
    // The program's copy relocations read what the libraries' own have written.
    if (state.step == 0) {
      std::rotate(order.begin(), order.begin() + 1, order.end());
    }
    return order;
  }
  const bool depth_first_sort = traits.sorts_depth_first && state.tunable("glibc.rtld.dynamic_sort") != 1U;
  order = depth_first_sort ? depth_first(state, root, closure) : by_repeated_moves(state, root, closure);
  std::erase_if(order, [&](ObjectId id) { return state.links[id].relocated; });
  if (traits.relocates_libc_first) {
    const auto libc = std::ranges::find(order, state.named_by_version("libc.so.6"));
    if (libc != order.end()) {
      std::rotate(order.begin(), libc, libc + 1);
    }
  }
  return order;
}

}  // namespace elfcheck::loader
