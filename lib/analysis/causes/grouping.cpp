// Makes one cause of the faults that are the same.
#include <algorithm>

#include "causes/causes.hpp"
#include "causes/ignore.hpp"
#include "fs/path.hpp"

namespace elfcheck::causes {
namespace {

// Looking for near misses scans whole symbol tables.
constexpr std::size_t kMaxNearMissSearches = 200;

Causes merge_repeats(Faults faults) {
  std::ranges::stable_sort(faults, std::greater<>(), &Fault::severity);
  Causes causes;
  StringMap<std::size_t> positions;
  for (Fault& fault : faults) {
    const auto [position, is_new] = positions.try_emplace(fault.key_of_file(), causes.size());
    if (is_new) {
      causes.push_back({fault, fault.key(), {fault.run}});
      continue;
    }
    Cause& cause = causes[position->second];
    if (fault.object != cause.fault.object) {
      cause.other_paths.insert(fault.object);
    }
    if (cause.fault.scenario != fault.scenario && fault.run->plan.kind != rules::Plan::Kind::import_pair &&
        !fault.run->plan.is_variant() &&
        (!fault.run->plan.then_possible_calls || cause.fault.run->plan.then_possible_calls) &&
        (cause.other_scenarios.empty() || cause.other_scenarios.back() != fault.scenario)) {
      cause.other_scenarios.push_back(std::move(fault.scenario));
      cause.runs.push_back(fault.run);
    }
  }
  return causes;
}

/// What shows without a process is not said again where a scenario has run into the same files.
class Met {
 public:
  explicit Met(const fs::View& view) : view_(view) {}

  void add(const Fault& fault) {
    if (fault.code == Code::other_python && fault.run != nullptr) {
      names_.insert(fault.library.substr(0, fault.library.find('.')));
    }
    names_.insert(
        {pair_of(fault), fault.provider,
         fault.public_code() == Code::broken_link && fault.severity() != Severity::note ? fault.object : ""});
  }
  void add_blame(const Cause& cause) {
    has_met_gutted_ = has_met_gutted_ || (!cause.gutted.empty() && cause.fault.severity() != Severity::note);
  }
  bool has(const Fault& fault) const {
    if (fault.code == Code::files_missing) {
      return has_met_gutted_;
    }
    if (fault.code == Code::other_python) {
      return names_.contains(fault.as<rules::OtherPython>().package);
    }
    return fault.code == Code::incompatible_copies
               ? names_.contains(pair_of(fault))
               : (fault.code == Code::damaged_file || fault.code == Code::broken_link) &&
                     fault.severity() == Severity::note && names_.contains(fault.object);
  }

 private:
  std::string pair_of(const Fault& fault) const {
    return (fault.object.empty() ? "" : view_.real_path(fault.object)) + "\n" +
           (fault.provider.empty() ? "" : view_.real_path(fault.provider));
  }

  const fs::View& view_;
  StringSet names_;
  bool has_met_gutted_ = false;
};

/// A requirement that a finding names as its cause is not counted again.
void drop_those_named(const Causes& causes, std::vector<facts::Unmet>& all) {
  StringSet named;
  for (const Cause& cause : causes) {
    for (const facts::Unmet& unmet : cause.unmet) {
      named.insert(unmet.requirement.name);
    }
  }
  std::erase_if(all, [&](const facts::Unmet& unmet) { return named.contains(unmet.requirement.name); });
}

}  // namespace

Faults fold_missing_libraries(Faults faults) {
  Faults folded;
  std::optional<std::size_t> first;
  for (Fault& fault : faults) {
    const simulate::Event* event = fault.code == Code::library_not_found ? fault.load()->event : nullptr;
    if (event == nullptr || event->step.when.moment != simulate::When::Moment::import) {
      folded.push_back(std::move(fault));
    } else if (!first || folded[*first].load()->event != event) {
      first = folded.size();
      folded.push_back(std::move(fault));
    } else if (fault.library != folded[*first].library) {
      add_once(std::get<rules::LoadProblem>(folded[*first].details).other_libraries, fault.library);
    }
  }
  return folded;
}

std::vector<std::string> folders_near_failures(const std::vector<rules::Judged>& runs) {
  std::vector<std::string> folders;
  for (const rules::Judged& judged : runs) {
    for (const Fault& fault : fold_missing_libraries(judged.faults)) {
      const elf::Object* file =
          fault.object_id == loader::kNoObject ? nullptr : fault.run->object(fault.object_id).file;
      if (file != nullptr && fault.is_load_failure()) {
        const std::string origin(fs::parent_of(fault.object));
        folders.push_back(origin);
        for (const std::string& entry :
             facts::entries_of(file->dynamic.runpath.value_or(file->dynamic.rpath.value_or("")))) {
          folders.push_back(replace_all(replace_all(entry, "${ORIGIN}", origin), "$ORIGIN", origin));
        }
      }
    }
  }
  return folders;
}

Causes find_causes(const Facts& facts, const std::vector<rules::Judged>& runs, Faults at_rest) {
  Met met(facts.view());
  const auto is_ignored = [&](Fault& fault) {
    met.add(fault);
    return apply_ignore_rules(facts.options.ignore, fault);
  };
  Faults in_runs;
  for (const rules::Judged& judged : runs) {
    Faults kept;
    for (Fault fault : judged.faults) {
      if (!is_ignored(fault)) {
        kept.push_back(std::move(fault));
      }
    }
    std::ranges::move(fold_missing_libraries(std::move(kept)), std::back_inserter(in_runs));
  }
  Causes merged = merge_repeats(std::move(in_runs));
  facts.control.for_each(merged.size(), [&](std::size_t i) {
    merged[i] = explain(facts, std::move(merged[i]), i < kMaxNearMissSearches);
  });

  Causes causes;
  // A rule may name a provider that has only now been inferred.
  for (Cause& cause : merged) {
    if (!is_ignored(cause.fault)) {
      causes.push_back(std::move(cause));
    }
  }
  std::ranges::for_each(causes, [&](const Cause& cause) { met.add_blame(cause); });
  const std::size_t first_at_rest = causes.size();
  for (Fault& fault : at_rest) {
    if (auto* unmet = std::get_if<rules::UnmetRequirements>(&fault.details)) {
      drop_those_named(causes, unmet->all);
      if (unmet->all.empty()) {
        continue;
      }
    }
    if (!met.has(fault) && !is_ignored(fault)) {
      causes.push_back({fault, fault.key()});
    }
  }
  facts.control.for_each(causes.size() - first_at_rest, [&](std::size_t i) {
    Cause& cause = causes[first_at_rest + i];
    cause = explain(facts, std::move(cause), first_at_rest + i < kMaxNearMissSearches);
  });
  std::ranges::stable_sort(causes, std::greater<>(),
                           [](const Cause& cause) { return cause.fault.severity(); });
  return causes;
}

}  // namespace elfcheck::causes
