// Words for the changes that were tried, and for how each turned out.
#include <fmt/core.h>

#include <algorithm>

#include "fs/path.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

using fixes::Attempt;
using fixes::Obstacle;
using How = fixes::SetVariable::How;

// A longer command is given once, or a report would grow with the square of a folder's lost links.
constexpr std::size_t kMaxRepeatedCommand = 4096;

std::string describe_variable(const fixes::SetVariable& change) {
  std::vector<std::string> entries = change.entries;
  std::ranges::replace(entries, "", "the empty entry");
  if (change.how == How::replace && change.entries.empty()) {
    return fmt::format("Set {} to {}.", change.name, change.value);
  }
  if (change.how == How::drop) {
    return fmt::format("Take {} off {}.", join(entries, " and "), change.name);
  }
  const std::string what = entries.size() == 1 ? entries[0] : fmt::format("{} folders", entries.size());
  return change.name == fixes::kPreload ? "Preload " + what + ", so that it is there first."
         : change.how == How::prepend   ? "Put " + what + " first on LD_LIBRARY_PATH."
                                        : "Add " + what + " to LD_LIBRARY_PATH.";
}

std::string describe_change(const fixes::Change& change) {
  if (const auto* relink = std::get_if<fixes::Relink>(&change)) {
    const std::vector<facts::BrokenLink>& links = relink->links;
    return links.size() == 1
               ? fmt::format("Point the symlink {} to {}.", fs::name_of(links[0].path), links[0].target)
               : fmt::format("Restore the {} symlinks.", links.size());
  }
  if (const auto* variable = std::get_if<fixes::SetVariable>(&change)) {
    return describe_variable(*variable);
  }
  if (const auto* imports = std::get_if<fixes::ReorderImports>(&change)) {
    return fmt::format("Import {} before {}.", imports->moved, imports->before);
  }
  if (const auto* packages = std::get_if<fixes::ChangePackages>(&change)) {
    return "Install " + replace_all(join(packages->install, " and "), "==", " ") + ".";
  }
  if (const auto* remove = std::get_if<fixes::Remove>(&change)) {
    return fmt::format("Remove {}, which hides the real library.", remove->path);
  }
  if (const auto* drop = std::get_if<fixes::DropPreload>(&change)) {
    return fmt::format("Take {} out of {}.", drop->entry, fixes::kPreloadFile);
  }
  if (const auto* uninstall = std::get_if<fixes::Uninstall>(&change)) {
    return fmt::format("Remove the {} wheel, so that all of {} comes from {}.", uninstall->wheel->name,
                       uninstall->component, uninstall->folder);
  }
  if (const auto* permit = std::get_if<fixes::Permit>(&change)) {
    return permit->right == fixes::Permit::Right::read ? "Let everyone read it."
                                                       : "Let everyone enter " + permit->path + ".";
  }
  return "Rebuild the system's library cache, as root.";
}

Fix verified_fix_of(const Facts& facts, const fixes::Supposed& supposed) {
  Fix fix = fix_of(facts, supposed.change);
  fix.verified = true;
  fix.leaves = supposed.leaves;
  for (const std::string& path : supposed.wheels) {
    fix.changes.push_back({Change::Kind::install, "", path});
  }
  return fix;
}

}  // namespace

std::string describe_obstacle(const Obstacle& obstacle, const char* how_it_fails) {
  switch (obstacle.kind) {
    case Obstacle::Kind::fault: {
      const Fault& fault = *obstacle.fault;
      return fmt::format("{} {}: {}", fault.scenario, how_it_fails,
                         finding_of(*fault.run->facts, fault).message);
    }
    case Obstacle::Kind::leaves_target:
      return obstacle.name + " would then come from outside the folders that were given";
    case Obstacle::Kind::loses_driver:
      return "The loader would then no longer find the driver's " + obstacle.name;
    case Obstacle::Kind::incomplete:
      return obstacle.path + " has no " + obstacle.name;
    case Obstacle::Kind::older:
      return fmt::format("{} is release {}, older than the wheel's {}", obstacle.path,
                         obstacle.releases.object.text(), obstacle.releases.provider.text());
    case Obstacle::Kind::other_environment:
      return "It would change " + obstacle.path + ", an environment that was not named as a target";
    case Obstacle::Kind::takes_over:
      return fmt::format("{} would replace the C library's {} in every program", obstacle.path,
                         obstacle.name);
    case Obstacle::Kind::stops_other_programs:
      return "Other programs would not start with " + obstacle.path + " preloaded";
    case Obstacle::Kind::other_c_library:
      return "Every program would then load " + obstacle.path + ", which does not belong to its loader";
    case Obstacle::Kind::shared_folder:
      return "Any user can put libraries into " + obstacle.path;
    case Obstacle::Kind::opens_home:
      return "It would open the home folder " + obstacle.path + " to every user";
    case Obstacle::Kind::file_in_use:
      return obstacle.path + " belongs to a package, or is needed for linking";
    case Obstacle::Kind::removes_too_much:
      return fmt::format("It would also remove {}, which is no file of {}", obstacle.path, obstacle.name);
    case Obstacle::Kind::not_analysed:
      break;
  }
  return obstacle.name;
}

