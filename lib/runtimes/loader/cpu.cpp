#include "loader/cpu.hpp"

#include <elf.h>

#include <bit>

#include "elf/decoder.hpp"
#include "loader/process.hpp"
#include "support/failure.hpp"

namespace elfcheck::loader {
namespace {

constexpr std::uint32_t kPropertyNote = 5;
constexpr std::uint32_t kNeededFeatures = 0xb0008000;
constexpr std::uint32_t kNeededIsa = 0xc0008002;

std::uint32_t property_of(const elf::Object& file, std::uint32_t wanted) {
  const std::size_t alignment = file.header.elf_class == ELFCLASS64 ? 8 : 4;
  for (const elf::Note& note : file.notes) {
    if (note.type != kPropertyNote || note.owner != "GNU") {
      continue;
    }
    for (std::size_t at = 0; at + 12 <= note.description.size();) {
      elf::Fields fields(std::string_view(note.description).substr(at), file.header);
      const std::uint32_t type = fields.u32();
      const std::size_t size = fields.u32();
      if (type == wanted && size == 4) {
        return fields.u32();
      }
      at += 8 + (size + alignment - 1) / alignment * alignment;
    }
  }
  return 0;
}

}  // namespace

std::string cpu_name(int level) { return level == 1 ? "x86-64" : "x86-64-v" + std::to_string(level); }

int cpu_level(std::string_view cpu) {
  for (int level = 1; level <= kHighestCpuLevel; ++level) {
    if (cpu == cpu_name(level)) {
      return level;
    }
  }
  return cpu == "x86-64-v1" ? 1 : 0;
}

void validate_cpu(std::string_view cpu) {
  if (!cpu.empty() && cpu_level(cpu) == 0) {
    throw Failure("--cpu " + std::string(cpu) + ": not one of x86-64, x86-64-v2, x86-64-v3 and x86-64-v4");
  }
}

std::vector<Subfolder> capability_subfolders(const Traits& traits) {
  std::vector<Subfolder> subfolders;
  if (traits.hwcaps_directories && traits.machine->is_x86_64()) {
    for (int level = kHighestCpuLevel; level > 1; --level) {
      subfolders.push_back({"glibc-hwcaps/" + cpu_name(level) + "/", level});
    }
  }
  if (!traits.legacy_directories) {
    return subfolders;
  }
  std::vector<std::string_view> parts{"tls"};
  if (!traits.machine->platform.empty()) {
    parts.push_back(traits.machine->platform);
  }
  if (traits.machine->is_x86_64() && traits.x86_64_capability) {
    parts.emplace_back("x86_64");
  }
  // Every subset, counting down in binary with the first part as the top bit.
  for (unsigned subset = (1U << parts.size()) - 1; subset != 0; --subset) {
    std::string& path = subfolders.emplace_back().path;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (((subset >> (parts.size() - 1 - part)) & 1U) != 0) {
        path.append(parts[part]).push_back('/');
      }
    }
  }
  return subfolders;
}

int needed_cpu_level(const elf::Object& file) {
  return static_cast<int>(std::bit_width(property_of(file, kNeededIsa)));
}

bool needs_indirect_extern_access(const elf::Object& file) {
  return (property_of(file, kNeededFeatures) & 1U) != 0;
}

}  // namespace elfcheck::loader
