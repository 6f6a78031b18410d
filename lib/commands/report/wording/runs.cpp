#include "report/wording/runs.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "causes/scenario.hpp"
#include "fs/path.hpp"

namespace elfcheck::report {
namespace {

using loader::kNoObject;
using loader::ObjectId;
using loader::Via;

std::string library_path_source(const Facts& facts, const std::string& folder) {
  if (has(facts.contents->folders, folder)) {
    return " (a folder given to check)";
  }
  if (facts.options.library_path) {
    return " (--library-path)";
  }
  return facts.subject.place == Subject::Place::image ? " (the image's Env)" : "";
}

std::string built_in(Via tag) { return fmt::format("has this folder built in ({})", loader::to_string(tag)); }

}  // namespace

Candidate candidate(std::string path, std::optional<Rule> rule, Candidate::Result result,
                    std::string reason) {
  // In the order of the results.
  constexpr std::array kOutcomes{"chosen", "absent", "skipped", "fatal", "lost"};
  return {std::move(path),
          rule ? std::string(loader::to_string(*rule)) : "",
          kOutcomes.at(static_cast<std::size_t>(result)),
          std::move(reason),
          rule,
          result};
}

std::string describe_rule(const Facts& facts, const Run& run, const loader::Attempt& attempt) {
  const std::string folder(fs::parent_of(attempt.path));
  switch (attempt.via) {
    case Via::rpath:
    case Via::runpath:
      return run.name_of(attempt.tag_owner) + " " + built_in(attempt.via);
    case Via::library_path:
      return folder.empty() ? "LD_LIBRARY_PATH has an empty entry, which means the working directory"
                            : "LD_LIBRARY_PATH lists " + folder + library_path_source(facts, folder);
    case Via::cache:
      for (const loader::ConfiguredDirectory& entry : facts.configured) {
        if (!folder.empty() && facts.view().same_file(entry.directory, folder)) {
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

std::string why_chosen(const Facts& facts, const Run& run, ObjectId object) {
  const loader::LoadedObject& loaded = run.object(object);
  if (loaded.search == loader::kNoSearch || run.process->searches()[loaded.search].attempts.empty()) {
    return {};
  }
  const loader::Search& search = run.process->searches()[loaded.search];
  const loader::Attempt& attempt = search.attempts.back();
  if (search.cause == loader::Search::Cause::preload) {
    const bool by_variable = contains(facts.preload, search.name);
    return by_variable ? "LD_PRELOAD names it" : "/etc/ld.so.preload names it";
  }
  const std::string asker = run.name_of(search.requester);
  if (attempt.via == Via::path) {
    return asker + " opened it by its path";
  }
  const bool has_own_tag =
      (attempt.via == Via::rpath || attempt.via == Via::runpath) && run.name_of(attempt.tag_owner) == asker;
  std::string sentence =
      fmt::format("{} asked for it, and {}", asker,
                  has_own_tag ? built_in(attempt.via) : describe_rule(facts, run, attempt));
  const elf::Object* requester = run.object(search.requester).file;
  if (attempt.via == Via::rpath && !facts.library_path.empty()) {
    sentence += ", which beats LD_LIBRARY_PATH";
  } else if (attempt.via == Via::library_path && requester != nullptr && requester->dynamic.runpath) {
    sentence += ", which beats its built-in folders (RUNPATH)";
  }
  return sentence;
}

Lookup lookup_of(const Facts& facts, const Run& run, const loader::Search& search) {
  const bool on_use = run.use_begins &&
                      &search >= run.process->searches().data() + run.use_begins->searches &&
                      &search < run.process->searches().data() + run.process->searches().size();
  Lookup lookup{.scenario = run.scenario_name(on_use),
                .name = search.name,
                .chain = causes::chain_of(run, search.requester),
                .result = run.path_of(search.result)};
  if (const std::string chosen = simulate::chosen_path(search); lookup.result.empty() && !chosen.empty()) {
    lookup.result = facts.view().tidy(chosen);
  }
  for (const loader::Attempt& attempt : search.attempts) {
    const bool is_file = !attempt.path.empty() && attempt.via != Via::assumed;
    lookup.candidates.push_back(
        candidate(is_file ? facts.view().tidy(attempt.path) : attempt.path, attempt.via, attempt.outcome,
                  attempt.reason.empty() ? describe_rule(facts, run, attempt) : attempt.reason));
  }
  if (search.attempts.empty() && search.result != kNoObject) {
    const std::string earlier = why_chosen(facts, run, search.result);
    lookup.candidates.push_back(candidate(lookup.result, run.object(search.result).via,
                                          Candidate::Result::chosen,
                                          "it was loaded already" + (earlier.empty() ? "" : ": " + earlier)));
  }
  for (const std::string& copy : causes::other_copies(facts, search.name, lookup.result)) {
    const auto is_copy = [&](const Candidate& tried) { return facts.view().same_file(tried.path, copy); };
    if (std::none_of(lookup.candidates.begin(), lookup.candidates.end(), is_copy)) {
      lookup.candidates.push_back(candidate(copy, std::nullopt, Candidate::Result::lost,
                                            lookup.result.empty()     ? "its folder is not searched"
                                            : search.attempts.empty() ? "the loader did not search again"
                                                                      : "the search ended before it"));
    }
  }
  return lookup;
}

std::vector<std::string> assumptions_of(const Facts& facts, const Run& run) {
  std::vector<std::string> assumptions = run.assumptions;
  if (!run.process || (run.plan.then_possible_calls && run.events.empty())) {
    return assumptions;
  }
  for (std::string& assumption : run.process->assumptions()) {
    assumptions.push_back(std::move(assumption));
  }
  for (const loader::LoadedObject& object : run.process->objects()) {
    if (object.via == Via::assumed && any_glob_matches(facts.recipes->driver.libraries, object.name)) {
      assumptions.push_back(fmt::format(
          "{} is not on the target, and is assumed to come with the NVIDIA driver.{}", object.name,
          facts.options.driver.empty() && object.name == facts.recipes->driver.library
              ? " --driver checks its version."
              : ""));
    }
  }
  if (run.plan.kind == simulate::Plan::Kind::package && !facts.options.all) {
    assumptions.emplace_back(
        "Libraries that a package opens after its import were checked only where a recipe or its machine "
        "code "
        "names them. --all checks every library.");
  }
  if (run.plan.kind == simulate::Plan::Kind::requested_imports) {
    assumptions.emplace_back(
        "Only what these imports load was checked. Without --import, every module is loaded.");
  }
  return assumptions;
}

}  // namespace elfcheck::report
