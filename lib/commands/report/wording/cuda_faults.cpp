// Words for releases that do not belong together, and for the driver.
#include <fmt/core.h>

#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

std::string with_releases(const std::string& message, const Release& built, const Release& loaded) {
  std::string text = message;
  for (const auto& [name, release] :
       {std::pair("{built", built.first(3)), std::pair("{loaded", loaded.first(3))}) {
    text = replace_all(text, std::string(name) + "}", release.text());
    text = replace_all(text, std::string(name) + ",}", replace_all(release.text(), ".", ", "));
  }
  return text;
}

void word_driver_age(const Facts& facts, const Fault& fault, Finding& finding) {
  const auto& [driver, needed, is_static] = fault.as<rules::DriverTooOld>();
  finding.when = "at the first use of the GPU";
  finding.evidence.push_back(fmt::format("The driver's version is from {}.", driver.source));
  if (fault.code == Code::driver_older_than_toolkit) {
    finding.message =
        fmt::format("Driver {} runs CUDA {}, but PTX compiled at run time and newer features need {}",
                    driver.release.text(), fault.version, needed.text());
    return;
  }
  const Release highest = facts.recipes->driver.highest_cuda(driver.release);
  finding.message = fmt::format("CUDA {} needs driver {} or later, and the driver is {}", fault.version,
                                needed.text(), driver.release.text());
  if (is_static) {
    finding.evidence.push_back(fmt::format("{} has the runtime of CUDA {} linked in.",
                                           fault.run->name_of(fault.object_id), fault.version));
  }
  finding.program_message = "CUDA driver version is insufficient for CUDA runtime version";
  finding.fixes.push_back({fmt::format("Upgrade the NVIDIA driver to {} or later{}.", needed.text(),
                                       highest ? ", or install a build for CUDA " + highest.text() : "")});
}

}  // namespace

void word_cuda_fault(const Facts& facts, const Fault& fault, Finding& finding) {
  switch (fault.code) {
    case Code::driver_too_old:
    case Code::driver_older_than_toolkit:
      return word_driver_age(facts, fault, finding);
    case Code::outside_library:
      finding.message =
          fmt::format("{} takes {} from outside itself, so it will fail on a machine that lacks {}",
                      fault.object, fault.library, fault.provider);
      break;
    case Code::stub_driver:
      finding.message = fmt::format(
          "The {} that loads is the toolkit's stub, which is for linking and drives no GPU", fault.library);
      finding.when = "at the first use of the GPU";
      finding.program_message = "CUDA driver is a stub library";
      break;
    case Code::release_mismatch: {
      const auto& [framework, source, loaded] = fault.as<rules::ReleaseMismatch>();
      finding.message =
          fmt::format("{} was built with {} {} and finds {}. It loads, and then refuses to use it",
                      framework->label, source->component, fault.version, loaded.first(3).text());
      finding.when = "when " + source->component + " is first used";
      finding.program_message = with_releases(source->message, Release(fault.version), loaded);
      break;
    }
    case Code::mixed_releases: {
      const std::string& component = facts.recipes->component_of(fault.library)->name;
      const auto& [odd, first] = fault.as<rules::TwoReleases>();
      finding.message = fmt::format("{} is loaded in parts from two releases: {} is {} and {} is {}",
                                    component, fault.run->name_of(fault.object_id), odd.first(3).text(),
                                    fault.library, first.first(3).text());
      finding.when = "when " + component + " is first used";
      break;
    }
    case Code::wrong_cuda_major: {
      const recipes::Framework& framework = *fault.run->frameworks[0];
      finding.message = fmt::format("{} was built for CUDA {}, and loads a {} for CUDA {}", framework.label,
                                    framework.cuda().first(2).text(), fault.library,
                                    fault.as<rules::WrongCudaMajor>().major);
      break;
    }
    default:
      break;
  }
}

}  // namespace elfcheck::report
