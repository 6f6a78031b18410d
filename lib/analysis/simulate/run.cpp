#include "simulate/run.hpp"

#include <algorithm>

#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {

using loader::kNoObject;
using loader::ObjectId;

std::string Run::path_of(ObjectId id) const {
  if (id == kNoObject || (id == loader::kProgram && object(id).file == nullptr)) {
    return {};
  }
  return object(id).file == nullptr ? object(id).path : view().tidy(object(id).path);
}

std::string Run::name_of(ObjectId id) const {
  if (id == kNoObject || (id == loader::kProgram && object(id).file == nullptr)) {
    return "the program";
  }
  const loader::LoadedObject& loaded = object(id);
  return loaded.file != nullptr && loaded.file->dynamic.soname ? *loaded.file->dynamic.soname
                                                               : std::string(fs::name_of(loaded.path));
}

ObjectId Run::find_loaded(std::string_view glob) const {
  for (const ObjectId id : live_objects()) {
    if (glob_matches(glob, name_of(id)) || glob_matches(glob, fs::name_of(object(id).path))) {
      return id;
    }
  }
  return kNoObject;
}

std::vector<ObjectId> Run::live_objects() const {
  std::vector<ObjectId> ids;
  for (ObjectId id = 0; id < process->objects().size(); ++id) {
    if (object(id).file != nullptr && !object(id).rolled_back) {
      ids.push_back(id);
    }
  }
  return ids;
}

std::string Run::variable(const std::string& name) const {
  if (const auto changed = changed_variables.find(name); changed != changed_variables.end()) {
    return changed->second;
  }
  const std::string value =
      if_known([&] { return facts->subject.find_variable(name).value_or(""); }, std::string());
  return value == kWithheldValue ? "" : value;
}

bool Run::has_loaded_file_of(const python::Package& package) const {
  return std::ranges::any_of(live_objects(), [&](ObjectId id) { return package.holds(object(id).path); });
}

std::string Run::scenario_name(bool on_use) const {
  return plan.then_possible_calls ? plan.name + ", then the calls in its code"
         : on_use                 ? plan.name + ", then use the GPU"
                                  : plan.name;
}

void Run::start(loader::Process started) {
  process = std::move(started);
  stopped = !process->start_up().succeeded;
  record({.result = process->start_up()});
}

void Run::begin_use() {
  if (!use_begins) {
    use_begins = {process->objects().size(), process->searches().size()};
  }
}

void Run::give_up(gaps::Gap gap) {
  // Generated code can have a gap on every line. Past this many, only a new kind of gap tells anything.
  constexpr std::size_t kMaxListed = 200;
  const auto is_alike = [&](const gaps::Gap& other) {
    return other.reason == gap.reason && other.cuts_short == gap.cuts_short;
  };
  // One line may get unknown values from many others. The first stands for them.
  const auto is_same = [&](const gaps::Gap& other) {
    return is_alike(other) && other.line == gap.line && other.file == gap.file && other.detail == gap.detail;
  };
  if ((gaps.size() < kMaxListed || std::ranges::none_of(gaps, is_alike)) &&
      std::ranges::none_of(gaps, is_same)) {
    gaps.push_back(std::move(gap));
  }
}

Event Run::attempt(Step step) {
  Event event{std::move(step), {.succeeded = false}};
  const Step& asked = event.step;
  for (auto name = asked.names.begin(); name != asked.names.end() && !event.result.succeeded; ++name) {
    const std::size_t objects = process->objects().size();
    loader::Step next =
        process->dlopen({*name, asked.lazy, asked.global, asked.deepbind, asked.noload, asked.caller});
    if (asked.origin != Origin::target) {
      calls.push_back({asked.caller, *name, asked.origin,
                       next.root != kNoObject && object(next.root).file != nullptr ? path_of(next.root) : "",
                       use_begins.has_value()});
    }
    if (next.succeeded && !use_begins && (asked.global || process->objects().size() > objects)) {
      opened.emplace_back(asked).names = {*name};
    }
    if (next.succeeded || event.result.problems.empty() || event.found_nothing()) {
      event.result = std::move(next);
    }
  }
  return event;
}

bool Run::record(Event event) {
  const bool succeeded = event.result.succeeded;
  attempted.insert(identity_of(event.step));
  if (!event.result.problems.empty() || event.missing_module || event.link_error) {
    event.on_use = use_begins.has_value();
    events.push_back(std::move(event));
  }
  return succeeded;
}

std::string identity_of(const Step& step) {
  return std::string(step.names.empty() ? "" : library_stem(fs::name_of(step.names[0])));
}

std::string chosen_path(const loader::Search& search) {
  const bool found = !search.attempts.empty() && search.attempts.back().via != loader::Via::assumed &&
                     search.attempts.back().outcome == loader::Attempt::Outcome::chosen;
  return found ? search.attempts.back().path : std::string();
}

}  // namespace elfcheck::simulate
