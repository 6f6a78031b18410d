#include "simulate/possible_calls.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <span>

#include "elf/dlopen_notes.hpp"
#include "simulate/hosts.hpp"
#include "simulate/libc_calls.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {
namespace {

using loader::kNoObject;
using loader::ObjectId;

constexpr std::size_t kMaxOrders = 8;
constexpr std::size_t kMaxCalls = 2000;

/// The names that it computes are known from elsewhere: Python's from the source, a dispatcher's from its
/// recipe, and those of drivers from their manifests.
bool has_modelled_calls(const Run& run, ObjectId id) {
  const std::string name = run.name_of(id);
  if (run.facts->recipes->dispatcher_of(name) != nullptr) {
    return true;
  }
  if (std::ranges::any_of(run.facts->recipes->hosts, [&](const recipes::Host& host) {
        return !host.manifests.empty() && any_glob_matches(host.sonames, name);
      })) {
    return true;
  }
  return run.plan.python != nullptr &&
         (id == loader::kProgram || any_glob_matches({"libpython3*", "_ctypes.*", "_cffi_backend.*"}, name));
}

bool is_own(const Run& run, ObjectId id) {
  return id >= run.first_own && run.object(id).file != nullptr && !run.object(id).rolled_back;
}

Step step_for(ObjectId caller, const std::string& name, int flags, Origin origin) {
  return {.names = {name},
          .caller = caller,
          .lazy = (flags & RTLD_NOW) == 0,
          .global = (flags & RTLD_GLOBAL) != 0,
          .deepbind = (flags & RTLD_DEEPBIND) != 0,
          .noload = (flags & RTLD_NOLOAD) != 0,
          .reach = Reach::conditional,
          .when = {When::Moment::opening, name},
          .origin = origin};
}

/// As libx.so is for libx.so.9: code that has both goes on to one only if the other fails.
bool is_shorter_form(std::string_view name, std::string_view of) {
  return of.size() > name.size() && of.starts_with(name) && of[name.size()] == '.';
}

bool is_needless(const Run& run, const Step& step) {
  return step.origin == Origin::code && std::ranges::any_of(run.calls, [&](const Call& made) {
           return made.caller == step.caller && !made.path.empty() &&
                  is_shorter_form(step.names[0], made.name);
         });
}

/// Each name comes after its longer forms, and otherwise keeps its place.
void put_fallbacks_last(std::vector<machine_code::DlopenCall>& calls) {
  StringMap<std::ptrdiff_t> longer_forms;
  for (const machine_code::DlopenCall& call : calls) {
    longer_forms[call.name] = std::ranges::count_if(
        calls, [&](const machine_code::DlopenCall& other) { return is_shorter_form(call.name, other.name); });
  }
  std::ranges::stable_sort(calls, {},
                           [&](const machine_code::DlopenCall& call) { return longer_forms[call.name]; });
}

std::vector<Step> steps_of(Run& run, ObjectId id) {
  std::vector<Step> steps = libc_steps_for(run, id);
  for (const auto& [host, path] : plug_ins_opened_by(run, id)) {
    steps.push_back(step_for(id, path, (host->lazy ? RTLD_LAZY : RTLD_NOW) | (host->global ? RTLD_GLOBAL : 0),
                             Origin::recipe));
  }
  for (const elf::DlopenNote& note : elf::dlopen_notes(*run.object(id).file)) {
    steps.push_back(step_for(id, note.sonames[0], RTLD_LAZY, Origin::note));
  }
  const auto& calls = run.facts->dlopen_calls(run.object(id).path);
  if (!calls) {
    run.give_up({gaps::Reason::unsearched_code, run.path_of(id)});
  } else if (calls->size() == machine_code::kMaxDlopenCalls) {
    run.give_up({gaps::Reason::dlopen_limit, run.path_of(id)});
  }
  std::vector<machine_code::DlopenCall> ordered = calls.value_or(std::vector<machine_code::DlopenCall>());
  put_fallbacks_last(ordered);
  for (const machine_code::DlopenCall& call : ordered) {
    // Where a relative path leads depends on the moment.
    if (call.name.empty() || call.is_pattern() ||
        (contains(call.name, "/") && !call.name.starts_with('/') && !call.name.starts_with('$'))) {
      run.calls.push_back({id, call.name});
      if (!has_modelled_calls(run, id)) {
        run.give_up({gaps::Reason::computed_dlopen, run.path_of(id)});
      }
    } else {
      steps.push_back(step_for(id, call.name, call.flags.value_or(RTLD_LAZY), Origin::code));
    }
  }
  return steps;
}

/// A recipe names all that its framework needs. What the code opens besides is for hardware or a service that
/// few have, such as a transport for InfiniBand, and lacks a library wherever that is not installed.
bool is_unused_extra(const Run& run, const Event& event) {
  const Facts& facts = *run.facts;
  const ObjectId caller = event.step.caller;
  const auto describes_caller = [&](const recipes::Framework* framework) {
    return framework->assumption.empty() && (framework->package->holds(run.object(caller).path) ||
                                             facts.recipes->component_of(run.name_of(caller)) != nullptr);
  };
  const loader::Problem* failure = event.result.first_failure();
  return !facts.options.read_all_code && !facts.options.all && event.step.origin == Origin::code &&
         event.result.root != kNoObject && failure != nullptr &&
         failure->kind == loader::Problem::Kind::library_not_found &&
         std::ranges::any_of(run.frameworks, describes_caller);
}

void make(Run& run, const Step& step) {
  const std::string& name = step.names[0];
  if (std::ranges::any_of(run.calls, [&](const Call& made) {
        return made.caller == step.caller && made.name == name && made.origin < Origin::code;
      })) {
    return;
  }
  const bool is_logged = has(run.facts->logged_libraries, name);
  as_far_as_recorded([&] {
    if (!is_logged && is_needless(run, step)) {
      const loader::Search search = run.process->probe(name, step.caller);
      run.calls.push_back({step.caller, name, step.origin,
                           search.result == kNoObject ? chosen_path(search) : run.path_of(search.result),
                           true});
      return;
    }
    Event event = run.attempt(step);
    if (!is_logged && !step.must_find && is_unused_extra(run, event)) {
      add_once(run.assumptions, run.name_of(step.caller) + " is assumed not to open " + name +
                                    ", which lacks a library here. --all reports it.");
      return;
    }
    // Most are optional, and code tries names that lead to a linker's script or another machine's file.
    if (is_logged || (step.must_find && event.found_nothing()) ||
        (event.result.root != kNoObject && !event.result.succeeded)) {
      event.is_possible_call = true;
      run.record(std::move(event));
    }
  });
}

Run in_order(const Run& start, const Step* first) {
  Run run = start;
  if (first != nullptr) {
    make(run, *first);
  }
  // The list grows on the way.
  for (ObjectId id = 0, searched = 0; id < run.process->objects().size(); ++id) {
    if (id == searched) {
      search_code_ahead(run, id);
      searched = static_cast<ObjectId>(run.process->objects().size());
    }
    if (run.calls.size() >= start.calls.size() + kMaxCalls) {
      run.give_up({gaps::Reason::dlopen_limit, run.path_of(id)});
      break;
    }
    if (is_own(run, id)) {
      std::ranges::for_each(steps_of(run, id), [&](const Step& step) { make(run, step); });
    }
  }
  return run;
}

/// The order can matter only for a name that leads its askers to different files.
std::vector<Step> contested_steps(Run start, const Run& finished) {
  std::vector<Step> contested;
  for (ObjectId id = 0; id < start.process->objects().size(); ++id) {
    for (const Step& step : is_own(start, id) ? steps_of(start, id) : std::vector<Step>()) {
      const loader::Search search = start.process->probe(step.names[0], id);
      const std::string own = search.result == kNoObject ? chosen_path(search) : "";
      const ObjectId winner = own.empty() ? kNoObject : finished.process->probe(step.names[0], id).result;
      if (winner != kNoObject && !start.view().same_file(own, finished.object(winner).path) &&
          !is_needless(finished, step) && contested.size() <= kMaxOrders) {
        contested.push_back(step);
      }
    }
  }
  return contested;
}

}  // namespace

