// One request to the loader. Every source of knowledge makes these, and a Run carries them out.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elfcheck/report.hpp"
#include "loader/record.hpp"
#include "python/evaluate/host.hpp"
#include "support/gap.hpp"

namespace elfcheck::simulate {

using Origin = DlopenCall::Source;

/// What the source of a step knows of whether it is made. Ordered, so that the lesser of two is the more
/// doubtful. The rules turn it into a severity.
enum class Reach {
  /// The code survives its failure, or nothing is seen to make it.
  optional,
  /// It lies on some paths only, or depends on a call that may never be made.
  conditional,
  /// It lies on every path of the scenario, which fails with it.
  certain,
};

struct When {
  enum class Moment { start_up, import, running, opening, use };
  Moment moment = Moment::start_up;
  /// The module that is imported, the script that is run, the file that is opened, or a recipe's words for
  /// the use.
  std::string what;
};

struct Step {
  /// Alternatives, tried until one loads. Start-up has none.
  std::vector<std::string> names;
  loader::ObjectId caller = loader::kProgram;
  bool lazy = false;
  bool global = false;
  bool deepbind = false;
  bool noload = false;
  Reach reach = Reach::certain;
  When when;
  Origin origin = Origin::target;
  /// For a possible call: the code cannot do without the library, so it is a failure if there is none.
  bool must_find = false;
};

/// A request as reports list it.
struct Call {
  loader::ObjectId caller = loader::kProgram;
  /// Empty if it is not known.
  std::string name;
  Origin origin = Origin::code;
  /// Empty if no file answers.
  std::string path;
  bool is_on_use = false;
};

/// A module that Python does not find.
struct MissingModule {
  std::string name;
  /// The file that was meant to be it; empty if it is not installed.
  std::string file;
  /// That file is there, and is for another Python or platform.
  bool is_foreign = false;
};

/// A step that was carried out.
struct Event {
  Step step;
  /// That of the name which loaded, or else of the one that got furthest.
  loader::Step result;
  /// What the program prints about the failure, where that is known.
  std::string program_message;
  /// If the failure leaves a framework without the GPU: its label, and all that it misses.
  std::string framework_without_gpu;
  std::vector<std::string> missing_gpu_libraries;
  /// It comes after loading proper, when a library is first used.
  bool on_use = false;
  /// It is a dlopen call that was found in machine code, and that may never be made.
  bool is_possible_call = false;
  /// The Python source that asks for it, if any, and whether that names the library itself.
  python::Site site;
  bool is_named_in_source = false;
  /// What the same code has tried in vain.
  std::vector<std::string> other_candidates;
  /// Code that was not followed, and that may have loaded what the step lacks.
  std::optional<gaps::Gap> gap;
  /// The run went on as if something had loaded the environment's own copy of what the step lacks.
  bool is_assumed_preloaded = false;
  /// Set in place of a result if the loader is never asked.
  std::optional<MissingModule> missing_module;
  std::optional<python::LinkError> link_error;

  /// No file answered to any of the names.
  bool found_nothing() const {
    const loader::Problem* failure = result.first_failure();
    return failure != nullptr && result.root == loader::kNoObject &&
           failure->kind == loader::Problem::Kind::library_not_found;
  }
};

/// Tells a step from the others of its scenario, also after a change has moved its file or its release.
std::string identity_of(const Step& step);

}  // namespace elfcheck::simulate
