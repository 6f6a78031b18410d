#include "simulate/recipe_steps.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "simulate/python_host.hpp"
#include "simulate/sources.hpp"

namespace elfcheck::simulate {
namespace {

using loader::kNoObject;
using loader::ObjectId;
using recipes::Need;
using recipes::RecipeStep;

std::string error_of(const Event& event) {
  return event.result.first_failure() != nullptr ? event.result.first_failure()->message : "";
}

std::string expand(const std::string& message, const Event& event) {
  const std::vector<std::string>& names = event.step.names;
  const std::string named =
      replace_all(replace_all(message, "{names}", join(names, ", ")), "{name}", names[0]);
  return replace_all(named, "{error}", error_of(event));
}

Event open_first(Run& run, std::vector<std::string> names, const RecipeStep& step, ObjectId caller) {
  return run.attempt({.names = std::move(names),
                      .caller = caller,
                      .lazy = step.lazy,
                      .global = step.global,
                      .origin = Origin::recipe});
}

std::string dispatch_failure(const Run& run, const recipes::Dispatcher& dispatcher, const Event& opened) {
  std::string message = expand(dispatcher.message, opened);
  for (const recipes::Framework* framework : run.frameworks) {
    // A part that is missing altogether ends the process before the framework can speak.
    if (!message.empty() && !opened.found_nothing() && !framework->recipe->after_dispatch_failure.empty()) {
      message += "\n" + framework->recipe->after_dispatch_failure;
    }
  }
  return message;
}

/// The names of libraries that stand in double quotes, with a slash between each two.
std::string quoted_libraries(std::string_view text) {
  std::vector<std::string> names;
  for (const std::string_view word : split(text, "\"")) {
    if (word.starts_with("lib") && is_library_name(word) && !contains(word, "/")) {
      names.emplace_back(word);
    }
  }
  return join(names, "/");
}

class RecipeSteps {
 public:
  RecipeSteps(Run& run, const recipes::Framework& framework)
      : facts_(*run.facts),
        run_(run),
        view_(run.view()),
        environment_(run.plan.python->environment),
        framework_(framework),
        recipe_(*framework.recipe) {}

  bool run_steps(bool on_use) {
    const std::size_t first_event = run_.events.size();
    const bool was_followed = recipe_.after_source && !on_use && run_.has_loaded_file_of(*framework_.package);
    for (const RecipeStep& step : recipe_.steps) {
      if (step.when.empty() != on_use && (!was_followed || step.need != Need::required) && applies(step) &&
          !run_step(step) && step.need == Need::required) {
        return false;
      }
    }
    if (is_without_cuda()) {
      report_as_without_cuda(first_event);
    }
    return true;
  }

  /// Its first GPU library is missing, so it does not get as far as the others.
  bool is_without_cuda() const { return lacks_first_gpu_library_; }

 private:
  bool applies(const RecipeStep& step) const {
    if (!step.releases.holds(framework_.recipe_release) ||
        (step.need == Need::logged && facts_.logged_libraries.empty()) ||
        (!step.if_present.empty() && environment_.find_file(view_, step.if_present).empty())) {
      return false;
    }
    if (!step.if_built_with.empty()) {
      const Release built = framework_.built(step.if_built_with[0]);
      if (built && built < Release(step.if_built_with[1])) {
        return false;
      }
    }
    return step.if_loaded.empty() || std::ranges::any_of(run_.live_objects(), [&](ObjectId id) {
             return glob_matches(step.if_loaded, view_.tidy(run_.object(id).path));
           });
  }

  /// The image's command has a scenario of its own, and may open what a bare import would miss.
  bool is_beside_command() const {
    const Python& python = *run_.plan.python;
    return run_.plan.kind == Plan::Kind::framework && (!python.script.empty() || !python.main_module.empty());
  }

  std::string with_cuda(const std::string& text) const {
    return replace_all(text, "{cuda}", framework_.cuda().first(1).text());
  }

