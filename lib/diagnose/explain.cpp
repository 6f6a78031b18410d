// Says what a logged error means, and looks for the same failure on a target.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/causes.hpp"
#include "diagnose/commands.hpp"
#include "diagnose/log_parser.hpp"
#include "diagnose/outcome.hpp"
#include "diagnose/shell.hpp"
#include "diagnose/symbols.hpp"
#include "elf/demangle.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

/// Pasting loses characters and cuts long names short, but seldom adds any.
bool is_damaged_copy(std::string_view logged, std::string_view real) {
  constexpr std::size_t kLeastPrefix = 24;
  constexpr std::size_t kLeastLength = 12;
  if (logged.size() > real.size() || logged.size() < kLeastLength) {
    return logged == real;
  }
  std::size_t matched = 0;
  for (std::size_t i = 0; i < real.size() && matched < logged.size(); ++i) {
    matched += real[i] == logged[matched] ? 1 : 0;
  }
  return (logged.size() >= kLeastPrefix && real.starts_with(logged)) ||
         (matched == logged.size() && real.size() - logged.size() <= 2 + real.size() / 8);
}

bool is_same_failure(const LoggedError& error, const Fault& fault) {
  const Finding& finding = fault.finding;
  if (!error.symbol.empty()) {
    return std::ranges::any_of(finding.symbols, [&](const MissingSymbol& symbol) {
      return is_damaged_copy(error.symbol, symbol.name);
    });
  }
  if (error.code == "version-not-found") {
    return fault.is_load_failure && finding.symbols.empty() &&
           (finding.version == error.version ||
            std::ranges::any_of(finding.evidence, [&](const std::string& line) {
              return line.starts_with("It also lacks") && contains(line, error.version);
            }));
  }
  const std::string name(fs::name_of(error.library));
  if (error.code == "library-not-found" && !name.empty()) {
    // A framework words any failure to load a library as its absence.
    return fault.is_load_failure &&
           (fs::name_of(finding.library).starts_with(name) || contains(finding.program_message, name) ||
            std::ranges::any_of(finding.evidence,
                                [&](const std::string& line) { return contains(line, " " + name); }));
  }
  return finding.code == error.code &&
         (name.empty() || error.code == "release-mismatch" || contains(finding.loader_message, name));
}

Finding finding_for(const LoggedError& error) {
  Finding finding{.code = error.code,
                  .scenario = "the log",
                  .message = error.meaning,
                  .object = error.object,
                  .library = error.library,
                  .symbol = error.symbol,
                  .version = error.version};
  if (error.code == "no-version-information" || error.code == "preload-ignored") {
    finding.severity = Severity::warning;
  }
  if (!error.symbol.empty()) {
    finding.symbols.push_back({error.symbol, elf::demangle(error.symbol), error.version});
    if (!error.object.empty()) {
      finding.evidence.push_back(
          fmt::format("The message names the victim, {}. The file at fault is the library that it was bound "
                      "to, which may have "
                      "been loaded earlier from another folder.",
                      error.object));
    }
  }
  if (error.count > 1) {
    finding.evidence.push_back(fmt::format("The log has it {} times.", error.count));
  }
  return finding;
}

void add_next_steps(const LoggedError& error, Finding& finding) {
  finding.fixes.push_back({.description =
                               "Check the environment that printed it, with the same variables set. That "
                               "names the file at fault and tries fixes.",
                           .command = "elfcheck"});
  if (const std::string name = error.library.empty() ? error.symbol : std::string(fs::name_of(error.library));
      !name.empty() && !name.starts_with('-')) {
    finding.fixes.push_back(
        {.description = "See which copy is loaded, and why.", .command = "elfcheck why " + shell_word(name)});
  }
}

/// Whether opening the provider and then the user fails on the symbol, with both folders on the path.
bool reproduces(const Analysis& analysis, const std::string& library_path, const std::string& provider,
                const std::string& user, const std::string& symbol) {
  loader::Settings settings = analysis.settings_for(analysis.world);
  settings.library_path = library_path;
  loader::Process process = loader::Process::exec_neutral(
      *analysis.world.system, analysis.store().find(analysis.view(), user), settings);
  return process.dlopen({.name = provider, .lazy = true}).succeeded &&
         std::ranges::count(process.dlopen({.name = user}).problems, symbol, &loader::Problem::symbol) != 0;
}

