// Finds the file for a name, by glibc's order of places or musl's, and keeps a trace of each place tried.
#pragma once

#include <optional>
#include <string>
#include <system_error>
#include <vector>

#include "loader/candidate.hpp"
#include "loader/state.hpp"

namespace elfcheck::loader {

struct Found {
  /// If a file was chosen or is fatal, it is the last.
  std::vector<Attempt> attempts;
  std::size_t untraced = 0;
  const elf::Object* file = nullptr;
  /// Why the last attempt ended the search with an error.
  std::optional<Objection> objection;
  /// The last errno.
  std::errc error{};
  /// To be added to State::known_absent.
  Directories newly_absent;
  bool saw_wrong_class = false;
  bool depends_on_cpu = false;
};

/// Goes to the filesystem, whatever is loaded already.
Found search_files(const State& state, const std::string& name, ObjectId requester, Search::Cause cause);

}  // namespace elfcheck::loader
