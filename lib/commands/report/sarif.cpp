// SARIF 2.1.0, with all that GitHub's code scanning requires of it.
#include <fmt/format.h>

#include <algorithm>

#include "archive/digest.hpp"
#include "elfcheck/elfcheck.hpp"
#include "finding_codes/table.hpp"
#include "report/formats.hpp"
#include "report/identity.hpp"
#include "report/json_parts.hpp"
#include "support/text.hpp"

namespace elfcheck::report {
namespace {

// GitHub refuses a run with more.
constexpr std::size_t kMaxResults = 25'000;

Json sarif_location(const std::string& path) {
  // Paths are the target's, so they are given relative to its root and not as files of this machine.
  std::string uri;
  for (const char c : trim(path, "/")) {
    const bool is_plain = is_identifier_character(c) || c == '/' || c == '.' || c == '-';
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  Json location;
  location["physicalLocation"]["artifactLocation"] =
      object_of({{"uri", uri.empty() ? std::string_view(".") : uri}, {"uriBaseId", "TARGET_ROOT"}});
  // A binary has no lines, and GitHub takes no result without a region.
  location["physicalLocation"]["region"] = {
      {"startLine", 1}, {"startColumn", 1}, {"endLine", 1}, {"endColumn", 1}};
  return location;
}

/// A message is plain text, except that brackets make links and braces are placeholders.
Json sarif_message(std::string text) {
  for (const auto& [from, to] : {std::pair("\\", "\\\\"), std::pair("[", "\\["), std::pair("]", "\\]"),
                                 std::pair("{", "{{"), std::pair("}", "}}")}) {
    text = replace_all(text, from, to);
  }
  return object_of({{"text", text}});
}

Json sarif_result(const Finding& finding, const Report& report) {
  const std::string& heading = report.commands_heading;
  std::string text = finding.message + (finding.loader_message.empty() ? "" : "\n" + finding.loader_message);
  for (const Fix& fix : finding.fixes) {
    text += fmt::format("\nFix ({}): {} {}{}{}", verdict_of(fix), fix.description,
                        fix.leaves.empty() ? "" : fix.leaves + ". ",
                        fix.command.empty() || heading.empty() ? "" : heading + " ", fix.command);
  }
  Json result = object_of({{"ruleId", finding.code}, {"level", name_of(finding.severity)}});
  result["message"] = sarif_message(text);
  result["locations"].push_back(sarif_location(!finding.object.empty()     ? finding.object
                                               : !finding.provider.empty() ? finding.provider
                                               : report.targets.empty()    ? ""
                                                                           : report.targets.back()));
  if (finding.status != Status::uncompared) {
    result["baselineState"] = name_of(finding.status);
  }
  for (const InvolvedFile& file : finding.files) {
    Json location = sarif_location(file.path);
    location["id"] = result["relatedLocations"].size();
    location["message"] = sarif_message(file.role);
    result["relatedLocations"].push_back(std::move(location));
  }
  result["properties"] = finding_json(finding);
  return result;
}

/// It outlasts a moved target and a new version in a path. Findings that would share one are numbered.
std::string fingerprint_of(const Finding& finding, StringMap<int>& counts) {
  archive::Hasher hasher;
  hasher.add(kind_of(finding) + without_versions(finding.place));
  const std::string hash = hasher.finish().substr(sizeof "sha256", 16);
  return fmt::format("{}:{}", hash, ++counts[hash]);
}

}  // namespace

std::string to_sarif(const Report& report) {
  std::vector<std::string> codes;
  for (const Finding& finding : report.findings) {
    add_once(codes, finding.code);
  }
  Json run;
  run["tool"]["driver"] = object_of({{"name", "elfcheck"}, {"version", version()}});
  run["tool"]["driver"]["rules"] = list_of(codes, [](const std::string& code) {
    Json rule = object_of({{"id", code}});
    const std::string meaning = code_named(code) ? std::string(row_of(*code_named(code)).meaning) : code;
    rule["shortDescription"] = sarif_message(meaning);
    rule["fullDescription"] = sarif_message(meaning + ".");
    rule["help"] = sarif_message(
        fmt::format("{}. Each result lists its fixes, and --ignore {} leaves them out.", meaning, code));
    return rule;
  });
  run["originalUriBaseIds"]["TARGET_ROOT"]["description"] =
      sarif_message("The root of the target that was checked.");
  Json& results = run["results"] = Json::array();
  StringMap<int> counts;
  for (const Finding& finding : report.findings) {
    // Code scanning closes an alert when its result is no longer there.
    if (finding.status != Status::fixed && results.size() < kMaxResults) {
      results.push_back(sarif_result(finding, report));
      results.back()["partialFingerprints"]["primaryLocationLineHash"] = fingerprint_of(finding, counts);
    }
  }
  run["properties"]["verdict"] = name_of(report.verdict());
  run["properties"]["assumptions"] = report.assumptions;
  run["properties"]["gaps"] = list_of(report.gaps, gap_json);
  Json document = object_of(
      {{"$schema",
        "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"},
       {"version", "2.1.0"}});
  document["runs"].push_back(std::move(run));
  return dump(document);
}

}  // namespace elfcheck::report
