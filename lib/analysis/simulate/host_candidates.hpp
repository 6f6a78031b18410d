// The files that could be the host of a library that no recipe knows, going by where they lie, their
// names and their packages.
#pragma once

#include "facts/facts.hpp"

namespace elfcheck::simulate {

struct HostCandidate {
  std::string path;
  const elf::Object* file = nullptr;
  /// It has the name of the plug-in's folder or comes with its package, so it need not define anything
  /// itself.
  bool is_related = false;
};

struct HostCandidates {
  /// Each file once, the nearest first.
  std::vector<HostCandidate> files;
  /// A folder of which a limit left files out; empty if there is none.
  std::string left_out_of;
};

/// A soname with a version is that of a library to be linked, which should name what it needs.
bool is_module(const elf::Object& file);
bool needs(const elf::Object& file, std::string_view name);

/// `symbols` are those that the library lacks on its own.
HostCandidates host_candidates(const Facts& facts, const std::string& library,
                               const std::vector<std::string>& symbols);

}  // namespace elfcheck::simulate
