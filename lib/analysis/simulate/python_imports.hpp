// Follows imports in one process, and says what each failure on the way means.
#pragma once

#include "python/evaluate/evaluation.hpp"
#include "simulate/python_host.hpp"

namespace elfcheck::simulate {

class Imports {
 public:
  explicit Imports(Run& run);

  python::Evaluation& evaluation() { return evaluation_; }
  PythonHost& host() { return host_; }

  /// Makes an event of each exception: no surer than `ceiling`, and conditional unless it is certain.
  void record(const python::ImportResult& result, const When& when, Reach ceiling);
  /// An import that the scenario cannot do without.
  void require(const python::ImportResult& result, const When& when);
  void import(const std::string& module) {
    require(evaluation_.import(module), {When::Moment::import, module});
  }

  /// For what the scenario imports from here on, which the package can do without.
  void leave_out_link_errors() { link_reach_.reset(); }
  /// The failure that tells most about an exception.
  FailedLoad& main_cause(const std::vector<python::FailureId>& causes);
  bool has_tried(const std::string& path);
  /// Whether the load lacks a library that the source has tried in vain to open, or that such a one lacks.
  bool follows_from_failed_load(const Event& event);

  /// Makes a note for each package that goes on after a failure. Comes last.
  void record_fallbacks();

 private:
  const python::Uncaught* ending_exception(const python::ImportResult& result);
  void record_failed_load(FailedLoad& failed, const std::vector<python::FailureId>& others, Reach reach);
  bool is_for_another_release(const FailedLoad& failed) const;

  Run& run_;
  PythonHost host_;
  python::Evaluation evaluation_;
  /// Absent where link errors make no finding.
  std::optional<Reach> link_reach_;
  /// Each package with what it lacks, so that this is said once.
  StringSet said_;
};

/// Whether the file is linked against a framework that it is no part of.
bool is_built_on_framework(const Run& run, const std::string& path);

}  // namespace elfcheck::simulate
