// Advice that needs files which the target does not have, and so cannot be simulated.
#include <fmt/core.h>

#include "diagnose/change.hpp"
#include "diagnose/shell.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

/// The framework's own requirement for the wheel that holds a library, which is the one to install.
std::optional<Fix> install_required_wheel(const Analysis& analysis, const Fault& fault) {
  const stack::ComponentRule* rule = analysis.recipes.component_of(fs::name_of(fault.finding.library));
  const Python* python = fault.run != nullptr ? fault.run->plan->python : nullptr;
  if (rule == nullptr || python == nullptr) {
    return std::nullopt;
  }
  for (const stack::Framework& framework : python->frameworks) {
    const stack::Distribution* distribution = framework.distribution;
    if (distribution == nullptr || !contains(fault.run->plan->name, framework.recipe->module)) {
      continue;
    }
    for (const std::string& requirement : distribution->requirements) {
      if (const std::string name = stack::required_name(requirement);
          any_glob_matches(rule->packages, name)) {
        std::string wanted = requirement.substr(0, requirement.find(';'));
        std::erase_if(wanted, [](char c) { return c == ' ' || c == '(' || c == ')'; });
        const stack::Owner owner{.record = distribution->metadata_path, .distribution = distribution};
        const bool is_installed = python->environment.find_distribution({name}) != nullptr;
        return Fix{
            .description = fmt::format("Install the {} that {} asks for.", rule->name, framework.label),
            .command = pip_command(
                analysis, owner,
                (is_installed ? "install --force-reinstall --no-deps " : "install ") + shell_word(wanted))};
      }
    }
  }
  return std::nullopt;
}

std::string advice_on_symbols(const Analysis& analysis, const Fault& fault) {
  const Finding& finding = fault.finding;
  const std::string_view object = fs::name_of(finding.object);
  if (finding.version.starts_with("GLIBC_")) {
    return fmt::format("Use a system with glibc {} or later, or a build of {} for an older one.",
                       finding.version.substr(finding.version.find('_') + 1), object);
  }
  if (finding.provider.empty()) {
    const stack::Owner* owner = analysis.owners->of(finding.object);
    return fmt::format("Rebuild or reinstall {} against the libraries that are installed now.",
                       owner != nullptr ? owner->name : std::string(object));
  }
  // nvJitLink and its like have the release in their symbols' names.
  const std::vector<std::string_view> pieces = split(finding.symbol, "_");
  const stack::ComponentRule* rule = analysis.recipes.component_of(fs::name_of(finding.provider));
  if (rule != nullptr && pieces.size() > 2 && stack::Release(pieces.back()) &&
      stack::Release(pieces.end()[-2])) {
    return fmt::format("Install {} {}.{} or later.", rule->name, pieces.end()[-2], pieces.back());
  }
  return fmt::format("Install the {} that {} was built with, or keep only one copy on the search path.",
                     fs::name_of(finding.provider), object);
}

std::string advice_text(const Analysis& analysis, const Fault& fault) {
  const Finding& finding = fault.finding;
  const std::string& code = finding.code;
  if (code == "undefined-symbol" || code == "version-not-found" || code == "incompatible-copies") {
    return advice_on_symbols(analysis, fault);
  }
  if (code == "library-not-found" || code == "interpreter-not-found") {
    return fmt::format("Install the package that provides {}.", finding.library);
  }
  if (code == "bad-library" || code == "damaged-file") {
    return fmt::format("Reinstall {}, or copy it again with its symlinks (cp -a).", finding.provider);
  }
  if (code == "release-mismatch") {
    return fmt::format("Install a {} of release {} or a later one of that major version.", finding.library,
                       finding.version);
  }
  if (code == "mixed-releases") {
    return "Keep the parts of one release only on the search path.";
  }
  if (code == "wrong-cuda-major") {
    return fmt::format("Install a build of {} for the framework's CUDA.", fs::name_of(finding.object));
  }
  if (code == "executable-stack") {
    return "Clear the flag with patchelf --clear-execstack, or install a newer build.";
  }
  return code == "duplicate-runtime" ? "Install builds of both packages that share one runtime." : "";
}

}  // namespace

std::optional<Fix> advice_for(const Analysis& analysis, const Fault& fault) {
  if (fault.finding.code == "library-not-found" || fault.finding.code == "bad-library") {
    if (std::optional<Fix> fix = install_required_wheel(analysis, fault)) {
      return fix;
    }
  }
  std::string text = advice_text(analysis, fault);
  return text.empty() ? std::nullopt : std::optional(Fix{.description = std::move(text)});
}

}  // namespace elfcheck::diagnose