void search_code_ahead(const Run& run, ObjectId first) {
  const Facts& facts = *run.facts;
  const auto is_new = [&](ObjectId id) { return facts.learnt->calls.is_new(run.object(id).file); };
  std::vector<ObjectId> ids;
  for (ObjectId id = first; id < run.process->objects().size(); ++id) {
    if (is_own(run, id) && is_new(id)) {
      ids.push_back(id);
    }
  }
  // The largest first, so that the cores finish together.
  std::ranges::stable_sort(ids, std::greater(), [&](ObjectId id) { return run.object(id).file->size; });
  facts.control.for_each(ids.size(), [&](std::size_t i) {
    // Another thread may have begun it meanwhile, and there is no use in waiting for that.
    if (is_new(ids[i])) {
      facts.dlopen_calls(run.object(ids[i]).path);
    }
  });
}

Run with_possible_calls(const Run& run) {
  Run start = run;
  start.plan.then_possible_calls = true;
  start.events.clear();
  start.gaps.clear();
  Run worst = in_order(start, nullptr);
  if (worst.process->objects().size() == start.process->objects().size()) {
    return worst;
  }
  const std::vector<Step> contested =
      if_recorded([&] { return contested_steps(start, worst); }, std::vector<Step>());
  for (const Step& first : std::span(contested).first(std::min(contested.size(), kMaxOrders))) {
    if (Run other = in_order(start, &first); other.events.size() > worst.events.size()) {
      worst = std::move(other);
    }
  }
  if (contested.size() > kMaxOrders) {
    worst.give_up({gaps::Reason::dlopen_limit, start.path_of(contested.back().caller)});
  }
  return worst;
}

}  // namespace elfcheck::simulate
