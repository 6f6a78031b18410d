// A scenario that could not be followed to its end is no pass.
#include <algorithm>

#include "loader/installation.hpp"
#include "rules/fault.hpp"
#include "support/failure.hpp"

namespace elfcheck::rules {
namespace {

Fault cut_short_by(const gaps::Gap& gap, bool is_asked_for) {
  return {.code = Code::not_analysed,
          .evidence = {Effect::may_misbehave},
          .object = gap.file,
          .details = CutShort{gap, is_asked_for}};
}

bool is_named(const Facts& facts, const Python& python) {
  return std::ranges::any_of(facts.subject.targets, [&](const Target& target) {
    return target.path == python.environment.path &&
           (target.is_named || !target.script.empty() || !target.main_module.empty());
  });
}

}  // namespace

std::vector<PlacedGap> gaps_at_rest(const Facts& facts) {
  std::vector<PlacedGap> placed;
  placed.reserve(facts.subject.gaps.size());
  for (const gaps::Gap& gap : facts.subject.gaps) {
    placed.push_back({gap, facts.is_image() ? kContainerStart : "", facts.is_image()});
  }
  for (const std::string& path :
       if_known([&] { return loader::oversized_settings(facts.view()); }, std::vector<std::string>())) {
    placed.push_back({{.reason = gaps::Reason::unreadable_file,
                       .file = path,
                       .detail = "is too large, and was taken to be empty"}});
  }
  for (const facts::TargetContents& target : facts.contents->targets) {
    for (const facts::Unusable& file : target.unusable) {
      if (file.kind == facts::Unusable::Kind::unreadable) {
        placed.push_back(
            {{.reason = gaps::Reason::unreadable_file, .file = file.path, .detail = file.cause}});
      }
    }
  }
  for (const Python& python : facts.contents->pythons) {
    for (const gaps::Gap& gap : python.environment.gaps) {
      placed.push_back({gap, python.environment.path, is_named(facts, python)});
    }
    for (const installed::Defect& folder : python.packages.unreadable) {
      placed.push_back({{.reason = gaps::Reason::unreadable_file,
                         .file = folder.path,
                         .detail = "cannot be read: " + folder.cause},
                        python.environment.path});
    }
  }
  return placed;
}

void add_cut_short_faults(const Facts& /*facts*/, const Run& run, Faults& faults) {
  // What follows the first such gap was not followed in any case.
  const auto first = std::ranges::find_if(run.gaps, &gaps::Gap::cuts_short);
  if (first != run.gaps.end()) {
    faults.push_back(in_run(run, cut_short_by(*first, run.plan.is_asked_for())));
  }
}

void add_cut_short_targets(const Facts& facts, Faults& faults) {
  for (const PlacedGap& each : gaps_at_rest(facts)) {
    if (each.gap.cuts_short) {
      faults.push_back(cut_short_by(each.gap, each.is_asked_for));
      faults.back().scenario = each.scenario;
    }
  }
}

}  // namespace elfcheck::rules
