// What stops a container before, or apart from, the loader: its entry point, and what it asks of the GPU
// runtime.
#include "diagnose/container_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "archive/entry_point.hpp"
#include "diagnose/causes.hpp"
#include "diagnose/fault.hpp"
#include "diagnose/shell.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

using stack::Release;
using Findings = std::vector<Finding>;

constexpr const char* kScenario = "container start";
constexpr const char* kCompatFolder = "/usr/local/cuda/compat";

std::string dockerfile_line(const std::string& command) {
  return run_command(Subject::Place::image, command);
}

void check_entry_point(const Analysis& analysis, Findings& findings) {
  const std::string started = analysis.subject.variable(archive::kStartedProgram);
  const auto failure =
      started.empty()
          ? std::nullopt
          : archive::follow_command(analysis.view(), {started}, analysis.subject.variable("PATH")).failure;
  if (!failure) {
    return;
  }
  const auto& [program, script, cause, candidates] = *failure;
  Finding& finding = findings.emplace_back(Finding{
      .code = "entry-point",
      .scenario = kScenario,
      .message = script.empty() ? fmt::format("The entry point {} cannot be started: {}", program, cause)
                                : fmt::format("The entry point {} needs {}, which cannot be started: {}",
                                              script, program, cause),
      .object = script.empty() ? program : script});
  if (!script.empty()) {
    finding.files.push_back(describe_file(analysis, "needs it", script));
  }
  for (const std::string& path : candidates) {
    if (InvolvedFile file = describe_file(analysis, "cannot start", path); !file.layer.empty()) {
      finding.files.push_back(std::move(file));
    }
  }
  if (program.ends_with('\r')) {
    finding.fixes.push_back(
        {"Give the script Unix line endings.", dockerfile_line("sed -i 's/\\r$//' " + shell_word(script))});
  } else if (cause == describe(std::errc::permission_denied) && analysis.view().is_file(program)) {
    finding.fixes.push_back({"Make it executable.", dockerfile_line("chmod +x " + shell_word(program))});
  } else {
    finding.fixes.push_back(
        {"Add the program to the image. If a volume brings it, use --ignore entry-point."});
  }
}

/// Ordered, so that AND is the least and OR the greatest.
enum class Truth { no, unknown, yes };

/// One comparison, such as "cuda>=12.1". Only the driver is known, so a GPU's brand or architecture is not.
Truth evaluate(std::string_view term, const Release& driver, const stack::DriverRules& rules) {
  const std::size_t key_end = std::min(term.find_first_of("<>=!"), term.size());
  const std::size_t value_start = std::min(term.find_first_not_of("<>=!", key_end), term.size());
  const std::string_view key = term.substr(0, key_end);
  const std::string_view relation = term.substr(key_end, value_start - key_end);
  const Release wanted(term.substr(value_start));
  if (!wanted || relation.empty() || (key != "cuda" && key != "driver")) {
    return Truth::unknown;
  }
  const Release actual = key == "driver" ? driver : rules.highest_cuda(driver);
  const bool is_beyond_table = key == "cuda" && wanted > actual && !rules.released_with.contains(wanted) &&
                               (!actual || driver[0] > rules.released_with.at(actual)[0]);
  const bool is_too_coarse = key == "driver" && wanted > driver && wanted.first(driver.size()) == driver;
  if (is_beyond_table || is_too_coarse) {
    return Truth::unknown;
  }
  const bool holds = relation == "!=" ? actual != wanted
                                      : contains(relation, actual < wanted   ? "<"
                                                           : actual > wanted ? ">"
                                                                             : "=");
  return holds ? Truth::yes : Truth::no;
}