std::string describe_what_is_left(const Attempt& attempt) {
  if (!attempt.obstacle) {
    return {};
  }
  return describe_obstacle(*attempt.obstacle,
                           attempt.obstacle->fault->ends_scenario() ? "still fails" : "may still fail");
}

std::string commands_heading(const Subject& subject) {
  std::vector<std::string> clauses;
  if (!subject.snapshot.empty()) {
    clauses.push_back("On the machine where " + subject.snapshot + " was taken");
  }
  if (subject.place == Subject::Place::root) {
    clauses.emplace_back(clauses.empty() ? "In the shell from which you enter the root"
                                         : "in the shell from which you enter the root");
    if (subject.root_folder.empty()) {
      clauses.emplace_back("with ROOT set to the folder that holds it");
    }
  }
  return clauses.empty() ? "" : join(clauses, ", ") + ":";
}

Fix fix_of(const Facts& facts, const fixes::Change& change) {
  Fix fix{.description = describe_change(change),
          .command = command_for(facts, change),
          .changes = steps_of(facts, change)};
  if (const auto* variable = std::get_if<fixes::SetVariable>(&change)) {
    fix.description += facts.subject.script_sets_paths && variable->name.starts_with("LD_")
                           ? " Do that in the entry script, after it sets the variable."
                           : "";
    fix.env[variable->name] = variable->value.empty() ? std::nullopt : std::optional(variable->value);
  }
  return fix;
}

JointFix joint_fix_of(const Facts& facts, const fixes::Joint& joint) {
  JointFix worded{.verified = joint.verified};
  for (const fixes::Joint::Step& step : joint.steps) {
    Fix& fix = worded.fixes.emplace_back(fix_of(facts, step.change));
    std::vector<std::string> parts;
    std::ranges::transform(step.parts, std::back_inserter(parts),
                           [](const auto& part) { return describe_change(*part); });
    fix.description = parts.size() > 1 ? join(parts, " ") : fix.description;
    fix.verified = joint.verified;
  }
  worded.leaves = joint.obstacle ? describe_obstacle(*joint.obstacle, "still fails") : "";
  return worded;
}

Fix FixWriter::fix_for(const fixes::Change& change) {
  if (const auto known = written_.find(&change); known != written_.end()) {
    return known->second;
  }
  Fix fix = fix_of(facts_, change);
  written_[&change] =
      fix.command.size() <= kMaxRepeatedCommand || !fix.env.empty()
          ? fix
          : Fix{fix.description + " The command is given with the first finding that it mends."};
  return fix;
}

void FixWriter::add_fixes(const causes::Cause& cause, const std::vector<Attempt>& attempts,
                          const std::vector<fixes::Remedy>& remedies,
                          const std::vector<fixes::Supposed>& supposed, Finding& finding) {
  const Fault& fault = cause.fault;
  std::vector<Fix> found;
  for (const fixes::Supposed& each : supposed) {
    if (each.failure.empty()) {
      found.push_back(verified_fix_of(facts_, each));
    } else {
      finding.rejected_fixes.push_back({describe_change(each.change), each.failure});
    }
  }
  // A guess is of no use beside a release that is known to work.
  if (found.empty()) {
    for (const fixes::Remedy& remedy : remedies) {
      std::ranges::move(fixes_for(facts_, remedy), std::back_inserter(found));
    }
    if (!remedies.empty() ||
        std::ranges::count(attempts, Attempt::Verdict::verified, &Attempt::verdict) == 0) {
      std::ranges::move(evidence_from_remedies(facts_, cause, remedies),
                        std::back_inserter(finding.evidence));
    }
  }
  bool other_order_loads = false;
  for (const Attempt& attempt : attempts) {
    const bool is_swap = fault.shown_as == Code::import_order &&
                         std::holds_alternative<fixes::ReorderImports>(*attempt.change);
    const bool is_verified = attempt.verdict == Attempt::Verdict::verified;
    other_order_loads = other_order_loads || (is_swap && is_verified);
    if (is_swap && !is_verified) {
      continue;
    }
    if (attempt.verdict == Attempt::Verdict::rejected) {
      finding.rejected_fixes.push_back(
          {describe_change(*attempt.change), describe_obstacle(*attempt.obstacle, "would then fail")});
      continue;
    }
    Fix& fix = found.emplace_back(fix_for(*attempt.change));
    fix.verified = is_verified;
    fix.leaves = describe_what_is_left(attempt);
  }
  if (fault.shown_as == Code::import_order && !other_order_loads) {
    finding.evidence.emplace_back("The other order fails too.");
  }
  finding.fixes.insert(finding.fixes.begin(), found.begin(), found.end());
  if (std::optional<Fix> patch = patch_for(facts_, cause)) {
    finding.fixes.push_back(*std::move(patch));
  }
  if (std::string advice = finding.fixes.empty() ? advice_for(facts_, cause) : ""; !advice.empty()) {
    finding.fixes.push_back({std::move(advice)});
  }
}

}  // namespace elfcheck::report
