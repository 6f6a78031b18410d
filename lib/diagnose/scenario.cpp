#include "diagnose/scenario.hpp"

#include <fmt/core.h>

#include "diagnose/fault.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

using loader::kNoObject;
using loader::ObjectId;
using loader::Via;

std::string library_path_source(const Analysis& analysis, const std::string& folder) {
  if (has(analysis.folders, folder)) {
    return " (a folder given to check)";
  }
  if (analysis.options.library_path) {
    return " (--library-path)";
  }
  return analysis.subject.place == Subject::Place::image ? " (the image's Env)" : "";
}

const char* outcome_name(loader::Attempt::Outcome outcome) {
  switch (outcome) {
    case loader::Attempt::Outcome::chosen:
      return "chosen";
    case loader::Attempt::Outcome::skipped:
      return "skipped";
    case loader::Attempt::Outcome::fatal:
      return "fatal";
    default:
      return "absent";
  }
}

std::vector<std::string> other_copies(const Analysis& analysis, const std::string& name,
                                      const std::string& path) {
  std::vector<std::string> copies = analysis.catalog.copies_of(analysis.view(), fs::name_of(name));
  std::erase_if(copies, [&](const std::string& copy) {
    if (path.empty() || analysis.view().same_file(copy, path)) {
      return !path.empty();
    }
    // A library for another machine was never a rival.
    const elf::Object* chosen = analysis.store().find(analysis.view(), path);
    const elf::Object* other = analysis.store().find(analysis.view(), copy);
    return chosen != nullptr && other != nullptr && !chosen->header.same_machine(other->header);
  });
  return copies;
}

}  // namespace

Scenario graph_of(const Run& run, bool on_use) {
  const Run::Boundary end = run.use_begins && !on_use ? *run.use_begins
                                                      : Run::Boundary{run.process->objects().size(),
                                                                      run.process->searches().size()};
  Scenario scenario{.name = run.scenario_name(on_use)};
  for (ObjectId id = 0; id < end.objects; ++id) {
    const loader::LoadedObject& object = run.object(id);
    scenario.loaded.push_back({.name = object.name,
                               .path = run.path_of(id),
                               .via = std::string(to_string(object.via)),
                               .by = object.loaded_by < id ? scenario.loaded[object.loaded_by].path : "",
                               .rolled_back = object.rolled_back});
  }
  for (std::size_t i = 0; i < end.searches; ++i) {
    if (const loader::Search& search = run.process->searches()[i]; search.requester != kNoObject) {
      scenario.edges.push_back(
          {search.requester,
           search.result == kNoObject ? std::nullopt : std::optional<std::size_t>(search.result), search.name,
           search.cause == loader::Search::Cause::dlopen});
    }
  }
  return scenario;
}

Scenario scenario_of(const Analysis& analysis, const Run& run, bool on_use) {
  Scenario scenario = graph_of(run, on_use);
  for (LoadedFile& file : scenario.loaded) {
    file.owner = analysis.owners->label_of(file.path);
    // Modules of one name in two packages have nothing to do with each other.
    if (!contains(file.name, "/") || fs::name_of(file.name).starts_with("lib")) {
      file.shadowed = other_copies(analysis, file.name, file.path);
    }
  }
  return scenario;
}

std::vector<std::string> chain_of(const Run& run, const Scenario& graph, ObjectId object) {
  std::vector<std::string> chain;
  for (const std::size_t id : chain_to(graph, object)) {
    if (std::string path = run.path_of(static_cast<ObjectId>(id)); !path.empty()) {
      chain.push_back(std::move(path));
    }
  }
  return chain;
}

std::string describe_rule(const Analysis& analysis, const Run& run, const loader::Attempt& attempt) {
  const std::string folder(fs::parent_of(attempt.path));
  switch (attempt.via) {
    case Via::rpath:
      return fmt::format("{} has this folder built in (RPATH)", run.name_of(attempt.tag_owner));
    case Via::runpath:
      return fmt::format("{} has this folder built in (RUNPATH)", run.name_of(attempt.tag_owner));
    case Via::library_path:
      return folder.empty() ? "LD_LIBRARY_PATH has an empty entry, which means the working directory"
                            : "LD_LIBRARY_PATH lists " + folder + library_path_source(analysis, folder);
    case Via::cache:
      for (const loader::ConfiguredDirectory& entry : analysis.configured) {
        if (!folder.empty() && analysis.view().same_file(entry.directory, folder)) {
          return fmt::format("the system's library cache has it, as {} lists {}", entry.listed_in,
                             entry.directory);
        }
      }
      return folder.empty() ? "the system's library cache has no entry" : "the system's library cache has it";
    case Via::default_directory:
      return "this is one of the loader's own folders";
    case Via::assumed:
      return "it is assumed to be there at run time";
    default:
      return "it was named by its path";
  }
}

