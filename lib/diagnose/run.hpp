// One plan, simulated: the process, and each step that met a problem with what that problem means.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/analysis.hpp"

namespace elfcheck::diagnose {

/// How a failed step is to be reported.
struct Stakes {
  Severity severity = Severity::error;
  std::string when;
  std::string program_message;
  /// The step loads a module that nothing was seen to import.
  bool optional_module = false;
  /// The step is part of an import, which stops at its first missing library.
  bool is_import = false;
  std::vector<std::string> evidence;
};

struct Event {
  /// The file name that was asked for; empty for start-up.
  std::string request;
  loader::Step step;
  Stakes stakes;
  /// It comes after loading proper, when a library is first used.
  bool on_use = false;
};

struct Run {
  /// Where loading ends and use begins.
  struct Boundary {
    std::size_t objects = 0;
    std::size_t searches = 0;
  };

  const Plan* plan = nullptr;
  /// Absent if the file could not be analysed, for the reason in `skipped`.
  std::optional<loader::Process> process;
  std::string skipped;
  std::vector<Event> events;
  /// Every step's request, whether or not it met a problem.
  StringSet attempted;
  std::optional<Boundary> use_begins;
  /// Objects before this one came with the interpreter or a framework, which have plans of their own.
  loader::ObjectId first_own = loader::kProgram;
  std::vector<const stack::Framework*> frameworks;
  /// Start-up or an import failed, so nothing more runs.
  bool stopped = false;
  /// A recipe says that this process goes on to use the GPU, so what fails then is certain to.
  bool uses_gpu = false;
  std::vector<std::string> assumptions;

  const loader::LoadedObject& object(loader::ObjectId id) const { return process->objects()[id]; }
  /// Tidied; empty for no object and for the neutral program.
  std::string path_of(loader::ObjectId id) const;
  /// The soname, or else the file name.
  std::string name_of(loader::ObjectId id) const;
  /// The first object in the process whose soname or file name matches.
  loader::ObjectId find_loaded(std::string_view glob) const;
  /// The objects that are files and were not rolled back.
  std::vector<loader::ObjectId> live_objects() const;
  std::string scenario_name(bool on_use) const;

  void start(loader::Process started);
  void begin_use();
  /// Keeps the step if it met any problem.
  void record(const std::string& request, loader::Step step, Stakes stakes);
  /// Makes one of the user's calls. Throws Failure if its caller was never loaded.
  void call(const Dlopen& request);
};

}  // namespace elfcheck::diagnose
