// The symbols that one file refers to and that another, unrelated one defines too. If that one comes first in
// scope, it captures the references.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "elf/object.hpp"

namespace elfcheck {

struct Facts;

namespace facts {

/// The index and the hash of each symbol that a file's relocations name, but for those that are meant to be
/// replaced.
using HashedReferences = std::vector<std::pair<std::uint32_t, std::uint32_t>>;
using FilePair = std::pair<const elf::Object*, const elf::Object*>;

struct FilePairHash {
  std::size_t operator()(const FilePair& pair) const {
    return std::hash<const void*>()(pair.first) * 31 + std::hash<const void*>()(pair.second);
  }
};

/// The user's symbols, by their indexes. It leaves out what is replaced on purpose or to no effect:
/// allocators, string functions, weak definitions, the C++ runtime, and a symbol that both files have under
/// one version.
const std::vector<std::uint32_t>& overlap_of(const Facts& facts, const elf::Object& user,
                                             const elf::Object& captor);

/// Whether both files define the user's symbols with the same sizes, as two builds of one release do.
bool are_of_one_release(const elf::Object& user, const std::vector<std::uint32_t>& symbols,
                        const elf::Object& intended, const elf::Object& captor);

/// Each copy of libstdc++ numbers the facets of its locales itself, and yet the loader makes all copies share
/// the variables that hold those numbers. This is one of them, and the counter that gives the numbers out.
inline constexpr const char* kFacetNumber =
    "_ZNSt7num_putIcSt19ostreambuf_iteratorIcSt11char_traitsIcEEE2idE";
inline constexpr const char* kFacetNumbering = "_ZNKSt6locale2id5_M_idEv";

/// Whether the file is libstdc++, or has it linked in and exports it.
bool has_own_locales(const elf::Object& file);

}  // namespace facts
}  // namespace elfcheck
