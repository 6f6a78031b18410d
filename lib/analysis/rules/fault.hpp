// Something wrong with the target, as data. Rules make faults; words are made last, by lib/commands/report.
#pragma once

#include "finding_codes/table.hpp"
#include "rules/details.hpp"
#include "rules/severity.hpp"
#include "simulate/run.hpp"

namespace elfcheck::rules {

using simulate::Plan;
using simulate::Run;

/// The scenario of what happens in a container before its program is loaded.
inline constexpr const char* kContainerStart = "container start";

struct Fault {
  Code code;
  Evidence evidence;
  /// The public code, where the circumstances matter more to the user than what the loader met.
  std::optional<Code> shown_as;
  /// Null for one that needs no process.
  const Run* run = nullptr;
  std::string scenario;

  /// The file that asks, what it asks for, and the file that should have answered.
  std::string object;
  std::string library;
  std::string version;
  std::vector<MissingSymbol> symbols;
  std::string provider;
  loader::ObjectId object_id = loader::kNoObject;
  loader::ObjectId provider_id = loader::kNoObject;
  Details details;

  template <typename T>
  const T& as() const {
    return std::get<T>(details);
  }
  Severity severity() const { return severity_of(code, evidence); }
  const LoadProblem* load() const { return std::get_if<LoadProblem>(&details); }
  /// A step or a lazy call fails by it.
  bool is_load_failure() const { return load() != nullptr && load()->problem.fatal; }
  /// The search for a library that failed; null if the fault is of another kind.
  const loader::Search* failed_search() const;
  /// Its scenario fails for certain, even if nobody is known to import in that order.
  bool ends_scenario() const { return severity() == Severity::error || shown_as == Code::import_order; }
  Code public_code() const { return shown_as.value_or(code); }
  /// The same for the same fault in any scenario and any what-if view.
  std::string key() const { return key_for(object); }
  /// Also the same where links give the object several names.
  std::string key_of_file() const;

 private:
  std::string key_for(const std::string& path) const;
};

using Faults = std::vector<Fault>;

/// Ties a fault to its run, and fills in the paths of the objects whose ids it has.
Fault in_run(const Run& run, Fault fault, bool on_use = false);

/// A run, and what the rules make of it.
struct Judged {
  std::shared_ptr<const Run> run;
  Faults faults;
  /// Where a rule could not tell.
  std::vector<gaps::Gap> gaps;
};

/// The rules are cheap, as they run again for each fix that is tried.
Judged judge(std::shared_ptr<const Run> shared);
/// What shows without a process.
Faults faults_at_rest(const Facts& facts);

/// Each family has a file. A rule may look at the faults of those before it, so as not to repeat them.
using RunRule = void(const Facts& facts, const Run& run, Faults& faults);
RunRule add_load_faults, add_version_faults, add_driver_faults, add_declared_faults, add_copy_faults,
    add_install_faults, add_cut_short_faults, add_link_faults, add_capture_faults, add_pin_faults,
    add_host_faults;
/// These may be unable to tell, and then add a gap.
void add_static_runtime_faults(Judged& judged);
void add_node_faults(Judged& judged);
using TargetRule = void(const Facts& facts, Faults& faults);
TargetRule add_broken_links, add_incompatible_copies, add_metadata_faults, add_container_faults,
    add_cut_short_targets;

/// What --gpu asks. It takes all runs at once, as each loads other files of a package.
void add_gpu_faults(const Facts& facts, const std::vector<Judged>& runs, Faults& faults);

/// What the recipes say a first use of the GPU needs.
void add_first_use_faults(const Facts& facts, const std::vector<Judged>& runs, Faults& faults);

/// The same as add_gpu_faults for one run, as the trial of a fix needs it.
void add_gpu_faults(Judged& judged);

/// A gap, and the scenario that has it. That is empty for a gap of the whole target.
struct PlacedGap {
  gaps::Gap gap;
  std::string scenario;
  /// The user named the scenario, or it is an image's command.
  bool is_asked_for = false;
};

/// Those that show without a process.
std::vector<PlacedGap> gaps_at_rest(const Facts& facts);

/// The driver that the run would meet.
cuda::KnownRelease driver_of(const Facts& facts, const Run& run);

}  // namespace elfcheck::rules
