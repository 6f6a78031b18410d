// One function for each form that a report can take.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "elfcheck/report.hpp"

namespace elfcheck::report {

std::string to_text(const Report& report, const Style& style);
std::string to_tree(const Report& report, const Style& style);
std::string to_dot(const Report& report);
std::string to_json(const Report& report, const Style& style);
std::string to_sarif(const Report& report);
std::string to_html(const Report& report);

const char* name_of(Severity severity);
/// "new", "unchanged" or "fixed"; empty if nothing was compared.
const char* name_of(Status status);
/// It is neither known from before nor gone.
inline bool counts(const Finding& finding) { return finding.status <= Status::added; }
/// One sentence, without its full stop.
std::string describe_change(const ChangedLibrary& change);
/// For each of the report's groups, the indexes of its findings.
std::vector<std::vector<std::size_t>> members_of_groups(const Report& report);

inline const char* verdict_of(const Fix& fix) {
  return fix.verified ? "verified" : fix.leaves.empty() ? "unverified" : "partial";
}

/// Lets a report for people show a long command once.
class CommandsShown {
 public:
  explicit CommandsShown(const Report& report) : heading(report.commands_heading) {}

  bool is_repeat(const std::string& command) {
    return command.size() > kShort && !shown_.insert(command).second;
  }

  const std::string& heading;

 private:
  /// About two lines, which are quicker to read again than to look for.
  static constexpr std::size_t kShort = 200;
  std::set<std::string> shown_;
};
/// Such as "1 error and 2 warnings in 14 scenarios".
std::string summary_of(const Report& report);
/// A sentence on how much could not be followed; empty if there is no gap.
std::string extent_of(const Report& report);
const char* name_of(Verdict verdict);
/// The message of each gap, once.
std::vector<std::string> gap_messages(const Report& report);
/// The assumptions that are no gap's.
std::vector<std::string> plain_assumptions(const Report& report);
/// The last component of the path, or "the program" for the neutral one.
std::string label_of(const LoadedFile& file);
/// The findings that name this scenario first or later.
std::vector<const Finding*> findings_in(const Report& report, const Scenario& scenario);

/// A line of a scenario's tree.
struct TreeRow {
  std::size_t depth = 0;
  /// The request that leads here; null for the program, and for an interpreter that nothing names.
  const Edge* edge = nullptr;
  /// Absent for a request that failed.
  std::optional<std::size_t> file;
  /// The file has a row of its own elsewhere.
  bool is_repeat = false;
  bool is_last = false;
};

/// Depth first, with each file under the request that loaded it.
std::vector<TreeRow> tree_rows(const Scenario& scenario, bool with_repeats);
/// Only those that lead to the files of errors and warnings.
std::vector<TreeRow> failing_rows(const Scenario& scenario, const std::vector<const Finding*>& findings);

/// Those of all scenarios, each once.
std::vector<DlopenCall> all_calls(const Report& report);
/// Such as "libfoo.so.1 may open libbar.so.2 => not there [code]".
std::string describe_call(const DlopenCall& call);
/// Whether it is only possible, and so is no edge of its scenario.
inline bool is_possible(const DlopenCall& call) { return call.origin == "code" || call.origin == "note"; }

}  // namespace elfcheck::report