// Spaces separate alternatives, and commas the terms of one.
void check_requirement(const Analysis& analysis, const std::string& name, const std::string& value,
                       Findings& findings) {
  const Release driver(analysis.options.driver);
  Truth verdict = Truth::no;
  std::vector<std::string> open_alternatives;
  for (const std::string_view alternative : split(value, " ")) {
    Truth all = alternative.empty() ? Truth::no : Truth::yes;
    for (const std::string_view term : split(alternative, ",")) {
      all = std::min(all, evaluate(term, driver, analysis.recipes.driver));
    }
    if (all == Truth::unknown) {
      open_alternatives.emplace_back(alternative);
    }
    verdict = std::max(verdict, all);
  }
  if (verdict == Truth::yes) {
    return;
  }
  const std::string_view first = std::string_view(value).substr(0, value.find(' '));
  Finding& finding = findings.emplace_back(Finding{
      .code = "driver-requirement",
      .severity = verdict == Truth::no ? Severity::error : Severity::warning,
      .scenario = kScenario,
      .message = fmt::format("The GPU runtime {} to start the image on driver {}: {} asks for {}",
                             verdict == Truth::no ? "refuses" : "may refuse", driver.text(), name, first),
      .when = "before the entry point starts",
      .object = name});
  if (!open_alternatives.empty()) {
    finding.evidence.push_back("It starts only if one of these holds: " + join(open_alternatives, " or ") +
                               ".");
  }
  finding.fixes.push_back({"Upgrade the driver, or build on an image for an older CUDA."});
  finding.fixes.push_back({"Turn the check off, if the driver is of the same major CUDA version.",
                           set_variable(Subject::Place::image, "NVIDIA_DISABLE_REQUIRE", "1")});
}

void check_requirements(const Analysis& analysis, Findings& findings) {
  const std::string disabled = to_lower(analysis.subject.variable("NVIDIA_DISABLE_REQUIRE"));
  if (analysis.options.driver.empty() || disabled == "1" || disabled == "true" || disabled == "t") {
    return;
  }
  for (const auto& [name, value] : analysis.subject.variables) {
    // The JETPACK variables share the prefix, and say what to mount.
    if (name.starts_with("NVIDIA_REQUIRE_") && !name.starts_with("NVIDIA_REQUIRE_JETPACK") &&
        !trim(value).empty()) {
      check_requirement(analysis, name, std::string(trim(value)), findings);
    }
  }
}

struct CompatDriver {
  std::string path;
  Release release;
  /// The drivers that it works on top of. Old ones do not say.
  std::vector<std::string> branches;
  /// The entry of LD_LIBRARY_PATH that puts it before the machine's driver, whatever the runtime decides.
  std::string forced_by;

  bool supports(const Release& driver) const {
    return release.first(driver.size()) >= driver &&
           (branches.empty() || has(branches, std::to_string(driver[0])));
  }
};

/// The note is JSON such as {"CUDA version":"13.2","driver":[535,570]}.
std::vector<std::string> branches_in(const elf::Object& library) {
  std::vector<std::string> branches;
  for (const elf::Note& note : library.notes) {
    const std::string_view text = note.description;
    const std::size_t list = text.find('[', text.find("\"driver\""));
    if (note.owner.starts_with("NVIDIA") && list != std::string_view::npos) {
      for (const std::string_view branch :
           split(text.substr(list + 1, text.find(']', list) - list - 1), ",")) {
        branches.emplace_back(trim(branch));
      }
    }
  }
  return branches;
}

std::optional<CompatDriver> compat_driver_at(const Analysis& analysis, const std::string& folder) {
  const std::string path = fs::join_path(folder, analysis.recipes.driver.library);
  const elf::Object* library = analysis.store().find(analysis.view(), path);
  const Release release = stack::release_in_file_name(fs::name_of(analysis.view().real_path(path)));
  // A stub is numbered 1.
  if (library == nullptr || release.size() < 2 || release[0] < 100) {
    return std::nullopt;
  }
  return CompatDriver{analysis.view().real_path(path), release, branches_in(*library)};
}

std::optional<CompatDriver> find_compat_driver(const Analysis& analysis) {
  for (const std::string& entry : entries_of(analysis.subject.variable("LD_LIBRARY_PATH"))) {
    if (auto compat = contains(entry, "compat") ? compat_driver_at(analysis, entry) : std::nullopt) {
      compat->forced_by = entry;
      return compat;
    }
  }
  return compat_driver_at(analysis, kCompatFolder);
}

