// A place where the analysis gave up. Every engine that cannot tell emits one, so that a pass can say how far
// it reaches.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// Enumerator, public name, and what is left out. docs/gaps.md explains each. A name never changes.
// clang-format off
#define ELFCHECK_GAP_REASONS(X) \
  X(step_limit, "step-limit", python_code) \
  X(nesting_limit, "nesting-limit", python_code) \
  X(unreadable_source, "unreadable-source", python_code) \
  X(no_source, "no-source", python_code) \
  X(zipped_module, "zipped-module", python_code) \
  X(unfollowed_call, "unfollowed-call", python_code) \
  X(computed_library, "computed-library", python_code) \
  X(computed_flags, "computed-flags", python_code) \
  X(unrecorded_source, "unrecorded-source", python_code) \
  X(computed_import, "computed-import", load) \
  X(unfollowed_import, "unfollowed-import", load) \
  X(module_not_installed, "module-not-installed", load) \
  X(unsearched_extension, "unsearched-extension", load) \
  X(unknown_condition, "unknown-condition", other) \
  X(start_up_code, "start-up-code", load) \
  X(module_limit, "module-limit", load) \
  X(other_interpreter, "other-interpreter", load) \
  X(computed_dlopen, "computed-dlopen", load) \
  X(unsearched_code, "unsearched-code", load) \
  X(dlopen_limit, "dlopen-limit", load) \
  X(script_limit, "script-limit", variables) \
  X(unreadable_script, "unreadable-script", variables) \
  X(computed_variable, "computed-variable", variables) \
  X(unfollowed_command, "unfollowed-command", variables) \
  X(changed_files, "changed-files", files) \
  X(uncertain_command, "uncertain-command", load) \
  X(script_may_stop, "script-may-stop", other) \
  X(run_time_variable, "run-time-variable", other) \
  X(computed_command, "computed-command", load) \
  X(unchecked_program, "unchecked-program", load) \
  X(missing_script, "missing-script", load) \
  X(unreadable_file, "unreadable-file", load) \
  X(not_simulated, "not-simulated", load) \
  X(host_limit, "host-limit", other) \
  X(pair_limit, "pair-limit", other) \
  X(fix_limit, "fix-limit", other) \
  X(unreadable_gpu_code, "unreadable-gpu-code", other) \
  X(unread_node_version, "unread-node-version", other) \
  X(unread_cuda_runtime, "unread-cuda-runtime", other) \
  X(unrecorded, "unrecorded", other)
// clang-format on

namespace elfcheck::gaps {

enum class Reason {
#define ELFCHECK_GAP_ENUMERATOR(enumerator, ...) enumerator,
  ELFCHECK_GAP_REASONS(ELFCHECK_GAP_ENUMERATOR)
#undef ELFCHECK_GAP_ENUMERATOR
};

/// What a gap leaves out, which tells what it could prevent.
enum class Unseen {
  /// Python code that may load a library, so that later loads find it in the process.
  python_code,
  /// Shell code that may change the search path.
  variables,
  /// A command that may install or replace files before the program starts.
  files,
  /// A load that may fail, and that nothing else is taken to depend on.
  load,
  other,
};

/// Why a value is not known.
enum class Cause {
  /// It is the result of a call that was not followed.
  skipped_call,
  /// It comes from native code, from a file's contents, or from a part of the standard library that has no
  /// model.
  outside,
  /// It comes from an environment variable whose value a snapshot does not hold.
  withheld,
  /// Any other expression that could not be worked out.
  computed,
};

/// Where an unknown value arose.
struct Origin {
  Cause cause = Cause::computed;
  std::string file;
  std::uint32_t line = 0;

  auto operator<=>(const Origin&) const = default;
};

struct Gap {
  Reason reason;
  /// Empty, and zero, where they are not known.
  std::string file;
  std::uint32_t line = 0;
  /// A name or a cause, as the reason's wording needs it. It goes into reports, so it holds no private text.
  std::string detail;
  /// The scenario could not be followed to its end.
  bool cuts_short = false;
  /// Of the unknown value that it is for, if there is one.
  std::optional<Origin> origin;

  auto operator<=>(const Gap&) const = default;
};

std::string_view name_of(Reason reason);
std::optional<Reason> reason_named(std::string_view name);
Unseen unseen_through(Reason reason);

}  // namespace elfcheck::gaps
