// Words for what is wrong with packages, and for the commands that mend them.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

#include "elf/demangle.hpp"
#include "fixes/shell.hpp"
#include "fs/path.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

using RemedyKind = fixes::Remedy::Kind;

std::string describe_gutted(const facts::Gutted& gutted) {
  return fmt::format("{} installed {}{}, which {} gone.", gutted.package.label(), gutted.missing[0],
                     gutted.missing.size() > 1 ? fmt::format(" and {} more", gutted.missing.size() - 1) : "",
                     gutted.missing.size() > 1 ? "are" : "is");
}

std::string describe_unmet(const facts::Unmet& unmet) {
  const installed::Requirement& wanted = unmet.requirement;
  return fmt::format("{} requires {}{}{}{}, and {} is installed.", unmet.wanted_by.label(), wanted.name,
                     unmet.wanted_by.conda != nullptr && !wanted.range.empty() ? " " : "", wanted.range,
                     unmet.is_optional ? " for an extra" : "", unmet.found ? unmet.found.version() : "none");
}

void word_path_conflict(const facts::PathConflict& conflict, Finding& finding) {
  const auto [first, second] = std::minmax(conflict.keep, conflict.drop);
  finding.message =
      fmt::format("{} {} and {} {} both install {}, so one has overwritten the other's files", first->name,
                  first->version, second->name, second->version, fs::name_of(conflict.path));
  if (conflict.survivor != nullptr) {
    finding.evidence.push_back(
        fmt::format("By its size, the file that is there now is that of {}.", conflict.survivor->name));
  }
}

/// For the releases that a guess would have to be chosen from.
std::string download_line(const Facts& facts, const causes::Cause& cause) {
  const Fault& fault = cause.fault;
  const facts::Installed provider = facts::installed_with(
      facts, fault.provider.empty() && !cause.suspects.empty() ? fault.run->path_of(cause.suspects[0].id)
                                                               : fault.provider);
  const facts::Installed package = provider ? provider : facts::installed_with(facts, fault.object);
  const Python* python = fault.run != nullptr ? fault.run->plan.python : nullptr;
  if (package.distribution == nullptr || python == nullptr ||
      package.distribution->origin.kind != installed::Origin::Kind::index ||
      !is_identifier_character(package.name()[0])) {
    return {};
  }
  // What Python code misses was most often taken out in a later major release. What a library misses was most
  // often added.
  const Release own(package.version());
  const bool is_gone = provider && std::holds_alternative<rules::Unlinked>(fault.details);
  const std::string range = is_gone ? "<" + own.first(own[0] == 0 ? 2 : 1).text() : "!=" + own.text();
  return fmt::format(
      "To have releases tried, fetch some and check again with --find-links wheels: pip download --no-deps "
      "--only-binary :all: --python-version {} -d wheels {}",
      python->environment.python.first(2).text(), fixes::shell_word(package.name() + range));
}

std::string describe_remedy(const fixes::Remedy& remedy) {
  const std::string wanted = join(remedy.change.install, ", ");
  const std::string unwanted = join(remedy.change.remove, ", ");
  switch (remedy.kind) {
    case RemedyKind::restore:
      return "Restore the missing files.";
    case RemedyKind::settle_conflicts:
      return fmt::format("Remove {}. That deletes the shared files, so then install {} again.", unwanted,
                         wanted);
    case RemedyKind::meet_requirements:
      return fmt::format(
          "Install what is required: {}.{}", wanted,
          unwanted.empty() ? "" : " First remove " + unwanted + ", which overwrite each other's files.");
    case RemedyKind::fit_asker:
      return fmt::format("Install the release that goes with what is there, which others rely on: {}.",
                         wanted);
    case RemedyKind::other_cuda_build:
      return fmt::format("Install {} in place of {}.", wanted, unwanted);
    case RemedyKind::reinstall:
      return fmt::format("Install {} again.", wanted);
    case RemedyKind::match_framework:
      return fmt::format("Install releases of {} that belong together, such as the newest.",
                         join(remedy.change.install, " and "));
    case RemedyKind::choose_numpy:
      return fmt::format("Install the NumPy that it was built for: {}.", wanted);
    case RemedyKind::upgrade_user:
    case RemedyKind::upgrade_provider:
      return fmt::format("Install a newer {}.", installed::required_name(remedy.change.install[0]));
    case RemedyKind::add_component:
      return fmt::format("Install {}{}.", wanted,
                         remedy.change.folders.empty() ? "" : ", and let the loader find it");
    case RemedyKind::add_to_system:
      return "Install the system's packages for the missing libraries, as root.";
    case RemedyKind::use_alternative:
      break;
  }
  return fmt::format("Or use {}{}, which needs no such library.", wanted,
                     unwanted.empty() ? "" : " in place of " + unwanted);
}

}  // namespace