  ObjectId caller_of(const RecipeStep& step) {
    if (step.from == "ctypes" || !step.wheel.empty()) {
      // ctypes is an extension module itself, unless the interpreter has it built in.
      for (const std::string& folder : environment_.standard_folders) {
        for (const std::string& module : view_.glob(folder, "_ctypes.*so")) {
          const loader::Step opened = run_.attempt({{module}}).result;
          return opened.succeeded ? opened.root : loader::kProgram;
        }
      }
      return loader::kProgram;
    }
    const ObjectId caller = step.from.empty() ? loader::kProgram : run_.find_loaded(step.from);
    return caller != kNoObject ? caller : main_module();
  }

  /// Stands in for a caller that this build of the package does not have as a file of its own.
  ObjectId main_module() const {
    ObjectId last = loader::kProgram;
    for (const ObjectId id : run_.live_objects()) {
      if (run_.object(id).via == loader::Via::path && !framework_.package->paths.empty() &&
          run_.object(id).path.starts_with(framework_.package->paths[0])) {
        last = id;
      }
    }
    return last;
  }

  std::string find_in_wheels(const RecipeStep& step) const {
    for (const std::string& site : environment_.site_folders) {
      for (const recipes::WheelFolder& folder : recipe_.wheel_folders) {
        const std::string pattern =
            with_cuda(replace_all(folder.path, "{wheel}", step.wheel)) + "/" + step.open[0];
        if (folder.releases.holds(framework_.recipe_release)) {
          for (const std::string& path : view_.glob(site, pattern)) {
            return path;
          }
        }
      }
    }
    return {};
  }

  /// Empty if the step's file is not there.
  std::vector<std::string> names_for(const RecipeStep& step) const {
    std::vector<std::string> names;
    for (const std::string& pattern : step.open) {
      const std::string name = !step.wheel.empty()      ? find_in_wheels(step)
                               : contains(pattern, "/") ? find_module(pattern)
                                                        : with_cuda(pattern);
      if (!name.empty() && !name.ends_with('.')) {
        names.push_back(name);
      }
    }
    return names;
  }

  /// A package may hold the same module for several Pythons.
  std::string find_module(const std::string& pattern) const {
    for (const std::string& site : environment_.site_folders) {
      for (const std::string& path : view_.glob(site, pattern)) {
        if (!has(framework_.package->foreign_modules, path)) {
          return path;
        }
      }
    }
    return {};
  }

  bool run_step(const RecipeStep& step) {
    if (!step.names_in.empty()) {
      const auto names = fs::read_excerpt(view_, environment_.find_file(view_, step.names_in),
                                          "quoted-libraries", quoted_libraries, std::size_t{1} << 20);
      RecipeStep each = step;
      for (const std::string_view name : split(names ? *names : std::string_view(), "/")) {
        each.open = {std::string(name)};
        open(each);
      }
      return true;
    }
    if (step.run.empty()) {
      return open(step);
    }
    bool all_loaded = true;
    for (RecipeStep item : recipe_.lists.at(step.run)) {
      const bool may_fail = item.need == Need::optional;
      item.need = std::max(item.need, step.need);
      item.when = step.when;
      item.from = item.from.empty() ? step.from : item.from;
      item.message = item.message.empty() ? step.message : item.message;
      if ((all_loaded || step.keep_going) && applies(item) && !open(item) && !may_fail) {
        all_loaded = false;
      }
    }
    return all_loaded;
  }

