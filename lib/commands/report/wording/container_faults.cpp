// Words for what stops a container.
#include <fmt/core.h>

#include "cuda/names.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

void advise(const Facts& facts, Finding& finding, std::string description, const fixes::Change& change) {
  finding.fixes.push_back({std::move(description), command_for(facts, change)});
}

void word_entry_point(const Facts& facts, const container::StartFailure& failure, Finding& finding) {
  const auto& [program, script, error, candidates, is_certain] = failure;
  const std::string cause = error ? describe(*error) : "not found on PATH";
  finding.message = script.empty() ? fmt::format("The entry point {} cannot be started: {}", program, cause)
                                   : fmt::format("The entry point {} needs {}, which cannot be started: {}",
                                                 script, program, cause);
  if (facts.subject.entry_may_start) {
    finding.evidence.emplace_back("What runs before it may still bring it.");
  }
  if (program.ends_with('\r')) {
    advise(facts, finding, "Give the script Unix line endings.", fixes::ConvertLineEndings{script});
  } else if (error == std::errc::permission_denied && facts.view().is_file(program)) {
    advise(facts, finding, "Make it executable.", fixes::Permit{fixes::Permit::Right::execute, program});
  } else {
    finding.fixes.push_back(
        {"Add the program to the image. If a volume brings it, use --ignore entry-point."});
  }
}

void word_stop(const Facts& facts, const shell::Stop& stop, Finding& finding) {
  using Kind = shell::Stop::Kind;
  const std::string start =
      fmt::format("{} ends before it starts its program: ",
                  stop.file.empty() ? "The image's command" : fmt::format("{}:{}", stop.file, stop.line));
  finding.source_file = stop.file;
  finding.source_line = stop.file.empty() ? 0 : static_cast<int>(stop.line);
  switch (stop.kind) {
    case Kind::refusal:
      finding.message = start + "it exits with a failure";
      finding.fixes.push_back({"See what the script asks for there, and give the container that."});
      break;
    case Kind::unset_variable:
      finding.message = fmt::format("{}`set -u` is on, and {} is not set", start, stop.name);
      finding.fixes.push_back(
          {fmt::format("Write ${{{}:-}} in the script, or set it in the image.", stop.name)});
      break;
    case Kind::missing_file:
    case Kind::missing_command:
      finding.message =
          fmt::format("{}{} is not {}", start, stop.name.empty() ? "a command" : stop.name,
                      stop.kind == Kind::missing_file ? "in the image" : "found, or cannot be run");
      finding.fixes.push_back({"Add it to the image. If a volume brings it, use --ignore entry-point."});
      break;
    case Kind::unsupported:
      finding.message = fmt::format("{}its shell does not take {}", start, stop.name);
      if (stop.name == shell::kWindowsLineEndings && !stop.file.empty()) {
        advise(facts, finding, "Give the script Unix line endings.", fixes::ConvertLineEndings{stop.file});
      } else {
        finding.fixes.push_back({"Run the script with bash, as by `#!/bin/bash`, or write it for POSIX sh."});
      }
      break;
    case Kind::failure:
      finding.message = fmt::format("{}`{}` fails", start, stop.name);
      finding.fixes.push_back({"Mend that line of the script."});
      break;
  }
  if (!stop.is_certain) {
    finding.evidence.emplace_back("A variable, a volume or a program that runs earlier may prevent it.");
  }
}

void word_unknown_user(const std::string& user, Finding& finding) {
  finding.message = fmt::format("The runtime cannot start the image as {}: that is not in its /etc/passwd{}",
                                user, contains(user, ":") ? " and /etc/group" : "");
  finding.when = "before the entry point starts";
  finding.fixes.push_back({"Add the account to the image, or give USER as a number."});
}

void word_requirement(const Facts& facts, const cuda::UnmetRequirement& unmet, Finding& finding) {
  finding.message = fmt::format("The GPU runtime may refuse to start the image on driver {}: {} asks for {}",
                                facts.options.driver, unmet.variable, unmet.first_alternative);
  finding.when = "before the entry point starts";
  if (!unmet.open_alternatives.empty()) {
    finding.evidence.push_back(
        "It starts only if one of these holds: " + join(unmet.open_alternatives, " or ") + ".");
  }
  finding.evidence.emplace_back(
      "NVIDIA's runtime checks this in its legacy mode. Through CDI, which is its default from release 1.18 "
      "and that of "
      "Podman, the container starts unchecked.");
  finding.fixes.push_back({"Upgrade the driver, or build on an image for an older CUDA."});
  advise(facts, finding, "Turn the check off, if the driver is of the same major CUDA version.",
         fixes::SetVariable{cuda::kDisableRequireVariable, "1"});
}

