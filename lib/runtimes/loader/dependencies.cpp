#include "loader/dependencies.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "loader/map_object.hpp"
#include "loader/messages.hpp"
#include "loader/path_list.hpp"

namespace elfcheck::loader {
namespace {

Mapped refuse_tokens(const State& state, ObjectId requester, const std::string& name, std::string reason) {
  return {.problem = Problem{.kind = Problem::Kind::library_not_found,
                             .message = glibc_error(state, name, reason),
                             .reason = std::move(reason),
                             .object = requester,
                             .library = name}};
}

Mapped map_dependency(State& state, ObjectId requester, const elf::Dependency& dependency) {
  const auto cause = dependency.tag == DT_NEEDED ? Search::Cause::needed : Search::Cause::filter;
  if (state.traits().musl) {
    return dependency.tag == DT_NEEDED ? map_object(state, dependency.name, requester, cause) : Mapped{};
  }
  if (!has_tokens(state.traits(), dependency.name)) {
    return map_object(state, dependency.name, requester, cause);
  }
  if (state.settings->secure) {
    return refuse_tokens(state, requester, dependency.name, "DST not allowed in SUID/SGID programs");
  }
  // glibc drops a dependency whose token has no value.
  const auto name = expand_tokens(state, requester, dependency.name);
  return name ? map_object(state, *name, requester, cause) : Mapped{};
}

class ClosureBuilder {
 public:
  ClosureBuilder(State& state, Step& step) : state_(state), step_(step) {}

  std::vector<ObjectId> build(const std::vector<ObjectId>& roots) && {
    for (const ObjectId root : roots) {
      append(root);
    }
    for (std::size_t position = 0; position < order_.size();) {
      const ObjectId id = order_[position];
      if (mark_of(id) == Mark::done) {
        ++position;
      } else {
        // A filter puts its targets at this position, and they are the next to be taken.
        mark_of(id) = Mark::done;
        take_dependencies_of(id, position);
      }
    }
    return std::move(order_);
  }

 private:
  enum class Mark : std::uint8_t { absent, queued, done };

  Mark& mark_of(ObjectId id) {
    marks_.resize(state_.objects.size());
    return marks_[id];
  }

  void append(ObjectId id) {
    if (mark_of(id) == Mark::absent) {
      mark_of(id) = Mark::queued;
      order_.push_back(id);
    }
  }

  const std::vector<elf::Dependency>& dependencies_of(ObjectId id) {
    if (const elf::Object* file = state_.objects[id].file) {
      return file->dynamic.dependencies;
    }
    stand_in_.clear();
    if (id == kProgram) {
      stand_in_.push_back({DT_NEEDED, state_.traits().musl ? "libc.so" : "libc.so.6"});
    }
    return stand_in_;
  }

  void take_dependencies_of(ObjectId id, std::size_t position) {
    const std::vector<elf::Dependency>& wanted = dependencies_of(id);
    const bool is_new = !std::exchange(state_.links[id].expanded, true);
    state_.links[id].dependencies.resize(wanted.size(), kNoObject);
    for (std::size_t index = 0; index < wanted.size(); ++index) {
      const elf::Dependency& dependency = wanted[index];
      ObjectId target = state_.links[id].dependencies[index];
      // A missing auxiliary is sought again by each dlopen that reaches its filter.
      if (is_new || (target == kNoObject && dependency.tag == DT_AUXILIARY)) {
        Mapped mapped = map_dependency(state_, id, dependency);
        target = mapped.object;
        if (is_new) {
          state_.links[id].dependencies[index] = target;
        }
        if (mapped.problem && dependency.tag != DT_AUXILIARY) {
          step_.problems.push_back(*std::move(mapped.problem));
          state_.notice_failure(step_);
        }
      }
      if (target != kNoObject && dependency.tag == DT_NEEDED) {
        append(target);
      } else if (target != kNoObject && target != id && put_ahead(target, position)) {
        move_in_list(target, id);
        ++position;
      }
    }
  }

  // False if it is ahead already.
  bool put_ahead(ObjectId target, std::size_t position) {
    append(target);
    const auto filter = order_.begin() + static_cast<std::ptrdiff_t>(position);
    const auto later = std::find(filter, order_.end(), target);
    if (later == order_.end()) {
      return false;
    }
    std::rotate(filter, later, later + 1);
    return true;
  }

  void move_in_list(ObjectId target, ObjectId filter) {
    if (target != kProgram && filter != kProgram) {
      std::erase(state_.list, target);
      state_.list.insert(std::ranges::find(state_.list, filter), target);
    }
  }

  State& state_;
  Step& step_;
  std::vector<ObjectId> order_;
  std::vector<Mark> marks_;
  std::vector<elf::Dependency> stand_in_;
};

void preload(State& state, const std::string& name, std::string_view source, Step& step,
             std::vector<ObjectId>& loaded) {
  Mapped mapped = map_object(state, name, kProgram, Search::Cause::preload);
  if (!mapped.problem) {
    if (!state.searches.back().reused && (mapped.object != state.interpreter || state.traits().musl)) {
      loaded.push_back(mapped.object);
    }
    return;
  }
  Problem& problem = step.problems.emplace_back(*std::move(mapped.problem));
  if (problem.kind == Problem::Kind::damaged_file) {
    return;
  }
  problem.kind = Problem::Kind::preload_ignored;
  problem.fatal = false;
  const std::string reason = state.traits().explains_ignored_preload ? " (" + problem.reason + ")" : "";
  problem.message = state.traits().musl
                        ? ""
                        : fmt::format("ERROR: ld.so: object '{}' from {} cannot be preloaded{}: ignored.",
                                      name, source, reason);
}

}  // namespace

std::vector<ObjectId> load_dependencies(State& state, const std::vector<ObjectId>& roots, Step& step) {
  return ClosureBuilder(state, step).build(roots);
}

std::vector<ObjectId> load_preloads(State& state, Step& step) {
  const bool musl = state.traits().musl;
  std::vector<ObjectId> loaded;
  for (const std::string_view name : split(state.settings->preload, musl ? ": \t\n" : ": ")) {
    if (!name.empty() && !(state.settings->secure && (musl || contains(name, "/")))) {
      preload(state, std::string(name), "LD_PRELOAD", step, loaded);
    }
  }
  for (const std::string& name : state.loader->preloads()) {
    preload(state, name, "/etc/ld.so.preload", step, loaded);
  }
  return loaded;
}

}  // namespace elfcheck::loader
