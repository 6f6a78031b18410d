#include "report/wording/findings.hpp"

#include <fmt/core.h>

#include <array>

#include "facts/places.hpp"
#include "report/wording/gaps.hpp"
#include "report/wording/runs.hpp"

namespace elfcheck::report {

Finding finding_of(const Facts& facts, const Fault& fault) {
  Finding finding{.code = std::string(row_of(fault.public_code()).name),
                  .severity = fault.severity(),
                  .scenario = fault.scenario,
                  .object = fault.object,
                  .library = fault.library,
                  .symbol = fault.symbols.empty() ? "" : fault.symbols[0].name,
                  .version = fault.version,
                  .provider = fault.provider,
                  .symbols = fault.symbols};
  if (word_gpu_fault(facts, fault, finding)) {
    return finding;
  }
  for (Wording* wording : {word_load_fault, word_link_fault, word_file_fault, word_package_fault,
                           word_cuda_fault, word_container_fault, word_binding_fault, word_use_fault}) {
    wording(facts, fault, finding);
  }
  if (fault.shown_as == Code::import_order) {
    const std::vector<std::string>& modules = fault.run->plan.modules;
    finding.message = fmt::format("If {} is imported before {}: {}", modules[0], modules[1], finding.message);
    finding.underlying_code = row_of(fault.code).name;
  }
  return finding;
}

InvolvedFile file_of(const causes::Involved& file) {
  // In the order of the parts.
  constexpr std::array kRoles{"needs it", "lacks it",     "has it",       "refused", "loaded",  "not loaded",
                              "removed",  "cannot start", "in the image", "empty",   "captures"};
  InvolvedFile worded{kRoles.at(static_cast<std::size_t>(file.part)), file.path, file.release, file.owner};
  worded.part = file.part;
  worded.package = file.package;
  if (const std::optional<LayerChange>& change = file.layer) {
    worded.layer =
        fmt::format("{} by layer {} ({}){}{}", change->removed ? "removed" : "added", change->layer,
                    change->digest.substr(0, 19), change->created_by.empty() ? "" : ": ", change->created_by);
  }
  return worded;
}

std::vector<Finding> findings_of(const Facts& facts, const causes::Causes& causes,
                                 const fixes::Fixes& fixes) {
  std::vector<Finding> findings;
  FixWriter writer(facts);
  const facts::Places places(facts);
  for (const causes::Cause& cause : causes) {
    const Fault& fault = cause.fault;
    Finding& finding = findings.emplace_back(finding_of(facts, fault));
    finding.place = places.of(fault.object.empty() ? fault.provider : fault.object);
    finding.also_in = cause.other_scenarios;
    finding.chain = cause.chain;
    for (const causes::Involved& file : cause.files) {
      std::string& reason = finding.files.emplace_back(file_of(file)).chosen_because;
      if (file.id != loader::kNoObject) {
        reason = why_chosen(facts, *fault.run, file.id);
      } else if (file.part == causes::Involved::Part::refused && fault.failed_search() != nullptr &&
                 !fault.failed_search()->attempts.empty()) {
        reason = describe_rule(facts, *fault.run, fault.failed_search()->attempts.back());
      }
    }
    const std::vector<std::string> from_packages = evidence_from_packages(cause);
    finding.evidence.insert(finding.evidence.begin(), from_packages.begin(), from_packages.end());
    for (const causes::Clue& clue : cause.clues) {
      finding.evidence.push_back(evidence_of(facts, fault, clue));
    }
    std::ranges::move(describe_doubts(fault.evidence), std::back_inserter(finding.evidence));
    if (findings.size() <= fixes.by_cause.size()) {
      writer.add_fixes(cause, fixes.by_cause[findings.size() - 1], fixes.remedies[findings.size() - 1],
                       fixes.supposed[findings.size() - 1], finding);
    }
  }
  return findings;
}

}  // namespace elfcheck::report
