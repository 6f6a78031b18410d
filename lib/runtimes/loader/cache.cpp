#include "loader/cache.hpp"

#include <elf.h>

#include <algorithm>

#include "loader/cpu.hpp"
#include "support/text.hpp"

namespace elfcheck::loader {
namespace {

constexpr std::string_view kOldMagic = "ld.so-1.7.0";
constexpr std::string_view kNewMagic = "glibc-ld.so.cache1.1";
constexpr std::size_t kOldHeaderSize = 16;
constexpr std::size_t kOldEntrySize = 12;
constexpr std::size_t kNewHeaderSize = 48;
constexpr std::size_t kNewEntrySize = 24;
constexpr std::uint32_t kExtensionMagic = 0xeaa42174;
constexpr std::uint32_t kSubfolderSection = 1;
constexpr std::uint64_t kInSubfolder = std::uint64_t{1} << 62;
constexpr std::uint64_t kLegacyTls = std::uint64_t{1} << 63;
constexpr std::uint64_t kLegacyX86_64 = 2;
// No longer string can be opened, and the limit keeps a file without NULs from costing quadratic time.
constexpr std::size_t kMaxStringSize = 4096;

std::string_view take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

bool suits(std::uint32_t flags, const Machine& machine) {
  // Entries from before the flags named an ABI.
  return flags == machine.cache_flags || (machine.number == EM_386 && flags == 1) ||
         (machine.number == EM_ARM && flags == 3);
}

bool has_legacy_capabilities(const CacheEntry& entry, const Traits& traits) {
  const std::uint64_t supported = kLegacyTls | (traits.x86_64_capability ? kLegacyX86_64 : 0);
  return (entry.capabilities & ~(traits.release < 40 ? supported : 0)) == 0;
}

}  // namespace

int compare_library_names(std::string_view first, std::string_view second) {
  while (!first.empty() && !second.empty()) {
    if (is_digit(first[0]) != is_digit(second[0])) {
      return is_digit(first[0]) ? 1 : -1;
    }
    if (is_digit(first[0])) {
      const std::string_view one = take_number(first);
      const std::string_view other = take_number(second);
      if (one != other) {
        return (one.size() != other.size() ? one.size() < other.size() : one < other) ? -1 : 1;
      }
    } else if (first[0] != second[0]) {
      return static_cast<signed char>(first[0]) < static_cast<signed char>(second[0]) ? -1 : 1;
    } else {
      first.remove_prefix(1);
      second.remove_prefix(1);
    }
  }
  return static_cast<int>(!first.empty()) - static_cast<int>(!second.empty());
}

Cache::Cache(std::string bytes, const Machine& machine)
    : bytes_(std::move(bytes)), big_endian_(machine.byte_order == ELFDATA2MSB) {
  if (bytes_.starts_with(kNewMagic)) {
    read_new_header(0);
    return;
  }
  const std::size_t count = number_at(12);
  const std::size_t end = kOldHeaderSize + count * kOldEntrySize;
  if (!bytes_.starts_with(kOldMagic) || count > kMaxEntries || end > bytes_.size()) {
    return;
  }
  const std::size_t alignment = machine.number == EM_386 ? 4 : 8;
  const std::size_t next = (end + alignment - 1) / alignment * alignment;
  if (next <= bytes_.size() && std::string_view(bytes_).substr(next).starts_with(kNewMagic)) {
    read_new_header(next);
    return;
  }
  count_ = count;
  entries_ = kOldHeaderSize;
  entry_size_ = kOldEntrySize;
  strings_ = end;
}

void Cache::read_new_header(std::size_t start) {
  const std::size_t count = number_at(start + 20);
  if (count > kMaxEntries || start + kNewHeaderSize + count * kNewEntrySize > bytes_.size()) {
    return;
  }
  const unsigned order = static_cast<unsigned char>(bytes_[start + 28]);
  if (order != 0 && (order & 3U) != (big_endian_ ? 3 : 2)) {
    return;
  }
  count_ = count;
  entries_ = start + kNewHeaderSize;
  entry_size_ = kNewEntrySize;
  strings_ = start;
  read_subfolders(number_at(start + 32));
}

void Cache::read_subfolders(std::size_t extension) {
  if (extension == 0 || number_at(extension) != kExtensionMagic) {
    return;
  }
  for (std::size_t left = number_at(extension + 4), at = extension + 8; left != 0 && at < bytes_.size();
       --left, at += 16) {
    if (number_at(at) == kSubfolderSection) {
      subfolders_ = number_at(at + 8);
      subfolder_count_ = number_at(at + 12) / 4;
    }
  }
}

std::uint32_t Cache::number_at(std::size_t offset) const {
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < 4 && offset + 4 <= bytes_.size(); ++i) {
    number = number << 8U | static_cast<unsigned char>(bytes_[offset + (big_endian_ ? i : 3 - i)]);
  }
  return number;
}

std::string_view Cache::string_at(std::size_t offset) const {
  const std::string_view rest =
      std::string_view(bytes_).substr(std::min(strings_ + offset, bytes_.size()), kMaxStringSize);
  return rest.substr(0, rest.find('\0'));
}