void word_compat_driver(const Facts& facts, const cuda::CompatDriver& compat, bool stops, Finding& finding) {
  const std::string& driver = facts.options.driver;
  const std::string subject = fmt::format("The image's forward-compatibility {} {}",
                                          library_stem(facts.recipes->driver.library), compat.release.text());
  if (!compat.branches.empty()) {
    finding.evidence.push_back("It supports the driver branches " + join(compat.branches, ", ") + ".");
  }
  if (stops) {
    finding.message =
        fmt::format("{} is used on top of driver {}, and does not serve a GeForce such as the {}", subject,
                    driver, std::ranges::find_if(facts.gpus, &cuda::Gpu::is_geforce)->product);
    finding.when = "at the first use of the GPU";
    finding.program_message = "forward compatibility was attempted on non supported HW";
    finding.fixes.push_back(
        {fmt::format("Upgrade the NVIDIA driver to {} or later, or build on an image for an older CUDA.",
                     compat.release[0])});
  } else if (compat.supports(Release(driver))) {
    finding.message =
        fmt::format("{} is used on top of driver {}, which works only on data-centre GPUs", subject, driver);
  } else if (compat.forced_by.empty()) {
    finding.message =
        fmt::format("{} does not support driver {}, so the runtime leaves it out", subject, driver);
  } else {
    std::vector<std::string> entries = facts::entries_of(facts.subject.variable(fixes::kLibraryPath));
    std::erase(entries, compat.forced_by);
    finding.message = fmt::format("{} is on LD_LIBRARY_PATH and hides driver {}, which it does not support",
                                  subject, driver);
    finding.when = "at the first use of the GPU";
    finding.program_message = "system has unsupported display driver / cuda driver combination";
    advise(facts, finding,
           "Take " + compat.forced_by + " off LD_LIBRARY_PATH, and leave the choice to the runtime.",
           fixes::SetVariable{fixes::kLibraryPath, join(entries, ":")});
  }
}

}  // namespace

void word_container_fault(const Facts& facts, const Fault& fault, Finding& finding) {
  switch (fault.code) {
    case Code::entry_point:
      if (const auto* stop = std::get_if<shell::Stop>(&fault.details)) {
        return word_stop(facts, *stop, finding);
      }
      if (const auto* user = std::get_if<rules::UnknownUser>(&fault.details)) {
        return word_unknown_user(user->name, finding);
      }
      return word_entry_point(facts, fault.as<container::StartFailure>(), finding);
    case Code::driver_requirement:
      return word_requirement(facts, fault.as<cuda::UnmetRequirement>(), finding);
    case Code::compat_driver:
      return word_compat_driver(facts, fault.as<cuda::CompatDriver>(),
                                fault.evidence.effect == rules::Effect::stops, finding);
    case Code::empty_driver_file: {
      const std::vector<std::string>& paths = fault.as<rules::EmptyDriverFiles>().paths;
      finding.message =
          fmt::format("{} is empty{}: a search that reaches it ends with \"file too short\"", paths[0],
                      paths.size() > 1 ? fmt::format(", as are {} more driver files", paths.size() - 1) : "");
      return advise(facts, finding, "Remove them, and build without the GPU runtime.",
                    fixes::RemoveMountPoints{paths});
    }
    case Code::own_driver:
      finding.message = fmt::format(
          "The image's own {}, of driver {}, {} over the one that is mounted, and works only on a machine "
          "with that very driver",
          fault.library, fault.version, facts.options.driver.empty() ? "may win" : "wins");
      finding.when = "at the first use of the GPU";
      finding.program_message = "system has unsupported display driver / cuda driver combination";
      finding.fixes.push_back(
          {"Take the driver's libraries out of the image, and leave them to the runtime."});
      break;
    case Code::driver_not_mounted: {
      const std::string given = facts.subject.variable(cuda::kCapabilitiesVariable);
      const std::string needed =
          cuda::lacking_capability(facts.subject.variables, facts.recipes->driver, fault.library);
      finding.message = fmt::format("{} needs {}, which the GPU runtime mounts only if {} includes {}",
                                    fault.run->name_of(fault.object_id), fault.library,
                                    cuda::kCapabilitiesVariable, needed);
      finding.fixes.push_back({fmt::format("Set {} to {},{}.", cuda::kCapabilitiesVariable,
                                           given.empty() ? "compute,utility" : given, needed)});
      break;
    }
    default:
      break;
  }
}

}  // namespace elfcheck::report
