#include "diff/diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "check/check.hpp"
#include "diff/matching.hpp"
#include "facts/places.hpp"
#include "facts/symbols.hpp"
#include "report/formats.hpp"

namespace elfcheck::commands {
namespace {

struct Copy {
  Resolved shown;
  const elf::Object* file;
};

/// By name, and then by place.
using Copies = std::map<std::string, std::map<std::string, Copy>>;

Copies loaded_in(const Outcome& outcome) {
  const Facts& facts = outcome.facts;
  const facts::Places places(facts);
  Copies copies;
  std::set<const elf::Object*> seen;
  for (const auto& [run, faults, gaps_of_rules] : outcome.runs) {
    for (loader::ObjectId id = 0;
         run->process && !run->plan.then_possible_calls && id < run->process->objects().size(); ++id) {
      if (const elf::Object* file = run->object(id).file; file != nullptr && seen.insert(file).second) {
        const std::string path = run->path_of(id);
        copies[run->name_of(id)].try_emplace(
            places.of(path),
            Copy{{path, facts.releases->label_of(facts.view(), path), facts.owners->label_of(path)}, file});
      }
    }
  }
  return copies;
}

/// By what the loader reads, which is all that an image or a snapshot keeps. Search paths are left out, as
/// they may hold the prefix.
bool is_same_build(const elf::Object& one, const elf::Object& other) {
  if (&one == &other) {
    return true;
  }
  const elf::SymbolTable& left = one.symbols().table;
  const elf::SymbolTable& right = other.symbols().table;
  return one.size == other.size && one.dynamic.dependencies == other.dynamic.dependencies &&
         one.version_definitions == other.version_definitions && one.version_needs == other.version_needs &&
         std::ranges::equal(left.symbols, right.symbols,
                            [&](const elf::Symbol& first, const elf::Symbol& second) {
                              return first.is_defined() == second.is_defined() && first.size == second.size &&
                                     std::string_view(&left.strings[first.name_offset]) ==
                                         &right.strings[second.name_offset];
                            });
}

void compare_copies(const std::string& name, std::map<std::string, Copy> before,
                    std::map<std::string, Copy> after, std::vector<ChangedLibrary>& changes) {
  std::erase_if(before, [&](const auto& entry) {
    const auto same_place = after.extract(entry.first);
    if (same_place) {
      const Copy& older = entry.second;
      const Copy& newer = same_place.mapped();
      if (older.shown.release != newer.shown.release || older.shown.owner != newer.shown.owner ||
          !is_same_build(*older.file, *newer.file)) {
        changes.push_back({name, older.shown, newer.shown});
      }
    }
    return !same_place.empty();
  });
  auto older = before.begin();
  auto newer = after.begin();
  while (older != before.end() || newer != after.end()) {
    changes.push_back({name, older != before.end() ? std::optional(older++->second.shown) : std::nullopt,
                       newer != after.end() ? std::optional(newer++->second.shown) : std::nullopt});
  }
}

std::vector<ChangedLibrary> changes_between(const Outcome& older, const Outcome& newer) {
  Copies before = loaded_in(older);
  Copies after = loaded_in(newer);
  std::ranges::for_each(after, [&](const auto& entry) { before.try_emplace(entry.first); });
  std::vector<ChangedLibrary> changes;
  for (auto& [name, copies] : before) {
    compare_copies(name, std::move(copies), std::move(after[name]), changes);
  }
  std::ranges::stable_partition(changes,
                                [](const ChangedLibrary& change) { return change.before && change.after; });
  return changes;
}

std::vector<std::string> changed_variables(const Facts& older, const Facts& newer) {
  std::vector<std::string> changed;
  for (const char* name : {"LD_PRELOAD", "LD_LIBRARY_PATH"}) {
    if (const std::string before = older.subject.variable(name), after = newer.subject.variable(name);
        before != after) {
      changed.push_back(fmt::format("{} was {}, and is {}", name, before.empty() ? "unset" : before,
                                    after.empty() ? "unset" : after));
    }
  }
  return changed;
}

/// A symbol without a version does not say which file should have it, but the old target does.
class FormerProviders {
 public:
  FormerProviders(const Facts& older, const Report& report) {
    for (const Finding& finding : report.findings) {
      if (finding.status == Status::added && !finding.symbols.empty()) {
        by_symbol_[finding.symbols[0].name];
      }
    }
    for (const ChangedLibrary& change : report.changes) {
      if (const elf::Object* file =
              change.before && !by_symbol_.empty() ? older.file(change.before->path) : nullptr) {
        add(*file, change);
      }
    }
  }

