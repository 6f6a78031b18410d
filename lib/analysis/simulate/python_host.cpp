#include "simulate/python_host.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>

#include "fs/path.hpp"
#include "simulate/find_library.hpp"
#include "simulate/recipe_steps.hpp"

namespace elfcheck::simulate {
namespace {

using loader::kNoObject;
using loader::ObjectId;
using loader::Problem;
using python::Answer;
using python::Load;
using python::Site;

// Enough for the longest chain of libraries that a package could preload.
constexpr int kMaxAssumedPreloads = 32;

std::string own_copy_of_missing(const Python& python, const loader::Step& result) {
  for (const Problem& problem : result.problems) {
    for (const std::string& path : python.packages.libraries) {
      if (problem.kind == Problem::Kind::library_not_found && fs::name_of(path) == problem.library) {
        return path;
      }
    }
  }
  return {};
}

/// For a failure that never reaches the loader's search.
Event event_for(const std::string& name, Problem problem) {
  return {.step = {.names = {name}, .origin = Origin::python},
          .result = {.succeeded = false, .problems = {std::move(problem)}},
          .is_named_in_source = true};
}

}  // namespace

Event attempt_with_preloads(Run& run, const Step& step, const std::optional<gaps::Gap>& gap) {
  Event unaided = run.attempt(step);
  if (unaided.result.succeeded) {
    return unaided;
  }
  Event event = unaided;
  std::vector<std::string> pending;
  loader::Step last = event.result;
  for (int round = 0; round < kMaxAssumedPreloads && !event.result.succeeded; ++round) {
    if (last.succeeded) {
      add_once(run.assumptions,
               fmt::format("Python code that could not be followed is assumed to open {}.", pending.back()));
      pending.pop_back();
    } else if (std::string copy = own_copy_of_missing(*run.plan.python, last);
               !copy.empty() && !has(pending, copy)) {
      pending.push_back(std::move(copy));
    } else {
      break;
    }
    last = pending.empty()
               ? (event = run.attempt(step)).result
               : run.attempt({.names = {pending.back()}, .global = true, .origin = Origin::python}).result;
  }
  if (event.result.succeeded) {
    unaided.gap = gap;
    unaided.is_assumed_preloaded = true;
    run.record(std::move(unaided));
  }
  return event;
}

bool lacks_only_symbols(const loader::Step& result) {
  return !result.succeeded && std::ranges::all_of(result.problems, [](const Problem& problem) {
    return !problem.fatal || (problem.kind == Problem::Kind::undefined_symbol && problem.version.empty());
  });
}

std::optional<std::string> PythonHost::variable(const std::string& name) {
  const Facts& facts = *run_.facts;
  if (name == "LD_LIBRARY_PATH" || name == "LD_PRELOAD") {
    const std::string& value = name == "LD_PRELOAD" ? facts.preload : facts.library_path;
    return value.empty() ? std::nullopt : std::optional(value);
  }
  return facts.subject.find_variable(name);
}

std::string PythonHost::mapped_files() {
  std::string text;
  for (const ObjectId id : run_.live_objects()) {
    text += "00000000-00000000 r-xp 00000000 00:00 0 " + view().real_path(run_.object(id).path) + "\n";
  }
  return text;
}

std::string PythonHost::package_of(const std::string& path) const {
  for (const std::string& site : python_.environment.site_folders) {
    if (path != site && fs::is_within(path, site)) {
      return path.substr(0, path.find('/', site.size() + 1));
    }
  }
  return path;
}

Answer PythonHost::fail(FailedLoad::Kind kind, Event event, const Site& site) {
  const Problem* failure = event.result.first_failure();
  Answer answer{.failure = failed_loads_.size(), .text = failure != nullptr ? failure->message : ""};
  event.site = site;
  run_.attempted.insert(identity_of(event.step));
  failed_loads_.push_back({kind, std::move(event), package_of(site.file)});
  return answer;
}

/// The caller's RPATH counts. ctypes may also be built into the interpreter or its library.
ObjectId PythonHost::caller_for(Load::Way way) const {
  const std::array<const char*, 2> callers{way == Load::Way::cffi ? "_cffi_backend.*" : "_ctypes.*",
                                           "libpython3*"};
  for (const char* glob : callers) {
    if (const ObjectId id = way == Load::Way::extension ? loader::kProgram : run_.find_loaded(glob);
        id != kNoObject) {
      return id;
    }
  }
  return loader::kProgram;
}

Answer PythonHost::open(const Load& load, const Site& site) {
  if (load.name.empty()) {
    return {.handle = loader::kProgram};
  }
  run_.facts->control.checkpoint();
  const bool is_extension = load.way == Load::Way::extension;
  const Step step{.names = {is_extension && !contains(load.name, "/") ? "./" + load.name : load.name},
                  .caller = caller_for(load.way),
                  .lazy = (load.flags & (RTLD_NOW | RTLD_LAZY)) == RTLD_LAZY,
                  .global = (load.flags & RTLD_GLOBAL) != 0,
                  .deepbind = (load.flags & RTLD_DEEPBIND) != 0,
                  .noload = (load.flags & RTLD_NOLOAD) != 0,
                  .reach = load.is_guarded ? Reach::optional : Reach::certain,
                  .when = {When::Moment::import, run_.plan.modules.empty() ? "" : run_.plan.modules[0]},
                  .origin = Origin::python};
  Event event = unseen_code_ ? attempt_with_preloads(run_, step, unseen_code_) : run_.attempt(step);
  // From here on it is for the evaluator to tell what becomes of a failure.
  event.step.reach = Reach::certain;
  if (!is_extension) {
    openers_.insert(package_of(site.file));
  }
  if (!event.result.succeeded || event.result.root == kNoObject) {
    const bool is_doubtful = unseen_code_ && lacks_only_symbols(event.result);
    if (is_doubtful) {
      event.gap = unseen_code_;
    }
    event.is_named_in_source = !is_extension;
    Answer answer = fail(FailedLoad::Kind::load, std::move(event), site);
    failed_loads_.back().is_settled = step.noload;
    answer.is_certain = !is_doubtful;
    return answer;
  }
  const std::string asker = failed_loads_.empty() || is_extension ? "" : package_of(site.file);
  for (FailedLoad& earlier : failed_loads_) {
    earlier.is_settled = earlier.is_settled || earlier.event.step.names == step.names ||
                         (earlier.event.is_named_in_source && earlier.asker == asker);
  }
  const ObjectId root = event.result.root;
  run_.record(std::move(event));
  return {.handle = root};
}

const std::vector<ObjectId>& PythonHost::scope_of(ObjectId library) {
  std::vector<ObjectId>& scope = scopes_[library];
  if (library == loader::kProgram) {
    // More than the global scope, which errs on the side of finding the symbol.
    scope = run_.live_objects();
  } else if (scope.empty()) {
    scope.push_back(library);
    for (std::size_t i = 0; i < scope.size(); ++i) {
      for (const loader::Search& search : run_.process->searches()) {
        if (search.requester == scope[i] && search.cause != loader::Search::Cause::dlopen &&
            search.result != kNoObject) {
          add_once(scope, search.result);
        }
      }
    }
  }
  return scope;
}

std::vector<std::string> PythonHost::files_needed_by(python::Handle library) {
  std::vector<std::string> paths;
  for (const loader::Search& search : run_.process->searches()) {
    if (search.requester == library && search.cause != loader::Search::Cause::dlopen &&
        search.result != kNoObject) {
      paths.push_back(fs::normalise(run_.object(search.result).path));
    }
  }
  return paths;
}

Answer PythonHost::find_symbol(python::Handle library, const std::string& name, const Site& site) {
  if (library >= run_.process->objects().size()) {
    return {.is_certain = false};
  }
  bool is_partly_known =
      run_.object(library).file == nullptr || (library == loader::kProgram && unseen_code_);
  for (const ObjectId id : scope_of(library)) {
    const elf::Object* file = run_.object(id).file;
    if (file != nullptr && file->symbols().table.definition_of(name) != nullptr) {
      return {};
    }
    is_partly_known = is_partly_known || file == nullptr;
  }
  if (is_partly_known) {
    return {.is_certain = false};
  }
  const std::string message = python_.environment.is_musl
                                  ? "Symbol not found: " + name
                                  : run_.object(library).path + ": undefined symbol: " + name;
  return fail(FailedLoad::Kind::symbol,
              event_for(run_.object(library).path, {.kind = Problem::Kind::undefined_symbol,
                                                    .message = message,
                                                    .library = run_.name_of(library),
                                                    .symbol = name,
                                                    .provider = library}),
              site);
}

Answer PythonHost::find_library(const std::string& name, const std::string& library_path, const Site& site) {
  const Facts& facts = *run_.facts;
  Variables variables = facts.subject.variables;
  variables["LD_LIBRARY_PATH"] = library_path;
  const std::string found = simulate::find_library(facts, python_, variables, name);
  const std::string file = "lib" + name + ".so";
  openers_.insert(package_of(site.file));
  if (found.empty() && any_glob_matches(facts.assumed_libraries, file + ".1")) {
    return {.text = file + ".1"};
  }
  for (const std::string& awaited : facts.awaited_libraries) {
    if (found.empty() && awaited.starts_with(file) && !contains(awaited, "*")) {
      return {.text = awaited};
    }
  }
  if (!found.empty()) {
    return {.text = found};
  }
  return fail(FailedLoad::Kind::search,
              event_for(file, {.kind = Problem::Kind::library_not_found, .library = file}), site);
}

python::FailureId PythonHost::miss_module(const std::string& name, const std::string& file,
                                          const Site& site) {
  Event event{.step = {.names = {name}, .origin = Origin::python},
              .result = {.succeeded = false},
              .missing_module = MissingModule{name, file, !file.empty() && view().exists(file)}};
  fail(FailedLoad::Kind::module, std::move(event), site);
  return failed_loads_.size() - 1;
}

python::FailureId PythonHost::note_link_error(python::LinkError error) {
  Event event{.step = {.names = {error.module}, .origin = Origin::python},
              .result = {.succeeded = false},
              .site = error.user};
  std::string asker = package_of(error.user.file);
  event.link_error = std::move(error);
  // Packages try optional imports all the time, so one that is survived is worth no note.
  failed_loads_.push_back({FailedLoad::Kind::link, std::move(event), std::move(asker), true});
  return failed_loads_.size() - 1;
}

Answer PythonHost::follow_recipe(const std::string& name, bool after_source, const Site& site) {
  const recipes::Framework* framework = python_.framework_named(name);
  if (framework == nullptr || framework->recipe->after_source != after_source) {
    return {};
  }
  const std::size_t events = run_.events.size();
  if (import_framework(run_, *framework) || run_.events.size() == events) {
    return {};
  }
  // Whether the failure counts is for the importing code to say.
  Event event = std::move(run_.events.back());
  run_.events.pop_back();
  return fail(FailedLoad::Kind::load, std::move(event), site);
}

Answer PythonHost::begin_package(const std::string& name, const Site& site) {
  return follow_recipe(name, false, site);
}

Answer PythonHost::end_package(const std::string& name, const Site& site) {
  return follow_recipe(name, true, site);
}

void PythonHost::give_up(gaps::Gap gap) {
  if (gaps::unseen_through(gap.reason) == gaps::Unseen::python_code) {
    unseen_code_ = gap;
    openers_.insert(package_of(gap.file));
  }
  run_.give_up(std::move(gap));
}

}  // namespace elfcheck::simulate
