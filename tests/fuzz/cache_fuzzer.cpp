// ld.so.cache in each format and byte order. Whatever is read must survive being written and read again.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "loader/cache.hpp"

using namespace elfcheck::loader;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const Machine& machine : all_machines()) {
    const Traits traits{
        .machine = &machine, .release = 36, .hwcaps_directories = true, .checks_isa_level = true};
    const Cache cache(std::string(data, data + size), machine);
    std::vector<CacheEntry> entries;
    entries.reserve(cache.size());
    for (std::size_t index = 0; index < cache.size(); ++index) {
      cache.choose(entries.emplace_back(cache.at(index)).name, traits, 3);
    }
    const Cache rewritten(write_cache(entries, machine), machine);
    if (rewritten.size() != entries.size()) {
      std::abort();
    }
    for (const CacheEntry& entry : entries) {
      const bool is_plain =
          entry.flags == machine.cache_flags && entry.capabilities == 0 && !entry.path.empty();
      if (is_plain && rewritten.choose(entry.name, traits, 3).path.empty()) {
        std::abort();
      }
    }
  }
  return 0;
}
