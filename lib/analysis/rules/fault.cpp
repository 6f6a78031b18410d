#include "rules/fault.hpp"

#include "fs/path.hpp"

namespace elfcheck::rules {
namespace {

/// Each package of a pair loads on its own, so a failure is one of order, and the rest is reported already.
void keep_what_order_causes(Faults& faults) {
  std::erase_if(faults, [](const Fault& fault) {
    return fault.severity() != Severity::error && fault.code != Code::duplicate_runtime &&
           fault.code != Code::captured_symbols && fault.code != Code::foreign_plug_in;
  });
  for (Fault& fault : faults) {
    if (fault.severity() == Severity::error) {
      fault.shown_as = Code::import_order;
      fault.evidence.reach = Reach::conditional;
    }
  }
}

}  // namespace

const loader::Search* Fault::failed_search() const {
  const loader::SearchId search = load() != nullptr ? load()->problem.search : loader::kNoSearch;
  return search == loader::kNoSearch ? nullptr : &run->process->searches()[search];
}

std::string Fault::key_of_file() const {
  return key_for(object_id != loader::kNoObject && object.starts_with('/') ? run->view().real_path(object)
                                                                           : object);
}

std::string Fault::key_for(const std::string& path) const {
  // A scenario that the user asked for must not be merged into one that only warns.
  if (const auto* cut = std::get_if<CutShort>(&details)) {
    return join({std::string(gaps::name_of(cut->gap.reason)), path, cut->is_asked_for ? "asked" : ""},
                std::string_view("\0", 1));
  }
  // Any number of files may have the runtime of one CUDA, and any number may call iconv.
  if (code == Code::driver_too_old && std::holds_alternative<DriverTooOld>(details)) {
    return "driver-too-old " + Release(version).first(1).text();
  }
  if (code == Code::gconv_missing) {
    return "gconv-missing " + provider;
  }
  if (const auto* unmet = std::get_if<facts::Unmet>(&details)) {
    return "broken-pin " + unmet->wanted_by.distribution->metadata_path + " " + unmet->requirement.name;
  }
  // One header is wrong about all the parts in a folder.
  const std::string culprit(code == Code::outside_library   ? std::string_view()
                            : code == Code::header_mismatch ? fs::parent_of(provider)
                            : provider.empty()              ? library
                                                            : provider);
  return join({std::string(row_of(shown_as == Code::optional_module ? *shown_as : code).name), path, culprit},
              std::string_view("\0", 1));
}

Fault in_run(const Run& run, Fault fault, bool on_use) {
  fault.run = &run;
  fault.scenario = run.scenario_name(on_use);
  fault.object = fault.object_id == loader::kNoObject ? fault.object : run.path_of(fault.object_id);
  fault.provider = fault.provider_id == loader::kNoObject ? fault.provider : run.path_of(fault.provider_id);
  return fault;
}

namespace {

Judged judge_as_it_is(std::shared_ptr<const Run> shared) {
  const Run& run = *shared;
  Judged judged{std::move(shared)};
  if (run.plan.is_unaided && (!run.process || run.process->is_static())) {
    return judged;
  }
  if (!run.process) {
    const bool is_cut_short = std::ranges::any_of(run.gaps, &gaps::Gap::cuts_short);
    judged.faults.push_back(in_run(run, {.code = Code::not_analysed,
                                         .evidence = {is_cut_short ? Effect::may_misbehave : Effect::none},
                                         .object = run.plan.path}));
    return judged;
  }
  if (run.process->is_static()) {
    judged.faults.push_back(in_run(run, {.code = Code::static_program, .object = run.plan.path}));
    return judged;
  }
  add_load_faults(*run.facts, run, judged.faults);
  // The other rules would judge files that may never be loaded, or repeat what the program's own plan shows.
  if (run.plan.then_possible_calls || run.plan.is_unaided) {
    return judged;
  }
  for (RunRule* rule : {add_version_faults, add_driver_faults, add_declared_faults, add_copy_faults,
                        add_pin_faults, add_capture_faults, add_host_faults}) {
    if (!run.stopped) {
      rule(*run.facts, run, judged.faults);
    }
  }
  if (!run.stopped) {
    add_static_runtime_faults(judged);
    add_node_faults(judged);
  }
  add_link_faults(*run.facts, run, judged.faults);
  add_install_faults(*run.facts, run, judged.faults);
  add_cut_short_faults(*run.facts, run, judged.faults);
  if (run.plan.kind == Plan::Kind::import_pair) {
    keep_what_order_causes(judged.faults);
  }
  return judged;
}

}  // namespace

Judged judge(std::shared_ptr<const Run> shared) {
  Judged judged = judge_as_it_is(std::move(shared));
  const std::vector<gaps::Gap>& at_start = judged.run->facts->subject.gaps;
  const auto change = std::ranges::find(
      at_start, gaps::Unseen::files, [](const gaps::Gap& gap) { return gaps::unseen_through(gap.reason); });
  for (Fault& fault : judged.faults) {
    if (change != at_start.end() && fault.severity() == Severity::error) {
      fault.evidence.gap = *change;
    }
  }
  return judged;
}

Faults faults_at_rest(const Facts& facts) {
  Faults faults;
  for (TargetRule* rule : {add_broken_links, add_incompatible_copies, add_metadata_faults,
                           add_container_faults, add_cut_short_targets}) {
    rule(facts, faults);
  }
  return faults;
}

}  // namespace elfcheck::rules
