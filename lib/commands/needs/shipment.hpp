// The files that a target's scenarios use, with the links on the way to each.
#pragma once

#include <map>
#include <set>

#include "elfcheck/session.hpp"
#include "support/failure.hpp"

namespace elfcheck::commands {

template <typename T>
T answer_in(Result<T> result) {
  if (result) {
    return *std::move(result);
  }
  if (result.error().cancelled) {
    throw Cancelled();
  }
  throw Failure(result.error().message);
}

/// Throws Cancelled if the caller has asked to stop.
void check_for_stop(const Session& session);
bool is_elf_file(const Session& session, const std::string& path);

class Shipment {
 public:
  /// `named` has the real paths of the folders that the user named.
  Shipment(Session session, std::vector<std::string> named)
      : session_(std::move(session)), named_(std::move(named)) {}

  /// With `is_certain` false, all of it is only possible.
  void add(const Scenario& scenario, bool is_certain);
  /// The programs and libraries among the files, for which no scenario has shown what they need. Each is
  /// given once.
  std::vector<std::string> take_unloaded();

  /// By path.
  const std::map<std::string, NeededFile>& files() const { return files_; }
  /// The real paths of the programs and libraries.
  const std::set<std::string>& binaries() const { return binaries_; }
  /// The libraries that a loader cache should lead to: first those that it led to.
  std::vector<LoadedFile> for_cache() const;
  bool has_named_folders() const { return !named_.empty(); }

 private:
  void add_loaded(const Scenario& scenario, const LoadedFile& file, bool is_certain);
  /// Gives the real path; empty if it leads nowhere.
  std::string add_path(const std::string& path, const std::string& reason, bool is_certain, int depth = 0);
  void add_entry(NeededFile file);
  void add_matches(const DlopenCall& call);

  Session session_;
  std::vector<std::string> named_;
  std::map<std::string, NeededFile> files_;
  std::set<std::string> folders_;
  std::set<std::string> binaries_;
  std::set<std::string> examined_;
  std::vector<LoadedFile> searched_;
};

}  // namespace elfcheck::commands