  bool open(const RecipeStep& step) {
    std::vector<std::string> names = names_for(step);
    if (names.empty()) {
      if (step.need == Need::required) {
        add_once(run_.assumptions, fmt::format("{} has no {}, so that step of its recipe was left out.",
                                               framework_.label, step.open[0]));
      }
      return step.need == Need::required;
    }
    const ObjectId caller = caller_of(step);
    Event opened = open_first(run_, std::move(names), step, caller);
    if (!opened.result.succeeded && recipe_.after_source && step.when.empty() &&
        step.need == Need::required) {
      opened = attempt_with_preloads(run_, opened.step);
    }
    std::string message = step.message;
    if (!opened.result.succeeded && !step.rescue.empty()) {
      rescue(step, caller, opened, message);
    }
    const bool succeeded = opened.result.succeeded;
    if (step.need == Need::gpu && opened.found_nothing()) {
      lacks_first_gpu_library_ = lacks_first_gpu_library_ || !has_tried_gpu_library_;
      gpu_libraries_missed_.push_back(opened.step.names[0]);
    }
    has_tried_gpu_library_ = has_tried_gpu_library_ || step.need == Need::gpu;
    if (succeeded || step.need != Need::optional) {
      const recipes::Dispatcher* dispatcher = facts_.recipes->dispatcher_of(run_.name_of(caller));
      const bool is_for_gpu = step.need == Need::gpu ||
                              any_glob_matches(recipe_.gpu_libraries, fs::name_of(opened.step.names[0]));
      opened.step.reach =
          step.need == Need::required || (is_for_gpu && facts_.must_use_gpu() && !is_beside_command())
              ? Reach::certain
              : Reach::conditional;
      opened.step.when =
          step.when.empty() ? When{When::Moment::import, recipe_.module} : When{When::Moment::use, step.when};
      opened.program_message =
          dispatcher != nullptr ? dispatch_failure(run_, *dispatcher, opened) : expand(message, opened);
      run_.record(std::move(opened));
    }
    return succeeded;
  }

  /// Preloads and tries again, and leaves in `opened` the failure that the user would see last.
  void rescue(const RecipeStep& step, ObjectId caller, Event& opened, std::string& message) {
    const std::vector<RecipeStep>& list = recipe_.lists.at(step.rescue);
    const std::string error = error_of(opened);
    const auto is_mentioned = [&](const RecipeStep& item) {
      return applies(item) && contains(error, library_stem(item.open[0]));
    };
    if (step.rescue_if.empty() ? std::ranges::none_of(list, is_mentioned)
                               : !contains(error, step.rescue_if)) {
      return;
    }
    for (const RecipeStep& item : list) {
      std::vector<std::string> names = applies(item) ? names_for(item) : std::vector<std::string>();
      if (names.empty() && applies(item) && item.need != Need::optional) {
        message =
            step.rescue_if.empty() ? replace_all(recipe_.missing_wheel_message, "{name}", item.open[0]) : "";
        return;
      }
      if (!names.empty()) {
        Event preloaded = open_first(run_, std::move(names), item, caller);
        if (!preloaded.result.succeeded && item.need != Need::optional) {
          opened = std::move(preloaded);
          return;
        }
      }
    }
    opened = open_first(run_, opened.step.names, step, caller);
  }

  /// A machine without its CUDA is one finding, not one for each library.
  void report_as_without_cuda(std::size_t first_event) {
    const auto is_later_miss = [&](const Event& event) {
      return event.step.names[0] != gpu_libraries_missed_[0] &&
             has(gpu_libraries_missed_, event.step.names[0]);
    };
    const auto own = run_.events.begin() + static_cast<std::ptrdiff_t>(first_event);
    run_.events.erase(std::remove_if(own, run_.events.end(), is_later_miss), run_.events.end());
    for (Event& event : run_.events) {
      if (has(event.step.names, gpu_libraries_missed_[0])) {
        event.framework_without_gpu = framework_.label;
        event.missing_gpu_libraries = gpu_libraries_missed_;
      }
    }
  }

