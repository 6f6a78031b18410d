#include "explain/explain.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "archive/decompress.hpp"
#include "archive/failure_context.hpp"
#include "causes/causes.hpp"
#include "cuda/log_messages.hpp"
#include "elf/demangle.hpp"
#include "explain/matching.hpp"
#include "explain/suggested.hpp"
#include "explain/unreproduced.hpp"
#include "facts/symbols.hpp"
#include "fixes/shell.hpp"
#include "fs/memory.hpp"
#include "fs/path.hpp"
#include "logs/log_parser.hpp"

namespace elfcheck::commands {
namespace {

using fixes::shell_word;
using logs::LoggedError;

Finding finding_for(const LoggedError& error) {
  Finding finding{.code = std::string(row_of(*error.code).name),
                  .scenario = "the log",
                  .message = error.meaning,
                  .object = error.object,
                  .library = error.library,
                  .symbol = error.symbol,
                  .version = error.version};
  if (error.code == Code::no_version_information || error.code == Code::preload_ignored) {
    finding.severity = Severity::warning;
  }
  if (!error.symbol.empty() && error.code != Code::name_not_found) {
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
  if (const std::string name = error.library.empty()                ? error.symbol
                               : error.code == Code::name_not_found ? error.library + "." + error.symbol
                                                                    : std::string(fs::name_of(error.library));
      !name.empty() && !name.starts_with('-')) {
    finding.fixes.push_back(
        {.description = "See which copy is loaded, and why.", .command = "elfcheck why " + shell_word(name)});
  }
}

std::string unpacked(std::string_view log) {
  return archive::naming("the log", [&] {
    const auto packed = archive::file_stream(fs::memory_file(std::string(log)));
    archive::Cursor cursor(*packed);
    const archive::Limits limits;
    const auto stream = archive::decompressed(cursor, limits);
    std::string text;
    for (std::string_view chunk = stream->next(); !chunk.empty() && text.size() <= logs::LogText::kMaxSize;
         chunk = stream->next()) {
      text += chunk;
    }
    return text;
  });
}

/// One check of the target, with its causes.
struct Trial {
  Trial(const Facts& target, Setting given, const std::vector<LoggedError>& errors)
      : setting(std::move(given)),
        outcome([&] {
          Facts facts = facts::gather(setting.subject, setting.options, target.control, &target);
          for (const LoggedError& error : errors) {
            if (error.code == Code::library_not_found) {
              facts.logged_libraries.push_back(error.library);
            }
          }
          return run_scenarios(facts, simulate::plan_scenarios(facts));
        }()),
        causes(causes_of(outcome)) {}

  const causes::Cause* best_for(const LoggedError& error) const {
    const auto best =
        std::ranges::max_element(causes, {}, [&](const auto& cause) { return agreement(error, cause); });
    return best != causes.end() && agreement(error, *best) > 0 ? &*best : nullptr;
  }

  Setting setting;
  Outcome outcome;
  causes::Causes causes;
};

/// The log shows that the request is made, and so settles what a check has to leave open.
causes::Cause confirmed(causes::Cause cause, const Outcome& outcome) {
  rules::Fault& fault = cause.fault;
  if (fault.is_load_failure()) {
    fault.shown_as = fault.severity() == Severity::note ? std::nullopt : fault.shown_as;
    fault.evidence = {rules::Effect::stops};
  }
  for (const rules::Judged& each : outcome.runs) {
    const simulate::Run& run = *each.run;
    if (fault.symbols.empty() || !cause.clues.empty() || !run.plan.then_possible_calls ||
        run.plan.name != fault.scenario) {
      continue;
    }
    for (const loader::ObjectId id : run.live_objects()) {
      if (facts::defines(*run.object(id).file, fault.symbols[0])) {
        cause.clues.push_back({causes::Clue::Kind::out_of_scope, run.path_of(id)});
      }
    }
  }
  return cause;
}

bool is_at_start_up(const rules::Fault& fault) {
  return fault.load() != nullptr && contains(fault.load()->problem.message, "while loading shared libraries");
}

/// The loader's message for an absent library does not say who asked.
void name_other_askers(const LoggedError& error, const Trial& trial, const causes::Cause& shown,
                       std::vector<std::string>& remarks) {
  std::vector<std::string> askers;
  for (const causes::Cause& cause : trial.causes) {
    if (cause.fault.object != shown.fault.object && agreement(error, cause) == agreement(error, shown)) {
      add_once(askers, cause.fault.object);
    }
  }
  if (error.code != Code::library_not_found || !error.opened.empty()) {
    return;
  }
  if (!askers.empty()) {
    constexpr std::size_t kMaxNamed = 3;
    const std::string more =
        askers.size() > kMaxNamed ? fmt::format(" and {} more", askers.size() - kMaxNamed) : "";
    askers.resize(std::min(askers.size(), kMaxNamed));
    remarks.push_back(fmt::format("The log does not say who asked for {}. It may also have been {}{}.",
                                  error.library, join(askers, ", "), more));
  } else if (error.program.empty() && is_at_start_up(shown.fault)) {
    remarks.push_back(fmt::format(
        "The log does not say who asked for {}. It may also have been a plug-in that was not checked.",
        error.library));
  }
}

Report explain_on_target(const std::vector<LoggedError>& errors, const Facts& target) {
  constexpr std::size_t kMaxTrials = 5;
  std::list<Trial> trials;
  const Trial& usual = trials.emplace_back(target, Setting{target.subject, target.options}, errors);
  std::map<const Trial*, causes::Causes> found;
  std::vector<Finding> not_found;
  StringSet shown;
  std::vector<std::string> doubts;
  for (const LoggedError& error : errors) {
    const auto has_it = [&](const Trial& trial) { return trial.best_for(error) != nullptr; };
    for (Setting& suggested : has_it(usual) ? std::vector<Setting>() : suggested_by(error, usual.outcome)) {
      if (trials.size() < kMaxTrials && std::ranges::none_of(trials, has_it)) {
        trials.emplace_back(target, std::move(suggested), errors);
      }
    }
    const auto trial = std::ranges::find_if(trials, has_it);
    if (trial == trials.end()) {
      look_further(usual.outcome, error, not_found.emplace_back(finding_for(error)));
    } else if (const causes::Cause& cause = *trial->best_for(error); shown.insert(cause.key).second) {
      found[&*trial].push_back(confirmed(cause, trial->outcome));
      name_other_askers(error, *trial, cause, doubts);
    }
  }
  Report report;
  for (const Trial& trial : trials) {
    causes::Causes& causes = found[&trial];
    std::ranges::stable_sort(causes, std::greater<>(),
                             [](const causes::Cause& cause) { return cause.fault.severity(); });
    if (&trial == &usual) {
      report = report_of(trial.outcome, causes);
    } else if (!causes.empty()) {
      Report more = report_of(trial.outcome, causes);
      std::ranges::for_each(more.findings, [](Finding& finding) { finding.group.reset(); });
      std::ranges::move(more.findings, std::back_inserter(report.findings));
      std::ranges::move(more.scenarios, std::back_inserter(report.scenarios));
    }
  }
  report.findings.insert(report.findings.end(), not_found.begin(), not_found.end());
  std::ranges::stable_sort(report.findings, std::greater<>(), &Finding::severity);
  if (!shown.empty()) {
    report.remarks.emplace_back(not_found.empty() ? "The failure in the log was found on the target."
                                                  : "Some of the log's errors were found on the target.");
  } else if (!report.reaches(Severity::error)) {
    report.remarks.emplace_back("Nothing that fails on the target matches the log.");
  }
  std::ranges::move(doubts, std::back_inserter(report.remarks));
  if (const auto others = std::ranges::count_if(usual.causes, [&](const causes::Cause& cause) {
        return cause.fault.severity() == Severity::error && !shown.contains(cause.key);
      })) {
    report.remarks.push_back(
        fmt::format("The target has other errors ({}), which `elfcheck check` lists.", others));
  }
  return report;
}

}  // namespace

Report explain(std::string_view log, const Facts* target) {
  logs::ParsedLog parsed = parse_log(unpacked(log), cuda::log_messages());
  std::vector<LoggedError>& errors = parsed.errors;
  Report report{.command = "explain"};
  if (parsed.left_out != 0) {
    report.remarks.push_back(
        fmt::format("{} more errors in the middle of the log are left out.", parsed.left_out));
  }
  if (parsed.has_gap) {
    report.remarks.push_back(fmt::format("Of one kind of message, only the first and last {} were read.",
                                         logs::LogText::kMaxOccurrences / 2));
  }
  if (errors.empty()) {
    report.remarks.emplace_back(
        "The log has no known error of a loader, of an import or of CUDA, so nothing was analysed.");
    return report;
  }
  if (!std::ranges::all_of(errors, &LoggedError::is_symptom)) {
    if (std::erase_if(errors, [](const LoggedError& error) { return error.is_symptom; }) != 0) {
      report.remarks.emplace_back(
          "The framework's own exception in the log follows from what is shown here.");
    }
  }
  if (target != nullptr) {
    Report checked = explain_on_target(errors, *target);
    checked.command = report.command;
    checked.remarks.insert(checked.remarks.begin(), report.remarks.begin(), report.remarks.end());
    return checked;
  }
  for (const LoggedError& error : errors) {
    add_next_steps(error, report.findings.emplace_back(finding_for(error)));
  }
  return report;
}

}  // namespace elfcheck::commands