void check_compat_driver(const Analysis& analysis, Findings& findings) {
  const Release driver(analysis.options.driver);
  const auto compat = driver ? find_compat_driver(analysis) : std::nullopt;
  if (!compat || compat->release.first(driver.size()) == driver ||
      (compat->release < driver && compat->forced_by.empty())) {
    return;
  }
  Finding& finding =
      findings.emplace_back(Finding{.code = "compat-driver",
                                    .severity = Severity::note,
                                    .scenario = kScenario,
                                    .object = compat->path,
                                    .files = {describe_file(analysis, "in the image", compat->path)}});
  const std::string subject = "The image's forward-compatibility libcuda " + compat->release.text();
  if (!compat->branches.empty()) {
    finding.evidence.push_back("It supports the driver branches " + join(compat->branches, ", ") + ".");
  }
  if (compat->supports(driver)) {
    finding.message = fmt::format("{} is used on top of driver {}, which works only on data-centre GPUs",
                                  subject, driver.text());
  } else if (compat->forced_by.empty()) {
    finding.message =
        fmt::format("{} does not support driver {}, so the runtime leaves it out", subject, driver.text());
  } else {
    std::vector<std::string> entries = entries_of(analysis.subject.variable("LD_LIBRARY_PATH"));
    std::erase(entries, compat->forced_by);
    finding.severity = Severity::warning;
    finding.message = fmt::format("{} is on LD_LIBRARY_PATH and hides driver {}, which it does not support",
                                  subject, driver.text());
    finding.when = "at the first use of the GPU";
    finding.program_message = "system has unsupported display driver / cuda driver combination";
    finding.fixes.push_back(
        {"Take " + compat->forced_by + " off LD_LIBRARY_PATH, and leave the choice to the runtime.",
         set_variable(Subject::Place::image, "LD_LIBRARY_PATH", join(entries, ":"))});
  }
}

// A build under the GPU runtime leaves the mount points of that machine's driver behind.
void check_empty_drivers(const Analysis& analysis, Findings& findings) {
  const fs::View& view = analysis.view();
  std::vector<std::string> empty;
  for (const auto& [name, paths] : analysis.catalog.by_name()) {
    if (!any_glob_matches(analysis.recipes.driver.libraries, name)) {
      continue;
    }
    for (const std::string& path : paths) {
      if (const auto node = view.resolve(path);
          node && node->status.type == FileType::regular && node->status.size == 0) {
        add_once(empty, node->real_path);
      }
    }
  }
  if (empty.empty()) {
    return;
  }
  std::string command = "rm";
  for (const std::string& path : empty) {
    command += " " + shell_word(path);
  }
  findings.push_back(
      {.code = "empty-driver-file",
       .severity = Severity::warning,
       .scenario = kScenario,
       .message = fmt::format(
           "{} is empty{}: a search that reaches it ends with \"file too short\"", empty[0],
           empty.size() > 1 ? fmt::format(", as are {} more driver files", empty.size() - 1) : ""),
       .object = empty[0],
       .files = {describe_file(analysis, "empty", empty[0])},
       .fixes = {{"Remove them, and build without the GPU runtime.", dockerfile_line(command)}}});
}

}  // namespace

stack::KnownRelease compat_driver_in_use(const Analysis& analysis) {
  const Release driver(analysis.options.driver);
  const auto compat =
      driver && analysis.subject.place == Subject::Place::image ? find_compat_driver(analysis) : std::nullopt;
  if (!compat || !compat->supports(driver) || compat->release.first(driver.size()) == driver) {
    return {};
  }
  return {compat->release, "the image's " + compat->path};
}

std::vector<Finding> container_findings(const Analysis& analysis) {
  Findings findings;
  if (analysis.subject.place == Subject::Place::image) {
    check_requirements(analysis, findings);
    check_entry_point(analysis, findings);
    check_compat_driver(analysis, findings);
    check_empty_drivers(analysis, findings);
  }
  return findings;
}

}  // namespace elfcheck::diagnose
