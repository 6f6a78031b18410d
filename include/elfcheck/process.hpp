// The simulator one step at a time.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "elfcheck/export.h"
#include "elfcheck/options.hpp"
#include "elfcheck/report.hpp"
#include "elfcheck/result.hpp"
#include "elfcheck/views.hpp"

namespace elfcheck {

/// A simulated process. It is a value: copy it to try two continuations. Copies share the parsed files and
/// may be used from different threads. A reference that it returns describes the moment of that call, and
/// stays valid through later calls of `dlopen`, until the process is destroyed or assigned to.
class ELFCHECK_API Process {
 public:
  /// Starts the program among the options' targets, or a neutral one that needs only libc, and makes the
  /// options' `dlopen` calls. A program that fails to load is no Error: see `findings`.
  static Result<Process> exec(const Options& options);

  /// What this call ran into, without fixes. It succeeded unless one of them is an error.
  Result<std::vector<Finding>> dlopen(const Dlopen& call);

  /// What start-up and all calls so far ran into, and the lazy calls that would now fail. These are the
  /// loader's own: the rules on releases, the driver and GPUs are not applied, as `assumptions` says.
  const std::vector<Finding>& findings() const;
  /// The loaded files and the graph between them.
  const Scenario& scenario() const;
  /// The trace of every search so far, in order.
  const std::vector<Lookup>& searches() const;
  const std::vector<std::string>& assumptions() const;
  /// Every reference of every loaded file.
  Result<std::vector<Binding>> bindings() const;

 private:
  friend class Session;
  struct State;
  explicit Process(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace elfcheck
