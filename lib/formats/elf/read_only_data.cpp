#include "elf/read_only_data.hpp"

#include <elf.h>

#include <cstdint>
#include <vector>

#include "elf/decoder.hpp"
#include "elf/reader.hpp"
#include "elf/sections.hpp"

namespace elfcheck::elf {
namespace {

constexpr std::string_view kConstantsTable = "the constants";

struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

std::vector<Extent> find_constants(Decoder& decoder, const Outline& outline) {
  for (const Section& section : read_sections(decoder)) {
    if (section.name == ".rodata") {
      return {{section.offset, section.size}};
    }
  }
  std::vector<Extent> extents;
  for (const Segment& segment : outline.segments) {
    if (segment.type == PT_LOAD && (segment.flags & PF_W) == 0) {
      extents.push_back({segment.offset, segment.file_size});
    }
  }
  return extents;
}

}  // namespace

std::optional<std::string> read_only_data(const File& file) {
  const std::shared_ptr<const Object> object = read_in_place(file, {});
  if (!object->is_readable()) {
    return std::nullopt;
  }
  try {
    Decoder decoder(file, *object);
    std::string data;
    for (const Extent& extent : find_constants(decoder, *object)) {
      decoder.require(kConstantsTable, extent.offset, extent.size);
      // Only segments that overlap can add up to more.
      if (data.size() + extent.size > file.size()) {
        break;
      }
      data.resize(data.size() + extent.size);
      decoder.read_into(kConstantsTable, extent.offset, std::span(data).last(extent.size));
    }
    return data;
  } catch (const Damage&) {
    return std::nullopt;
  }
}

}  // namespace elfcheck::elf
