#include "report/wording/gaps.hpp"

#include <fmt/format.h>

namespace elfcheck::report {
namespace {

std::string describe_guess(rules::Guess guess) {
  switch (guess) {
    case rules::Guess::host:
      return "The program that opens this library may supply what it lacks. No such program was found.";
    case rules::Guess::launcher:
      return "A script that starts this program may set a search path that prevents it.";
    case rules::Guess::absent_requirement:
      return "A required package that was not given may bring the library.";
    case rules::Guess::preload:
      break;
  }
  return "The environment has a copy of the library, which was assumed to be opened first.";
}

std::string describe_origin(const gaps::Origin& origin) {
  const std::string place = fmt::format("{}:{}", origin.file, origin.line);
  switch (origin.cause) {
    case gaps::Cause::skipped_call:
      return ". It depends on a call at " + place + ", which takes too many steps to follow";
    case gaps::Cause::outside:
      return ". It depends on what " + place + " gets from code or data that is not followed";
    case gaps::Cause::withheld:
      return ". It depends on a variable that " + place + " reads, and that the snapshot does not hold";
    case gaps::Cause::computed:
      break;
  }
  return ". It depends on what " + place + " computes";
}

}  // namespace

std::string describe_gap(const gaps::Gap& gap) {
  using gaps::Reason;
  const std::string place = gap.line == 0 ? gap.file : fmt::format("{}:{}", gap.file, gap.line);
  const std::string script = place.empty() ? "The image's command" : place;
  const std::string origin = gap.origin ? describe_origin(*gap.origin) : "";
  switch (gap.reason) {
    case Reason::step_limit:
      return "The limit on steps of Python was reached at " + place + ", so what follows was not checked";
    case Reason::nesting_limit:
      return place + " nests too deeply to be followed";
    case Reason::unreadable_source:
      return place + " was not followed: " + gap.detail;
    case Reason::no_source:
      return place + " has no source, so what it loads was not checked";
    case Reason::zipped_module:
      return place + " is on Python's path, and the modules in it could not be read";
    case Reason::unfollowed_call:
      return place + " calls a function that may open libraries, and that takes too many steps to follow";
    case Reason::computed_library:
      return place + " opens a library or module whose name could not be worked out" + origin;
    case Reason::computed_flags:
      return place + " imports an extension module with dlopen flags that could not be worked out" + origin;
    case Reason::unrecorded_source:
      return "The snapshot lacks some Python source or files that imports use. A new snapshot would hold "
             "them";
    case Reason::computed_import:
      return place + " imports a module whose name could not be worked out" + origin;
    case Reason::unfollowed_import:
      return "The function at " + place + " may import modules, and some of its calls were not followed";
    case Reason::module_not_installed:
      return place + " imports " + gap.detail +
             ", which is not installed. It is assumed to come from elsewhere";
    case Reason::unsearched_extension:
      return place + " could not be searched for the modules that it imports while it starts";
    case Reason::unknown_condition:
      return place + " lies under a condition that could not be worked out" + origin;
    case Reason::start_up_code:
      return place + " runs code. Packages that it adds were checked only where something imports them";
    case Reason::module_limit:
      return place + " has too many modules to follow each. --import follows any";
    case Reason::other_interpreter:
      return place + " is not a CPython environment, so its packages were not checked";
    case Reason::computed_dlopen:
      return place + " calls dlopen with a name that could not be worked out";
    case Reason::unsearched_code:
      return place + " could not be searched for its dlopen calls";
    case Reason::dlopen_limit:
      return "The limit on dlopen calls was reached at " + place + ", so later ones were not tried";
    case Reason::script_limit:
      return script + " is too long or too deeply nested to be followed to its end";
    case Reason::unreadable_script:
      return script + " could not be read as a shell script";
    case Reason::computed_variable:
      return "Only running the scripts would tell " + gap.detail +
             " in full, so its known entries were taken";
    case Reason::unfollowed_command:
      return script + " has a command whose effect could not be worked out";
    case Reason::changed_files:
      return script + " " + gap.detail +
             " before its program starts, and the files were checked as the image has them";
    case Reason::uncertain_command:
      return script + " may start another program than the one that was checked, or none";
    case Reason::script_may_stop:
      return script + " may end the container, on a condition that only running it would tell";
    case Reason::run_time_variable:
      return script + " goes on only with " + gap.detail +
             ", which was taken to be given when the container starts";
    case Reason::computed_command:
      return script + " ends in a program whose name could not be worked out";
    case Reason::unchecked_program:
      return place + " runs before the search path is changed, and was not checked";
    case Reason::missing_script:
      return "The command has Python run " + (place.empty() ? "a computed name" : place) +
             ", which is no source file of the image";
    case Reason::unreadable_file:
      return place + " " + gap.detail;
    case Reason::not_simulated:
      return gap.detail;
    case Reason::host_limit:
      return place + " has too many files to try each as the host of a plug-in";
    case Reason::pair_limit:
      return "Only " + gap.detail + " pairs of packages in " + place +
             " were imported in both orders. --import tries any";
    case Reason::fix_limit:
      return "The search for fixes stopped after " + gap.detail +
             " simulations, so later findings have no verified fix. Check their files on their own";
    case Reason::unreadable_gpu_code:
      return "The GPU code of " + place + " could not be read";
    case Reason::unread_node_version:
      return "The NODE_MODULE_VERSION of " + place + " could not be read";
    case Reason::unread_cuda_runtime:
      return place +
             " may have a CUDA runtime linked in, whose release could not be read and held against the "
             "driver";
    case Reason::unrecorded:
      break;
  }
  return "The snapshot is from an earlier release, and lacks files that this one reads, such as " + place;
}

Gap gap_of(const rules::PlacedGap& placed) {
  const gaps::Gap& gap = placed.gap;
  return {.reason = std::string(gaps::name_of(gap.reason)),
          .scenario = placed.scenario,
          .cut_short = gap.cuts_short,
          .file = gap.file,
          .line = gap.line,
          .message = describe_gap(gap) + ".",
          .hides_load = gaps::unseen_through(gap.reason) != gaps::Unseen::other};
}

std::vector<std::string> describe_doubts(const rules::Evidence& evidence) {
  std::vector<std::string> sentences;
  if (evidence.guess) {
    sentences.push_back(describe_guess(*evidence.guess));
  }
  if (evidence.gap) {
    sentences.push_back("Code that was not followed may prevent it: " + describe_gap(*evidence.gap) + ".");
  }
  return sentences;
}

}  // namespace elfcheck::report
