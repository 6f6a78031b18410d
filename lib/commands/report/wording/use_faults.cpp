// Words for what is missing at a first use, other than libraries.
#include <fmt/format.h>

#include "fs/path.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

void word_first_use(const Facts& facts, const rules::FirstUseUnmet& unmet, Finding& finding) {
  std::vector<std::string> lacking;
  fixes::ChangePackages change{.manager = installed::Manager::apt};
  for (const rules::UnmetTool& tool : unmet.tools) {
    lacking.push_back(tool.what);
    finding.evidence.push_back(
        tool.found.empty() ? fmt::format("For {}, it looks for {}.", tool.what, join(tool.places, ", "))
                           : fmt::format("It needs {}, and finds {}.", tool.what, tool.found));
    if (finding.program_message.empty()) {
      finding.program_message = tool.message;
    }
    if (!tool.debian.empty()) {
      change.install.push_back(tool.debian);
    }
  }
  finding.when = unmet.use->when;
  finding.message =
      fmt::format("{} lacks {}. It strikes {}", unmet.use->name, join(lacking, ", and "), finding.when);
  if (unmet.user != nullptr && unmet.user->metadata_path != finding.object && unmet.use->used_by.size() > 1) {
    finding.evidence.push_back(fmt::format("{} is known to use it.", facts::Installed{unmet.user}.label()));
  }
  const bool has_command = change.install.size() == lacking.size() &&
                           installed::System(facts.view()).manager() == installed::Manager::apt;
  finding.fixes.push_back(
      {"Install " + join(lacking, ", and ") + ".", has_command ? command_for(facts, change) : ""});
}

}  // namespace

void word_use_fault(const Facts& facts, const Fault& fault, Finding& finding) {
  if (const auto* unmet = std::get_if<rules::FirstUseUnmet>(&fault.details)) {
    word_first_use(facts, *unmet, finding);
  } else if (const auto* gconv = std::get_if<rules::GconvMissing>(&fault.details)) {
    finding.message = fmt::format("{} calls iconv_open, and the C library's gconv modules are missing",
                                  fault.run->name_of(fault.object_id));
    finding.when = "when it converts from or to a character set other than ASCII, UTF-8, UCS-2 and UCS-4";
    if (!gconv->charset.empty()) {
      finding.evidence.push_back(fmt::format("It names {}, which needs such a module.", gconv->charset));
    }
    finding.fixes.push_back(
        {"Copy the gconv folder along with the C library, to where it lay on that system."});
  }
}

}  // namespace elfcheck::report