bool describe_order(const Analysis& analysis, const std::string& user, const Import& import,
                    Finding& finding) {
  for (const elf::Dependency& needed : analysis.store().find(analysis.view(), user)->dynamic.dependencies) {
    if (!import.library.empty() && import.library != needed.name) {
      continue;
    }
    const std::vector<std::string> copies =
        usable_copies(analysis, {.finding = {.object = user}}, needed.name);
    const auto has_it = [&](const std::string& path) {
      return defines(*analysis.store().find(analysis.view(), path), import.symbol);
    };
    const auto lacking = std::ranges::find_if_not(copies, has_it);
    if (lacking == copies.end() || (import.library.empty() && std::ranges::none_of(copies, has_it))) {
      continue;
    }
    std::vector<std::string> folders = entries_of(analysis.world.library_path);
    add_once(folders, std::string(fs::parent_of(user)));
    add_once(folders, std::string(fs::parent_of(*lacking)));
    const std::string library_path = join(folders, ":");
    finding.files = {describe_file(analysis, "needs it", user),
                     describe_file(analysis, "lacks it", *lacking)};
    finding.provider = *lacking;
    finding.evidence.push_back(
        fmt::format("It happens in a process that loads {} before {}.", *lacking, user));
    if (reproduces(analysis, library_path, *lacking, user, import.symbol.name)) {
      finding.evidence.push_back(
          fmt::format("These options reproduce it: --library-path {} --dlopen {} --dlopen {}",
                      shell_word(library_path), shell_word(*lacking + ",lazy"), shell_word(user)));
    }
    return true;
  }
  return false;
}

/// Looks among all copies on the target for a pair that would fail so.
bool find_order(const Analysis& analysis, const LoggedError& error, Finding& finding) {
  std::vector<std::string> users = analysis.catalog.copies_of(analysis.view(), fs::name_of(error.object));
  if (!error.object.empty() && analysis.view().is_file(error.object)) {
    users.insert(users.begin(), analysis.view().tidy(error.object));
  }
  for (const std::string& user : users) {
    const elf::Object* object = analysis.store().find(analysis.view(), user);
    for (const Import& import : object != nullptr ? imports_of(*object) : std::vector<Import>()) {
      const bool matches = error.symbol.empty()
                               ? !error.version.empty() && import.symbol.version == error.version
                               : is_damaged_copy(error.symbol, import.symbol.name);
      if (matches && describe_order(analysis, user, import, finding)) {
        return true;
      }
    }
  }
  return false;
}

void explain_on_target(const std::vector<LoggedError>& errors, Analysis& analysis, Report& report) {
  const Outcome outcome(analysis);
  Faults all = explained_faults(analysis, outcome);
  Faults found;
  std::vector<Finding> not_found;
  for (const LoggedError& error : errors) {
    const auto matches = [&](const Fault& fault) { return is_same_failure(error, fault); };
    if (std::ranges::any_of(found, matches)) {
      continue;
    }
    if (const auto fault = std::ranges::find_if(all, matches); fault != all.end()) {
      found.push_back(std::move(*fault));
      all.erase(fault);
      continue;
    }
    Finding& finding = not_found.emplace_back(finding_for(error));
    finding.severity = Severity::warning;
    finding.evidence.emplace_back("The target cannot reproduce it as it stands: no scenario fails this way.");
    if (!find_order(analysis, error, finding)) {
      finding.evidence.emplace_back(
          "No load order of the target's files gives it either. It may come from another environment, or "
          "from other "
          "variables: try --library-path.");
    }
  }
  const Report checked = report_of(analysis, outcome);
  report.assumptions = checked.assumptions;
  report.scenarios = checked.scenarios;
  std::ranges::stable_sort(found, std::greater<>(),
                           [](const Fault& fault) { return fault.finding.severity; });
  if (analysis.options.find_fixes) {
    add_fixes(analysis, outcome, found);
  }
  for (Fault& fault : found) {
    report.findings.push_back(std::move(fault.finding));
  }
  report.findings.insert(report.findings.end(), not_found.begin(), not_found.end());
  if (!found.empty()) {
    report.remarks.emplace_back("The failure in the log was found on the target.");
  }
  if (const auto others = std::ranges::count_if(
          all, [](const Fault& fault) { return fault.finding.severity == Severity::error; })) {
    report.remarks.push_back(
        fmt::format("The target has other errors ({}), which `elfcheck check` lists.", others));
  }
}

}  // namespace

Report explain(std::string_view log, const Subject* subject, const Options& options, const Control& control) {
  std::vector<LoggedError> errors = parse_log(log);
  Report report{.command = "explain"};
  if (errors.empty()) {
    report.remarks.emplace_back(
        "The log has no known error of a loader or of CUDA, so nothing was analysed.");
    return report;
  }
  if (!std::ranges::all_of(errors, &LoggedError::is_symptom)) {
    if (std::erase_if(errors, [](const LoggedError& error) { return error.is_symptom; }) != 0) {
      report.remarks.emplace_back(
          "The framework's own exception in the log follows from what is shown here.");
    }
  }
  if (subject != nullptr) {
    Analysis analysis(*subject, options, control);
    explain_on_target(errors, analysis, report);
    return report;
  }
  for (const LoggedError& error : errors) {
    add_next_steps(error, report.findings.emplace_back(finding_for(error)));
  }
  return report;
}

}  // namespace elfcheck::diagnose
