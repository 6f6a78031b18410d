// /etc/ld.so.cache in its old, new and combined formats.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "loader/traits.hpp"

namespace elfcheck::loader {

inline constexpr std::string_view kCachePath = "/etc/ld.so.cache";

/// The cache's order of names, in which runs of digits compare as numbers. Returns a sign, as strcmp does.
int compare_library_names(std::string_view first, std::string_view second);

struct CacheEntry {
  std::uint32_t flags = 0;
  std::string_view name;
  /// Empty if the entry points outside the file.
  std::string_view path;
  std::uint64_t capabilities = 0;
  /// The folder beneath glibc-hwcaps that it lies in, if any.
  std::string_view subfolder;
};

class Cache {
 public:
  static constexpr std::size_t kMaxEntries = 1'000'000;

  struct Choice {
    std::string_view path;
    /// Another CPU level would choose another entry.
    bool depends_on_cpu = false;
  };

  /// A malformed file gives an empty cache, since the loader ignores it.
  Cache(std::string bytes, const Machine& machine);

  std::size_t size() const { return count_; }
  /// Its views last as long as the cache.
  CacheEntry at(std::size_t index) const;
  Choice choose(std::string_view name, const Traits& traits, int cpu_level) const;

 private:
  std::uint32_t number_at(std::size_t offset) const;
  std::string_view string_at(std::size_t offset) const;
  std::string_view name_at(std::size_t index) const;
  std::optional<std::size_t> first_named(std::string_view name) const;
  void read_new_header(std::size_t start);
  void read_subfolders(std::size_t extension);

  std::string bytes_;
  bool big_endian_;
  std::size_t count_ = 0;
  std::size_t entries_ = 0;
  std::size_t entry_size_ = 0;
  std::size_t strings_ = 0;
  std::size_t subfolders_ = 0;
  std::size_t subfolder_count_ = 0;
};

/// A cache in the new format. Among entries that the loader ranks equal, the earlier one wins.
std::string write_cache(std::vector<CacheEntry> entries, const Machine& machine);

}  // namespace elfcheck::loader