std::string why_chosen(const Analysis& analysis, const Run& run, ObjectId object) {
  const loader::LoadedObject& loaded = run.object(object);
  if (loaded.search == loader::kNoSearch || run.process->searches()[loaded.search].attempts.empty()) {
    return {};
  }
  const loader::Search& search = run.process->searches()[loaded.search];
  const loader::Attempt& attempt = search.attempts.back();
  if (search.cause == loader::Search::Cause::preload) {
    const bool by_variable = contains(analysis.world.preload, search.name);
    return by_variable ? "LD_PRELOAD names it" : "/etc/ld.so.preload names it";
  }
  const std::string asker = run.name_of(search.requester);
  if (attempt.via == Via::path) {
    return asker + " opened it by its path";
  }
  std::string sentence = fmt::format("{} asked for it, and {}", asker, describe_rule(analysis, run, attempt));
  const elf::Object* requester = run.object(search.requester).file;
  if (attempt.via == Via::rpath && !analysis.world.library_path.empty()) {
    sentence += ", which beats LD_LIBRARY_PATH";
  } else if (attempt.via == Via::library_path && requester != nullptr && requester->dynamic.runpath) {
    sentence += ", which beats its built-in folders (RUNPATH)";
  }
  return replace_all(sentence, ", and " + asker + " has", ", and has");
}

Lookup lookup_of(const Analysis& analysis, const Run& run, const Scenario& graph,
                 const loader::Search& search) {
  const bool on_use = run.use_begins &&
                      &search >= run.process->searches().data() + run.use_begins->searches &&
                      &search < run.process->searches().data() + run.process->searches().size();
  Lookup lookup{.scenario = run.scenario_name(on_use),
                .name = search.name,
                .chain = chain_of(run, graph, search.requester),
                .result = run.path_of(search.result)};
  if (const std::string chosen = chosen_path(search); lookup.result.empty() && !chosen.empty()) {
    lookup.result = analysis.view().tidy(chosen);
  }
  for (const loader::Attempt& attempt : search.attempts) {
    const bool is_file = !attempt.path.empty() && attempt.via != Via::assumed;
    lookup.candidates.push_back(
        {is_file ? analysis.view().tidy(attempt.path) : attempt.path, std::string(to_string(attempt.via)),
         outcome_name(attempt.outcome),
         attempt.reason.empty() ? describe_rule(analysis, run, attempt) : attempt.reason});
  }
  if (search.attempts.empty() && search.result != kNoObject) {
    const std::string earlier = why_chosen(analysis, run, search.result);
    lookup.candidates.push_back({lookup.result, std::string(to_string(run.object(search.result).via)),
                                 "chosen",
                                 "it was loaded already" + (earlier.empty() ? "" : ": " + earlier)});
  }
  for (const std::string& copy : other_copies(analysis, search.name, lookup.result)) {
    const auto is_copy = [&](const Candidate& tried) { return analysis.view().same_file(tried.path, copy); };
    if (std::none_of(lookup.candidates.begin(), lookup.candidates.end(), is_copy)) {
      lookup.candidates.push_back({copy, "", "lost",
                                   lookup.result.empty()     ? "its folder is not searched"
                                   : search.attempts.empty() ? "the loader did not search again"
                                                             : "the search ended before it"});
    }
  }
  return lookup;
}

std::vector<std::string> assumptions_of(const Analysis& analysis, const Run& run) {
  std::vector<std::string> assumptions = run.assumptions;
  if (!run.process) {
    return assumptions;
  }
  for (std::string& assumption : run.process->assumptions()) {
    assumptions.push_back(std::move(assumption));
  }
  for (const loader::LoadedObject& object : run.process->objects()) {
    if (object.via == Via::assumed && any_glob_matches(analysis.recipes.driver.libraries, object.name)) {
      assumptions.push_back(fmt::format(
          "{} is not on the target, and is assumed to come with the NVIDIA driver.{}", object.name,
          analysis.options.driver.empty() && object.name == analysis.recipes.driver.library
              ? " --driver checks its version."
              : ""));
    }
  }
  if (run.plan->role == Plan::Role::plug_in || run.plan->role == Plan::Role::system_library) {
    assumptions.emplace_back(
        "A library that is checked on its own is assumed to get its unversioned symbols, and a plug-in the "
        "libraries "
        "that lie elsewhere on the target, from the program that loads it.");
  }
  if (run.plan->kind == Plan::Kind::package && !analysis.options.all) {
    assumptions.emplace_back(
        "Libraries that a package opens from its own code are checked only where a recipe names them. --all "
        "checks "
        "each on its own.");
  }
  return assumptions;
}

}  // namespace elfcheck::diagnose
