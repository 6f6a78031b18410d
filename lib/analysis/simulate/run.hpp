// One plan, simulated: the process, and each step that met a problem with what that problem means.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simulate/plan.hpp"
#include "simulate/step.hpp"

namespace elfcheck::simulate {

struct Run {
  /// Where loading ends and use begins.
  struct Boundary {
    std::size_t objects = 0;
    std::size_t searches = 0;
  };

  Plan plan;
  /// What the process refers to.
  std::shared_ptr<const Facts> facts;
  /// Absent if the file could not be analysed, for the reason in `skipped`.
  std::optional<loader::Process> process;
  std::string skipped;
  /// The steps that met a problem.
  std::vector<Event> events;
  std::vector<Call> calls;
  /// The steps that have brought something into the process or made it global, each with the one name that
  /// worked.
  std::vector<Step> opened;
  /// Every step's identity.
  StringSet attempted;
  std::optional<Boundary> use_begins;
  /// Objects before this one came with the interpreter or a framework, which have plans of their own.
  loader::ObjectId first_own = loader::kProgram;
  std::vector<const recipes::Framework*> frameworks;
  /// Start-up or an import failed, so nothing more runs.
  bool stopped = false;
  /// A recipe says that this process goes on to use the GPU, so what fails then is certain to.
  bool uses_gpu = false;
  /// The package turned out to load nothing, and so is no scenario.
  bool is_idle = false;
  /// What Python source has put into the environment. An empty value is one that is unset or not known.
  Variables changed_variables;
  /// The modules that it has imported, of those that recipes ask about.
  StringSet imported;
  /// The file of each imported module, and whether that is on every path. Only if the options list used
  /// files.
  std::vector<std::pair<std::string, bool>> modules;
  std::vector<std::string> assumptions;
  std::vector<gaps::Gap> gaps;

  const fs::View& view() const { return facts->view(); }
  const loader::LoadedObject& object(loader::ObjectId id) const { return process->objects()[id]; }
  /// Tidied; empty for no object and for the neutral program.
  std::string path_of(loader::ObjectId id) const;
  /// The soname, or else the file name.
  std::string name_of(loader::ObjectId id) const;
  /// The first object in the process whose soname or file name matches.
  loader::ObjectId find_loaded(std::string_view glob) const;
  /// The objects that are files and were not rolled back.
  std::vector<loader::ObjectId> live_objects() const;
  /// As native code would read it now. Empty if it is unset or not known.
  std::string variable(const std::string& name) const;
  bool has_loaded_file_of(const python::Package& package) const;
  bool is_loaded_on_use(loader::ObjectId id) const { return use_begins && id >= use_begins->objects; }
  std::string scenario_name(bool on_use) const;

  void start(loader::Process started);
  void begin_own() { first_own = static_cast<loader::ObjectId>(process->objects().size()); }
  void begin_use();
  void give_up(gaps::Gap gap);
  /// For a source whose next step depends on the result. What it does not record leaves no finding.
  Event attempt(Step step);
  /// Says whether the step succeeded.
  bool record(Event event);
  bool execute(Step step) { return record(attempt(std::move(step))); }
};

/// The path that a search settled on; empty if it found none, or was answered by a loaded object.
std::string chosen_path(const loader::Search& search);

}  // namespace elfcheck::simulate