  /// The path that the changed library has now, or its name if it is gone; empty if none had the symbol.
  std::string of(const Finding& finding) const {
    if (finding.symbols.empty()) {
      return {};
    }
    for (const auto& [file, change] : by_symbol_.at(finding.symbols[0].name)) {
      if (facts::defines(*file, finding.symbols[0])) {
        return change->after ? change->after->path : change->name;
      }
    }
    return {};
  }

 private:
  void add(const elf::Object& file, const ChangedLibrary& change) {
    const elf::SymbolTable& table = file.symbols().table;
    for (std::uint32_t i = 0; i < table.symbols.size(); ++i) {
      const auto wanted = by_symbol_.find(std::string_view(table.name_of(i)));
      if (wanted != by_symbol_.end() && table.symbols[i].is_defined()) {
        wanted->second.emplace_back(&file, &change);
      }
    }
  }

  StringMap<std::vector<std::pair<const elf::Object*, const ChangedLibrary*>>> by_symbol_;
};

/// The change nearest to the failure: the file that lacks something, what is not found, and then who asks.
std::string blame(const Finding& finding, const std::string& former,
                  const StringMap<const ChangedLibrary*>& by_path_or_name,
                  const std::vector<std::string>& variables) {
  std::vector<std::string> suspects{former, finding.provider, finding.library, finding.object};
  std::ranges::transform(finding.files, std::back_inserter(suspects), &InvolvedFile::path);
  suspects.insert(suspects.end(), finding.chain.rbegin(), finding.chain.rend());
  std::vector<std::string> causes = variables;
  for (const std::string& suspect : suspects) {
    if (const auto found = by_path_or_name.find(suspect); found != by_path_or_name.end()) {
      causes.insert(causes.begin(), report::describe_change(*found->second));
      break;
    }
  }
  return causes.empty() ? "None of the files that it loads has changed, so the cause is in Python source, "
                          "metadata or settings"
                        : join(causes, "; ");
}

}  // namespace

Report diff(const Facts& older, const Facts& newer) {
  const Outcome before = run_all(older);
  const Outcome after = run_all(newer);
  Report earlier = report_of(before, causes_of(before));
  Report report = report_of(after, causes_of(after));
  report.command = "diff";
  report.changes = changes_between(before, after);
  compare_findings({.scenarios = std::move(earlier.scenarios),
                    .findings = std::move(earlier.findings),
                    .gaps = earlier.gaps},
                   report);

  StringMap<const ChangedLibrary*> by_path_or_name;
  for (const ChangedLibrary& change : report.changes) {
    by_path_or_name.try_emplace(change.after ? change.after->path : change.name, &change);
  }
  const std::vector<std::string> variables = changed_variables(older, newer);
  const FormerProviders former_providers(older, report);
  for (Finding& finding : report.findings) {
    if (finding.status == Status::added) {
      finding.caused_by = blame(finding, former_providers.of(finding), by_path_or_name, variables);
    }
  }
  const StringSet said(report.assumptions.begin(), report.assumptions.end());
  for (const std::string& assumption : report::plain_assumptions(earlier)) {
    if (!said.contains(assumption)) {
      report.assumptions.push_back("Of the old target: " + assumption);
    }
  }
  report.targets.insert(report.targets.begin(), earlier.targets.begin(), earlier.targets.end());
  return report;
}

}  // namespace elfcheck::commands
