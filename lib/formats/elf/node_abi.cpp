#include "elf/node_abi.hpp"

#include <elf.h>

#include <map>

#include "elf/decoder.hpp"
#include "elf/reader.hpp"
#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

constexpr std::string_view kNodeStartPrefix = "node_register_module_v";

/// Counts the versions in what looks like a `struct node_module` of node.h, of which Node has one for each of
/// its own modules.
void count_node_modules(std::string_view data, const Header& header, std::map<std::uint32_t, int>& counts) {
  constexpr std::size_t kSize = 64;
  // Node 4 has 46, and each release adds a few.
  constexpr std::uint32_t kLeast = 46;
  constexpr std::uint32_t kMost = 400;
  constexpr std::uint32_t kAllFlags = 15;
  for (std::size_t at = 0; at + kSize <= data.size(); at += 8) {
    Fields fields(data.substr(at, kSize), header);
    const std::uint32_t version = fields.u32();
    if (version < kLeast || version > kMost || fields.u32() > kAllFlags || fields.u64() != 0) {
      continue;
    }
    const std::uint64_t file_name = fields.u64();
    const std::uint64_t plain_start = fields.u64();
    const std::uint64_t start_with_context = fields.u64();
    const std::uint64_t name = fields.u64();
    if (file_name != 0 && name != 0 && (plain_start == 0) != (start_with_context == 0) && fields.u64() == 0 &&
        fields.u64() == 0) {
      ++counts[version];
    }
  }
}

std::optional<std::string> summarise_node_abi(const File& file) {
  constexpr std::uint64_t kMaxData = std::uint64_t{4} << 20;
  const auto object = read_in_place(file, [&]() -> IoResult<std::shared_ptr<const File>> {
    return std::shared_ptr<const File>(std::shared_ptr<const File>(), &file);
  });
  if (!object->is_readable() || object->header.elf_class != ELFCLASS64 || !registers_node_modules(*object)) {
    return std::nullopt;
  }
  std::map<std::uint32_t, int> counts;
  try {
    Decoder decoder(file, *object);
    for (const Segment& segment : object->segments) {
      if (segment.type == PT_LOAD && (segment.flags & PF_W) != 0 && segment.offset <= file.size()) {
        // .data comes last.
        const std::uint64_t skipped = (segment.file_size - std::min(segment.file_size, kMaxData)) / 8 * 8;
        count_node_modules(decoder.bytes("the data", segment.offset + skipped, segment.file_size - skipped),
                           object->header, counts);
      }
    }
  } catch (const Damage&) {
    counts.clear();
  }
  if (!counts.empty()) {
    return std::to_string(
        std::ranges::max_element(counts, {}, [](const auto& each) { return each.second; })->first);
  }
  const SymbolTable& table = object->symbols().table;
  for (std::uint32_t i = 0; i < table.symbols.size(); ++i) {
    if (const std::string_view name = table.name_of(i);
        table.symbols[i].is_defined() && name.starts_with(kNodeStartPrefix)) {
      return std::string(name.substr(kNodeStartPrefix.size()));
    }
  }
  return std::nullopt;
}

}  // namespace

bool registers_node_modules(const Object& object) {
  const SymbolTable& table = object.symbols().table;
  return contains(table.strings, "node_module_register") || contains(table.strings, kNodeStartPrefix);
}

const fs::Summariser& node_abi_summariser() {
  static const fs::Summariser summariser{"node-abi", summarise_node_abi};
  return summariser;
}

}  // namespace elfcheck::elf
