#include "diagnose/run.hpp"

#include <fmt/core.h>

#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::diagnose {

using loader::kNoObject;
using loader::ObjectId;

std::string Run::path_of(ObjectId id) const {
  if (id == kNoObject || (id == loader::kProgram && object(id).file == nullptr)) {
    return {};
  }
  return object(id).file == nullptr ? object(id).path : process->system().view().tidy(object(id).path);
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

std::string Run::scenario_name(bool on_use) const {
  return on_use ? plan->name + ", then use the GPU" : plan->name;
}

void Run::start(loader::Process started) {
  process = std::move(started);
  stopped = !process->start_up().succeeded;
  record("", process->start_up(), {.when = "at start-up"});
}

void Run::begin_use() {
  if (!use_begins) {
    use_begins = {process->objects().size(), process->searches().size()};
  }
}

void Run::record(const std::string& request, loader::Step step, Stakes stakes) {
  const std::string name(fs::name_of(request));
  attempted.insert(name);
  if (!step.problems.empty()) {
    events.push_back({name, std::move(step), std::move(stakes), use_begins.has_value()});
  }
}

void Run::call(const Dlopen& request) {
  if (request.name.empty()) {
    throw Failure("--dlopen: the name is empty");
  }
  if (process->is_static()) {
    throw Failure(fmt::format("--dlopen {}: {} is a static program", request.name, plan->path));
  }
  ObjectId caller = loader::kProgram;
  if (!request.from.empty()) {
    caller = process->find_object(request.from);
    if (caller == kNoObject || object(caller).rolled_back) {
      if (events.empty()) {
        throw Failure(
            fmt::format("--dlopen {}: from={}: no loaded object has that name", request.name, request.from));
      }
      assumptions.push_back(
          fmt::format("{} was not opened, as its caller {} did not load.", request.name, request.from));
      return;
    }
  }
  record(
      request.name,
      process->dlopen({request.name, request.lazy, request.global, request.deepbind, request.noload, caller}),
      {.when = fmt::format("when {} is opened", fs::name_of(request.name))});
}

}  // namespace elfcheck::diagnose