std::string_view Cache::name_at(std::size_t index) const {
  return string_at(number_at(entries_ + index * entry_size_ + 4));
}

CacheEntry Cache::at(std::size_t index) const {
  const std::size_t offset = entries_ + index * entry_size_;
  CacheEntry entry{number_at(offset), name_at(index), string_at(number_at(offset + 8))};
  if (entry_size_ == kNewEntrySize) {
    const std::uint32_t low = number_at(offset + (big_endian_ ? 20 : 16));
    entry.capabilities = std::uint64_t{number_at(offset + (big_endian_ ? 16 : 20))} << 32U | low;
    if ((entry.capabilities & kInSubfolder) != 0 && low < subfolder_count_) {
      entry.subfolder = string_at(number_at(subfolders_ + std::size_t{low} * 4));
    }
  }
  return entry;
}

// Bisects at the loader's points, so that a cache out of order hides the same entries.
std::optional<std::size_t> Cache::first_named(std::string_view name) const {
  for (std::size_t left = 0, end = count_; left < end;) {
    std::size_t middle = (left + end - 1) / 2;
    const int order = compare_library_names(name, name_at(middle));
    if (order == 0) {
      while (middle > 0 && compare_library_names(name, name_at(middle - 1)) == 0) {
        --middle;
      }
      return middle;
    }
    if (order < 0) {
      left = middle + 1;
    } else {
      end = middle;
    }
  }
  return std::nullopt;
}

Cache::Choice Cache::choose(std::string_view name, const Traits& traits, int level) const {
  Choice choice;
  int best_level = 0;
  for (std::size_t index = first_named(name).value_or(count_);
       index < count_ && compare_library_names(name, name_at(index)) == 0; ++index) {
    const CacheEntry entry = at(index);
    if (!suits(entry.flags, *traits.machine) || entry.path.empty()) {
      continue;
    }
    if ((entry.capabilities & kInSubfolder) == 0) {
      if (best_level == 0 && has_legacy_capabilities(entry, traits)) {
        choice.path = entry.path;
      }
      if (!choice.path.empty()) {
        break;
      }
    } else if (traits.hwcaps_directories && traits.machine->is_x86_64()) {
      choice.depends_on_cpu = true;
      const int offered = cpu_level(entry.subfolder);
      const int needed =
          traits.checks_isa_level ? static_cast<int>((entry.capabilities >> 32U) & 0x3ffU) + 1 : 1;
      if (offered > std::max(best_level, 1) && offered <= level && needed <= level) {
        best_level = offered;
        choice.path = entry.path;
      }
    }
  }
  return choice;
}

std::string write_cache(std::vector<CacheEntry> entries, const Machine& machine) {
  std::ranges::stable_sort(entries, [](const CacheEntry& one, const CacheEntry& other) {
    if (const int order = compare_library_names(one.name, other.name); order != 0) {
      return order > 0;
    }
    return one.flags != other.flags ? one.flags > other.flags
                                    : !one.subfolder.empty() && other.subfolder.empty();
  });
  const bool big_endian = machine.byte_order == ELFDATA2MSB;
  std::string bytes(kNewMagic);
  const auto put = [&](std::uint64_t number, std::size_t size = 4) {
    for (std::size_t i = 0; i < size; ++i) {
      bytes.push_back(static_cast<char>(number >> (8 * (big_endian ? size - 1 - i : i))));
    }
  };
  std::vector<std::string_view> subfolders;
  for (const CacheEntry& entry : entries) {
    if (!entry.subfolder.empty()) {
      add_once(subfolders, entry.subfolder);
    }
  }
  // The loader merges this list with its own.
  std::ranges::sort(subfolders);
  const std::size_t extension = kNewHeaderSize + entries.size() * kNewEntrySize;
  const std::size_t names = extension + 24;
  std::string strings;
  const auto put_string = [&](std::string_view text) {
    put(names + 4 * subfolders.size() + strings.size());
    strings.append(text).push_back('\0');
  };

  put(entries.size());
  put(0);  // The size of the strings, which no loader reads.
  bytes.append(1, big_endian ? '\3' : '\2').append(3, '\0');
  put(extension);
  bytes.resize(kNewHeaderSize);
  for (const CacheEntry& entry : entries) {
    put(entry.flags);
    put_string(entry.name);
    put_string(entry.path);
    put(0);
    const auto subfolder =
        static_cast<std::uint64_t>(std::ranges::find(subfolders, entry.subfolder) - subfolders.begin());
    put(entry.subfolder.empty() ? entry.capabilities : kInSubfolder | subfolder, 8);
  }
  for (const std::size_t field : std::initializer_list<std::size_t>{kExtensionMagic, 1, kSubfolderSection, 0,
                                                                    names, 4 * subfolders.size()}) {
    put(field);
  }
  for (const std::string_view subfolder : subfolders) {
    put_string(subfolder);
  }
  return bytes + strings;
}

}  // namespace elfcheck::loader
