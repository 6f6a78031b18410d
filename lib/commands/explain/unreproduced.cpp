#include "explain/unreproduced.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "explain/matching.hpp"
#include "facts/symbols.hpp"
#include "fixes/shell.hpp"
#include "fs/path.hpp"
#include "report/wording/findings.hpp"
#include "report/wording/runs.hpp"
#include "simulate/simulation.hpp"

namespace elfcheck::commands {
namespace {

using causes::Involved;
using facts::Import;
using fixes::shell_word;
using logs::LoggedError;

/// Whether opening the provider and then the user fails on the symbol, with both folders on the path.
bool reproduces(const Facts& facts, const std::string& library_path, const std::string& provider,
                const std::string& user, const std::string& symbol) {
  loader::Settings settings = facts.settings();
  settings.library_path = library_path;
  loader::Process process =
      loader::Process::exec_neutral(*facts.system, facts.store().find(facts.view(), user), settings);
  return process.dlopen({.name = provider, .lazy = true}).succeeded &&
         std::ranges::count(process.dlopen({.name = user}).problems, symbol, &loader::Problem::symbol) != 0;
}

bool describe_order(const Facts& facts, const std::string& user, const Import& import, Finding& finding) {
  for (const elf::Dependency& needed : facts.store().find(facts.view(), user)->dynamic.dependencies) {
    if (!import.library.empty() && import.library != needed.name) {
      continue;
    }
    const std::vector<std::string> copies = causes::usable_copies(facts, user, needed.name);
    const auto has_it = [&](const std::string& path) {
      return facts::defines(*facts.store().find(facts.view(), path), import.symbol);
    };
    const auto lacking = std::ranges::find_if_not(copies, has_it);
    if (lacking == copies.end() || (import.library.empty() && std::ranges::none_of(copies, has_it))) {
      continue;
    }
    std::vector<std::string> folders = facts::entries_of(facts.library_path);
    add_once(folders, std::string(fs::parent_of(user)));
    add_once(folders, std::string(fs::parent_of(*lacking)));
    const std::string library_path = join(folders, ":");
    finding.files = {report::file_of(causes::describe_file(facts, Involved::Part::needs, user)),
                     report::file_of(causes::describe_file(facts, Involved::Part::lacks, *lacking))};
    finding.provider = *lacking;
    finding.evidence.push_back(
        fmt::format("It happens in a process that loads {} before {}.", *lacking, user));
    if (reproduces(facts, library_path, *lacking, user, import.symbol.name)) {
      finding.evidence.push_back(
          fmt::format("These options reproduce it: --library-path {} --dlopen {} --dlopen {}",
                      shell_word(library_path), shell_word(*lacking + ",lazy"), shell_word(user)));
    }
    return true;
  }
  return false;
}

/// Looks among all copies on the target for a pair that would fail so.
bool find_order(const Facts& known, const LoggedError& error, Finding& finding) {
  // The log's file may lie in a folder that nothing on the target leads to.
  const std::string logged = on_target(known, error.object);
  const Facts facts =
      logged.empty() ? known : facts::with_folders(known, {std::string(fs::parent_of(logged))});
  std::vector<std::string> users = facts.catalog->copies_of(facts.view(), fs::name_of(error.object));
  std::erase_if(users, [&](const std::string& path) { return !is_same_file(error.object, path); });
  std::ranges::stable_partition(users, [&](const std::string& path) { return path == error.object; });
  for (const std::string& user : users) {
    const elf::Object* object = facts.store().find(facts.view(), user);
    for (const Import& import : object != nullptr ? facts::imports_of(*object) : std::vector<Import>()) {
      const bool matches = error.symbol.empty()
                               ? !error.version.empty() && import.symbol.version == error.version
                               : is_damaged_copy(error.symbol, import.symbol.name);
      if (matches && describe_order(facts, user, import, finding)) {
        return true;
      }
    }
  }
  return false;
}

/// For a program that loads and then refuses a library's release.
bool name_the_winner(const Outcome& outcome, const LoggedError& error, Finding& finding) {
  const Facts& facts = outcome.facts;
  const std::string glob = error.library + "*";
  const auto found = std::ranges::find_if(outcome.runs, [&](const rules::Judged& each) {
    return each.run->process && each.run->find_loaded(glob) != loader::kNoObject;
  });
  if (found == outcome.runs.end()) {
    return false;
  }
  const simulate::Run& run = *found->run;
  const loader::ObjectId id = run.find_loaded(glob);
  finding.scenario = run.plan.name;
  finding.provider = run.path_of(id);
  finding.files = {report::file_of(causes::describe_file(facts, Involved::Part::loaded, finding.provider))};
  finding.files[0].chosen_because = report::why_chosen(facts, run, id);

  const fixes::SetVariable unset{fixes::kLibraryPath};
  const simulate::Run without = simulate::Simulation(fixes::changed(facts, unset)).run(run.plan);
  const std::string own = without.process ? without.path_of(without.find_loaded(glob)) : "";
  if (!own.empty() && !facts.view().same_file(own, finding.provider)) {
    finding.severity = Severity::error;
    finding.files.push_back(report::file_of(causes::describe_file(facts, Involved::Part::not_loaded, own)));
    finding.fixes.push_back(
        {"Run it without LD_LIBRARY_PATH, so that it loads " + own + ".", command_for(facts, unset)});
  }
  return true;
}

/// ctypes, Node and Lua give the loader's words alone, and those name no asker.
bool note_absence(const Facts& facts, const LoggedError& error, Finding& finding) {
  const bool is_absent = error.code == Code::library_not_found && !error.library.empty() &&
                         !contains(error.library, "/") &&
                         facts.catalog->copies_of(facts.view(), error.library).empty();
  if (is_absent) {
    finding.evidence.push_back(
        fmt::format("No folder that was checked has {} either. If the program opens a library that needs it, "
                    "name that with --dlopen.",
                    error.library));
  }
  return is_absent;
}

}  // namespace

void look_further(const Outcome& outcome, const LoggedError& error, Finding& finding) {
  finding.severity = Severity::warning;
  if (error.code == Code::release_mismatch && !error.library.empty() &&
      name_the_winner(outcome, error, finding)) {
    return;
  }
  finding.evidence.emplace_back("The target cannot reproduce it as it stands: no scenario fails this way.");
  const bool is_pythons = error.code == Code::name_not_found || error.code == Code::module_not_found ||
                          error.code == Code::parameter_not_found || error.code == Code::version_refused ||
                          error.code == Code::numpy_mismatch;
  if (is_pythons) {
    finding.evidence.emplace_back(
        "It may come from another environment, or from code that runs after the import.");
  } else if (!note_absence(outcome.facts, error, finding) && !find_order(outcome.facts, error, finding)) {
    finding.evidence.emplace_back(
        "No load order of the target's files gives it either. It may come from another environment, or "
        "from other variables: try --library-path.");
  }
}

}  // namespace elfcheck::commands
