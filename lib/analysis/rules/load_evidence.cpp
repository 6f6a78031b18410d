#include "rules/load_evidence.hpp"

#include <elf.h>

#include <algorithm>

#include "facts/launchers.hpp"
#include "facts/symbols.hpp"
#include "fs/path.hpp"
#include "simulate/host_candidates.hpp"
#include "support/failure.hpp"

namespace elfcheck::rules {
namespace {

class Weigher {
 public:
  Weigher(const simulate::Run& run, const loader::Problem& problem, Evidence evidence)
      : run_(run), plan_(run.plan), facts_(*run.facts), problem_(problem), evidence_(std::move(evidence)) {}

  Evidence weigh() && {
    if (plan_.is_secure) {
      at_most(Reach::conditional);
    }
    if (plan_.is_unaided) {
      evidence_.guess = Guess::launcher;
      at_most(facts::has_launcher(facts_, plan_.path) ? Reach::conditional : Reach::certain);
    }
    if (plan_.role == Role::helper_program) {
      at_most(plan_.company.is_behind_scripts ? Reach::conditional : Reach::certain);
      if (has_other_copy()) {
        evidence_.guess = Guess::launcher;
      }
    }
    if (is_missing() && plan_.python != nullptr && !plan_.python->missing_requirements.empty()) {
      evidence_.guess = Guess::absent_requirement;
    }
    if (plan_.kind == simulate::Plan::Kind::library) {
      weigh_library();
    }
    for (const gaps::Gap& gap : facts_.subject.gaps) {
      if (may_change_search_path(gap) && has_other_copy()) {
        evidence_.gap = gap;
        break;
      }
    }
    return std::move(evidence_);
  }

 private:
  using Kind = loader::Problem::Kind;

  void at_most(Reach reach) { evidence_.reach = std::min(evidence_.reach, reach); }

  static bool may_change_search_path(const gaps::Gap& gap) {
    if (gap.reason == gaps::Reason::computed_variable) {
      return gap.detail == "LD_LIBRARY_PATH" || gap.detail == "LD_PRELOAD";
    }
    return gaps::unseen_through(gap.reason) == gaps::Unseen::variables;
  }

  bool is_missing() const { return problem_.kind == Kind::library_not_found; }

  /// Another search path could lead to another file.
  bool has_other_copy() const {
    if (is_missing()) {
      return count_copies(problem_.library) > 0;
    }
    return problem_.provider != loader::kNoObject && count_copies(run_.name_of(problem_.provider)) > 1;
  }

  std::size_t count_copies(const std::string& name) const {
    return if_recorded([&] { return facts_.catalog->copies_of(facts_.view(), name).size(); }, std::size_t{0});
  }

  /// It would load if a program linked it.
  bool fails_only_in_dlopen() const {
    const elf::Object* file = problem_.kind == Kind::bad_library ? facts_.file(problem_.path) : nullptr;
    return problem_.kind == Kind::static_tls || problem_.kind == Kind::executable_stack ||
           (file != nullptr && (file->dynamic.flags_1 & DF_1_NOOPEN) != 0);
  }

  bool lacks_unversioned_symbol() const {
    return problem_.kind == Kind::undefined_symbol && problem_.library.empty();
  }

  /// A symbol that names no library may be one for the host to define, unless a dependency has others like
  /// it.
  bool lacks_hosts_symbol() const {
    if (!lacks_unversioned_symbol()) {
      return false;
    }
    return std::ranges::none_of(run_.process->searches(), [&](const loader::Search& search) {
      const bool is_dependency = search.requester == problem_.object && search.result != loader::kNoObject &&
                                 search.cause != loader::Search::Cause::dlopen;
      const elf::Object* file = is_dependency ? run_.object(search.result).file : nullptr;
      return file != nullptr &&
             facts::closest_symbol(*file, problem_.symbol).first >= facts::telling_size(problem_.symbol);
    });
  }

  /// Nothing links it, it is not named as a library to be linked, and it is no allocator to be preloaded.
  bool is_made_for_dlopen() const {
    const elf::Object& file = *facts_.file(plan_.path);
    return !plan_.company.is_linked && simulate::is_module(file) && !facts::defines(file, {"malloc"});
  }

  /// CUDA's libraries are what a toolkit is for, whatever programs come with it.
  bool is_what_the_target_is_for() const {
    if (plan_.role == Role::folder_library && plan_.company.has_programs) {
      return facts_.recipes->component_of(fs::name_of(plan_.request)) != nullptr;
    }
    return plan_.role == Role::named || plan_.role == Role::folder_library;
  }

  /// The library was opened on its own, which may not be how anything on the target uses it.
  void weigh_library() {
    if (is_what_the_target_is_for()) {
      at_most(fails_only_in_dlopen() ? Reach::conditional : Reach::certain);
    } else if (fails_only_in_dlopen()) {
      at_most(is_made_for_dlopen() ? Reach::conditional : Reach::optional);
    } else if (plan_.role == Role::addon) {
      // Which addons the JavaScript requires is not followed.
      at_most(plan_.company.has_alternatives && !is_missing() ? Reach::optional : Reach::conditional);
    } else if (plan_.company.has_programs && !facts_.options.all) {
      weigh_beside_programs();
    } else if (plan_.role == Role::system_library) {
      weigh_system_library();
    } else {
      weigh_plug_in();
    }
  }

  /// What the programs load has failed in their own scenarios. The rest often serves a feature that is not
  /// installed, but libraries that do not fit each other are a fault of the folder itself.
  void weigh_beside_programs() {
    at_most(is_missing() || lacks_hosts_symbol() ? Reach::optional : Reach::conditional);
    if (plan_.role == Role::plug_in && has_other_copy()) {
      evidence_.guess = Guess::host;
    }
  }

  void weigh_system_library() {
    if (lacks_unversioned_symbol()) {
      evidence_.guess = Guess::host;
      at_most(lacks_hosts_symbol() ? Reach::optional : Reach::certain);
    }
  }

  void weigh_plug_in() {
    if (lacks_unversioned_symbol()) {
      evidence_.guess = Guess::host;
      at_most(plan_.company.is_linked && lacks_hosts_symbol() ? Reach::optional : Reach::certain);
      return;
    }
    at_most(Reach::conditional);
    if (is_missing() && has_other_copy()) {
      evidence_.guess = Guess::host;
    }
  }

  const simulate::Run& run_;
  const simulate::Plan& plan_;
  const Facts& facts_;
  const loader::Problem& problem_;
  Evidence evidence_;
};

}  // namespace

Evidence evidence_for(const simulate::Run& run, const simulate::Event* event,
                      const loader::Problem& problem) {
  // A function that is bound lazily may never be called.
  Evidence evidence{problem.fatal ? Effect::stops : Effect::may_misbehave, Reach::conditional};
  if (event != nullptr) {
    evidence.reach = event->step.reach;
    evidence.gap = event->gap;
    if (event->is_assumed_preloaded) {
      evidence.guess = Guess::preload;
    }
  }
  return Weigher(run, problem, std::move(evidence)).weigh();
}

}  // namespace elfcheck::rules