void word_package_fault(const Facts& /*facts*/, const Fault& fault, Finding& finding) {
  if (const auto* conflict = std::get_if<facts::PathConflict>(&fault.details)) {
    word_path_conflict(*conflict, finding);
  } else if (const auto* unmet = std::get_if<rules::UnmetRequirements>(&fault.details)) {
    constexpr std::size_t kMaxListed = 10;
    finding.message =
        unmet->all.size() == 1
            ? "A requirement of an installed package is not met"
            : fmt::format("{} requirements of installed packages are not met", unmet->all.size());
    std::ranges::transform(std::span(unmet->all).first(std::min(unmet->all.size(), kMaxListed)),
                           std::back_inserter(finding.evidence), describe_unmet);
  } else if (const auto* missing = std::get_if<rules::FilesMissing>(&fault.details)) {
    const std::vector<facts::Gutted>& all = missing->packages;
    finding.message = fmt::format("Files of {}{} are gone, as after removing a package that shared them",
                                  all[0].package.label(),
                                  all.size() > 1 ? fmt::format(" and {} more packages", all.size() - 1) : "");
    std::ranges::transform(all, std::back_inserter(finding.evidence), describe_gutted);
  }
}

std::string describe_suspect(const causes::Suspect& suspect) {
  constexpr std::array kConfidence{"possibly", "most likely", "certainly"};
  std::vector<std::string> reasons;
  if (!suspect.copy.empty()) {
    reasons.emplace_back("another copy of it has the symbol");
  } else if (!suspect.like_named.empty()) {
    const std::string readable = elf::demangle(suspect.like_named);
    reasons.push_back("it defines like names, such as " +
                      (readable.empty() ? suspect.like_named : readable.substr(0, readable.find('('))));
  }
  if (suspect.is_only) {
    reasons.emplace_back("it is the file's only dependency, but for the C and C++ runtimes");
  }
  if (suspect.is_out_of_range) {
    reasons.emplace_back("its package is not of the required release");
  }
  return fmt::format("{} is {} the library at fault: {}", suspect.library,
                     kConfidence.at(static_cast<std::size_t>(suspect.confidence)), join(reasons, ", and "));
}

std::vector<std::string> evidence_from_packages(const causes::Cause& cause) {
  std::vector<std::string> evidence;
  std::ranges::transform(cause.unmet, std::back_inserter(evidence), describe_unmet);
  std::ranges::transform(cause.gutted, std::back_inserter(evidence), describe_gutted);
  for (const facts::PathConflict& conflict : cause.conflicts) {
    evidence.push_back(
        fmt::format("{} has overwritten files of {}.", conflict.drop->name, conflict.keep->name));
  }
  if (const std::optional<facts::Overwritten>& file = cause.overwritten) {
    evidence.push_back(fmt::format(
        "{} and {} both install {}. By its size, the file that is there now is that of {}.",
        file->victim.label(), file->survivor.label(), fs::name_of(file->path), file->survivor.name()));
  }
  if (const std::optional<facts::Shadowed>& shadowed = cause.shadowed) {
    evidence.push_back(fmt::format("{} in the user's site, {}, hides the environment's own {}.",
                                   shadowed->in_user_site.label(), shadowed->in_user_site.home(),
                                   shadowed->hidden.label()));
  }
  if (cause.wrong_build) {
    evidence.push_back(cause.wrong_build.label() + " is the build for another CUDA than the target has.");
  }
  for (const causes::Suspect& suspect : cause.suspects) {
    // The list of files shows a copy that has it.
    if (suspect.copy.empty()) {
      evidence.push_back(describe_suspect(suspect) + ".");
    }
  }
  return evidence;
}

std::vector<std::string> evidence_from_remedies(const Facts& facts, const causes::Cause& cause,
                                                const std::vector<fixes::Remedy>& remedies) {
  const Fault& fault = cause.fault;
  const auto offers = [&](RemedyKind kind) {
    return std::ranges::count(remedies, kind, &fixes::Remedy::kind) != 0;
  };
  if (const auto* conflict = std::get_if<facts::PathConflict>(&fault.details);
      conflict != nullptr && offers(RemedyKind::settle_conflicts)) {
    constexpr std::array kReasons{"it can also use the GPU", "another package requires it and none the other",
                                  "nothing tells that the other is wanted more"};
    return {fmt::format("Keep {}: {}.", conflict->keep->name,
                        kReasons.at(static_cast<std::size_t>(conflict->reason)))};
  }
  const bool is_guess =
      (remedies.empty() && !fault.symbols.empty() && fault.severity() == Severity::error) ||
      std::ranges::any_of(std::array{RemedyKind::match_framework, RemedyKind::upgrade_provider,
                                     RemedyKind::upgrade_user, RemedyKind::choose_numpy},
                          offers);
  const std::string line = is_guess ? download_line(facts, cause) : "";
  return line.empty() ? std::vector<std::string>() : std::vector{line};
}

std::vector<Fix> fixes_for(const Facts& facts, const fixes::Remedy& remedy) {
  if (remedy.harm) {
    return {{describe_remedy(remedy) + " No command is given. " + describe_obstacle(*remedy.harm, "") + "."}};
  }
  if (remedy.change.lacks_source) {
    return {
        {describe_remedy(remedy) +
         " No command is given, as this is not known to come from an index or channel. Use its own source: "
         "a public package of that name may be a stranger's."}};
  }
  std::vector<Fix> fixes{{describe_remedy(remedy), command_for(facts, remedy.change)}};
  if (fixes[0].command.empty() && facts.is_image()) {
    fixes[0].description += " The image has nothing to run that with, so do it in the stage that builds it.";
  }
  if (facts.is_image() && !remedy.change.folders.empty()) {
    fixes.push_back({"After that, add its folder to LD_LIBRARY_PATH.",
                     command_for(facts, fixes::path_with(facts, remedy.change.folders))});
  }
  return fixes;
}

}  // namespace elfcheck::report
