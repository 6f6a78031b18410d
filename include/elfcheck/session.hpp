// A target that is opened once and asked many things.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "elfcheck/change.hpp"
#include "elfcheck/export.h"
#include "elfcheck/options.hpp"
#include "elfcheck/process.hpp"
#include "elfcheck/report.hpp"
#include "elfcheck/result.hpp"
#include "elfcheck/views.hpp"

namespace elfcheck {

/// A value that never changes: copies are cheap, share all that has been read, and may be used from several
/// threads at once. It does not notice what happens to the target's files after it has read them.
class ELFCHECK_API Session {
 public:
  /// Reads an image, archive or snapshot now, and files on a disk when a question first needs them.
  static Result<Session> open(const Options& options);

  const Options& options() const;
  /// The same target under other options. Those that say what is opened stay as they were: `targets`,
  /// `root`, `filesystem`, `environment`, `working_directory`, `platform`, `tag`, `parser`, `additions` and
  /// `whole_files`. If one of those is given another value than its default, every question gives an Error.
  Session with_options(Options options) const;
  /// The same files, to be asked about these paths among them. With none, about an image's command.
  Session with_targets(std::vector<std::string> paths) const;
  /// The target as it would be after the changes, in their order.
  Result<Session> with_changes(const std::vector<Change>& changes) const;

  /// As the functions of the same names in elfcheck.hpp. Paths are the target's.
  Result<Report> check() const;
  Result<Report> why(const std::string& name) const;
  Result<Report> explain(const std::string& log) const;
  Result<Report> inventory() const;
  Result<Report> needs(const NeedsMode& mode = {}) const;
  Result<Report> ldd(const std::vector<std::string>& paths, const LddMode& mode = {}) const;
  Result<Report> inspect(const std::string& path) const;
  Result<Report> snapshot(const std::string& output_path) const;
  /// With this session as the old target.
  Result<Report> diff(const Session& newer) const;

  Result<FileView> file(const std::string& path) const;
  /// Of the scenario with this name in the report of `check`; by default of the first.
  Result<std::vector<Binding>> bindings(const std::string& scenario = {}) const;
  /// As Process::exec, without reading the target again.
  Result<Process> exec() const;

  /// Otherwise it is a root or an image, with a `/` of its own.
  bool is_on_host() const;
  /// The paths that were named as targets, as the target sees them.
  Result<std::vector<std::string>> named_paths() const;
  Result<Entry> resolve(const std::string& path) const;
  /// Sorted by name.
  Result<std::vector<DirectoryEntry>> list(const std::string& path) const;
  /// From an image or archive, see `Options::whole_files`.
  Result<std::shared_ptr<const File>> read(const std::string& path) const;
  /// Absent if no package claims the file.
  Result<std::optional<Package>> package_of(const std::string& path) const;
  /// The bytes of an /etc/ld.so.cache that leads each file's name to its path. The first of a name wins.
  Result<std::string> loader_cache(const std::vector<LoadedFile>& files) const;

 private:
  struct State;
  explicit Session(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace elfcheck