  const Facts& facts_;
  Run& run_;
  const fs::View& view_;
  const python::Environment& environment_;
  const recipes::Framework& framework_;
  const recipes::PackageRecipe& recipe_;
  bool has_tried_gpu_library_ = false;
  bool lacks_first_gpu_library_ = false;
  std::vector<std::string> gpu_libraries_missed_;
};

std::vector<std::string> names_for_part(const recipes::Dispatcher& dispatcher, const RecipeStep& step,
                                        const Release& release) {
  std::vector<std::string> names;
  for (const std::string& stem : step.open) {
    for (std::string suffix : dispatcher.suffixes) {
      std::size_t index = 0;
      for (const char* field : {"{major}", "{minor}", "{patch}"}) {
        suffix = index < release.size() ? replace_all(suffix, field, std::to_string(release[index])) : suffix;
        ++index;
      }
      if (!contains(suffix, "{")) {
        names.push_back(stem + suffix);
      }
    }
  }
  return names.empty() ? step.open : names;
}

/// The name that packages know a part by: the shortest that has a version.
std::string soname_among(const std::vector<std::string>& names) {
  const auto last = std::find_if(names.rbegin(), names.rend(),
                                 [](const std::string& name) { return contains(name, ".so."); });
  return last != names.rend() ? *last : names.back();
}

void run_dispatcher(Run& run, ObjectId id, const recipes::Dispatcher& dispatcher) {
  const Release release = run.facts->releases->of(run.view(), run.path_of(id)).release;
  const bool uses_gpu = run.uses_gpu || (run.facts->must_use_gpu() && run.plan.python == nullptr);
  std::optional<Event> failed;
  for (const RecipeStep& step : dispatcher.steps) {
    if (!step.releases.holds(release)) {
      continue;
    }
    const std::vector<std::string> names = names_for_part(dispatcher, step, release);
    if (failed) {
      // It would stop at the first, but whoever ships that part needs the others too.
      const loader::Search search = run.process->probe(soname_among(names), id);
      if (failed->found_nothing() && step.need != Need::optional && search.result == kNoObject &&
          chosen_path(search).empty()) {
        failed->other_candidates.push_back(soname_among(names));
      }
      continue;
    }
    Event opened = open_first(run, names, step, id);
    if (opened.found_nothing() && soname_among(names) != names.back()) {
      opened.result = run.process->dlopen({.name = soname_among(names), .caller = id});
    }
    if (opened.result.succeeded || step.need != Need::optional) {
      opened.step.reach = uses_gpu && step.need == Need::required ? Reach::certain : Reach::conditional;
      opened.step.when = {When::Moment::use, step.when};
      opened.program_message = dispatch_failure(run, dispatcher, opened);
      if (opened.result.succeeded) {
        run.record(std::move(opened));
      } else {
        failed = std::move(opened);
      }
    }
  }
  if (failed) {
    run.record(*std::move(failed));
  }
}

}  // namespace

bool import_framework(Run& run, const recipes::Framework& framework) {
  if (has(run.frameworks, &framework)) {
    return true;
  }
  if (!framework.assumption.empty()) {
    add_once(run.assumptions, framework.assumption);
  }
  const bool imported = RecipeSteps(run, framework).run_steps(false);
  if (imported) {
    run.frameworks.push_back(&framework);
  }
  return imported;
}

void use_frameworks(Run& run) {
  for (const recipes::Framework* framework : run.frameworks) {
    // A package's scenario ends with its import; its frameworks have scenarios of their own.
    if (!framework->cpu_only && run.plan.kind != Plan::Kind::package) {
      RecipeSteps runner(run, *framework);
      runner.run_steps(true);
      run.uses_gpu = run.uses_gpu || !runner.is_without_cuda();
    }
  }
}

void run_dispatchers(Run& run) {
  // The list grows on the way, as a part may be a dispatcher too.
  for (ObjectId id = run.first_own; id < run.process->objects().size(); ++id) {
    if (run.object(id).file != nullptr && !run.object(id).rolled_back) {
      if (const recipes::Dispatcher* dispatcher = run.facts->recipes->dispatcher_of(run.name_of(id))) {
        run_dispatcher(run, id, *dispatcher);
      }
    }
  }
}

}  // namespace elfcheck::simulate
