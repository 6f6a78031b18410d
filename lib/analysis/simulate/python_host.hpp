// Carries out the loads that the evaluator meets, and keeps those that fail until their meaning is known.
#pragma once

#include <map>

#include "python/evaluate/host.hpp"
#include "simulate/run.hpp"

namespace elfcheck::simulate {

struct FailedLoad {
  enum class Kind { load, search, symbol, module, link };
  Kind kind = Kind::load;
  Event event;
  /// The folder or file of the top-level package whose source asked.
  std::string asker;
  /// It has a finding, or the code has gone on to load what it was after.
  bool is_settled = false;
};

class PythonHost final : public python::Host {
 public:
  explicit PythonHost(Run& run) : run_(run), python_(*run.plan.python) {}

  std::vector<std::string> look(python::Look what, const std::string& path) override {
    return python::look_in(view(), what, path);
  }
  std::optional<std::string> variable(const std::string& name) override;
  void set_variable(const std::string& name, const std::string& value) override {
    run_.changed_variables[name] = value;
  }
  std::string mapped_files() override;
  python::Answer open(const python::Load& load, const python::Site& site) override;
  python::Answer find_symbol(python::Handle library, const std::string& name,
                             const python::Site& site) override;
  python::Answer find_library(const std::string& name, const std::string& library_path,
                              const python::Site& site) override;
  std::vector<std::string> files_needed_by(python::Handle library) override;
  python::FailureId miss_module(const std::string& name, const std::string& file,
                                const python::Site& site) override;
  python::FailureId note_link_error(python::LinkError error) override;
  python::Answer begin_package(const std::string& name, const python::Site& site) override;
  python::Answer end_package(const std::string& name, const python::Site& site) override;
  bool lists_modules() override { return run_.facts->options.list_used_files; }
  void note_module(const std::string& file, bool is_certain) override {
    run_.modules.emplace_back(file, is_certain);
  }
  void give_up(gaps::Gap gap) override;

  /// By their ids.
  std::vector<FailedLoad>& failed_loads() { return failed_loads_; }
  /// Whether the source has opened a library by name, or may have.
  bool has_opened_libraries() const { return !openers_.empty(); }
  /// The folders and files of the top-level packages whose source did.
  const StringSet& openers() const { return openers_; }

 private:
  const fs::View& view() const { return run_.view(); }
  python::Answer fail(FailedLoad::Kind kind, Event event, const python::Site& site);
  python::Answer follow_recipe(const std::string& name, bool after_source, const python::Site& site);
  loader::ObjectId caller_for(python::Load::Way way) const;
  const std::vector<loader::ObjectId>& scope_of(loader::ObjectId library);
  std::string package_of(const std::string& path) const;

  Run& run_;
  const Python& python_;
  std::vector<FailedLoad> failed_loads_;
  std::map<loader::ObjectId, std::vector<loader::ObjectId>> scopes_;
  StringSet openers_;
  /// The last place where code that was not followed may have loaded a library.
  std::optional<gaps::Gap> unseen_code_;
};

/// For code that could not be followed: tries again after opening the environment's own copy of each library
/// that is missing. If the step then succeeds, its first failure is recorded, as one that `gap` may prevent.
Event attempt_with_preloads(Run& run, const Step& step, const std::optional<gaps::Gap>& gap = std::nullopt);
/// Whether all that a failed load lacks is symbols that name no library.
bool lacks_only_symbols(const loader::Step& result);

}  // namespace elfcheck::simulate
