#include "machine_code/program.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "support/text.hpp"

namespace elfcheck::machine_code {
namespace {

constexpr std::string_view kTable = "the code";
constexpr std::size_t kPageSize = 4096;
constexpr std::size_t kMaxPages = 4096;
constexpr std::uint64_t kMaxRelocations = 4'000'000;
constexpr std::uint64_t kMaxFunctionSize = std::uint64_t{1} << 18;

/// It is a template, so files have their own copy, which is better known by name than followed.
bool is_string_constructor(const char* symbol) {
  return std::strncmp(symbol, "_ZNS", 4) == 0 &&
         (glob_matches("_ZNSt7__cxx1112basic_stringIc*EC?I*EPKc*", symbol) ||
          glob_matches("_ZNSsC?I*EPKc*", symbol));
}

/// A null pointer or a small number would lead into the ELF header.
bool is_near_null(Address address) { return address < sizeof(Elf64_Ehdr); }

}  // namespace

Program::Program(const File& file, const elf::Object& object)
    : file_(file), object_(object), decoder_(file, object) {
  std::map<std::uint64_t, std::uint64_t> tags;
  const elf::Segment* dynamic = object.find_segment(PT_DYNAMIC);
  for (std::uint64_t at = 0; dynamic != nullptr && at < dynamic->file_size; at += sizeof(Elf64_Dyn)) {
    const std::uint64_t tag = number_at(dynamic->address + at, 8);
    if (tag == DT_NULL) {
      break;
    }
    tags[tag] = number_at(dynamic->address + at + 8, 8);
  }
  const std::uint64_t sorted =
      std::min(tags[DT_RELACOUNT], tags[DT_RELASZ] / sizeof(Elf64_Rela)) * sizeof(Elf64_Rela);
  relatives_ = {tags[DT_RELA], tags[DT_RELA] + sorted};
  read_relocations(relatives_.end, tags[DT_RELASZ] - sorted);
  read_relocations(tags[DT_JMPREL], tags[DT_PLTRELSZ]);
  std::ranges::stable_sort(relocated_, {}, &Relocated::place);
  plt_entries_ = tags[DT_PLTRELSZ] / sizeof(Elf64_Rela);
}

bool Program::is_x86() const { return object_.header.machine == EM_X86_64; }

void Program::read_relocations(Address table, std::uint64_t size) {
  if (size / sizeof(Elf64_Rela) > kMaxRelocations) {
    throw elf::Damage(kTable, "has too many relocations");
  }
  const elf::SymbolTable& symbols = object_.symbols().table;
  elf::Fields fields = size == 0 ? elf::Fields({}, object_.header)
                                 : decoder_.fields(kTable, decoder_.offset_of(kTable, table), size);
  while (fields.remaining() >= sizeof(Elf64_Rela)) {
    const Address place = fields.u64();
    const std::uint64_t info = fields.u64();
    const std::uint64_t addend = fields.u64();
    const std::uint64_t index = ELF64_R_SYM(info);
    if (ELF64_R_TYPE(info) == (is_x86() ? R_X86_64_RELATIVE : R_AARCH64_RELATIVE)) {
      relocated_.push_back({place, addend});
    } else if (index != 0 && index < symbols.symbols.size()) {
      const elf::Symbol& symbol = symbols.symbols[index];
      const bool is_followed = symbol.is_defined() && !is_string_constructor(symbols.name_of(index));
      relocated_.push_back({place, is_followed ? symbol.value + addend : kImports + index});
    }
  }
}

const elf::Segment* Program::segment_at(Address address) const {
  const auto found = std::ranges::find_if(object_.segments, [&](const elf::Segment& segment) {
    return segment.type == PT_LOAD && address >= segment.address &&
           address - segment.address < segment.file_size;
  });
  return found == object_.segments.end() ? nullptr : &*found;
}

bool Program::is_code(Address address) const {
  const elf::Segment* segment = segment_at(address);
  return segment != nullptr && (segment->flags & PF_X) != 0;
}

std::string_view Program::bytes_at(Address address, std::size_t count) {
  const elf::Segment* segment = segment_at(address);
  if (segment == nullptr) {
    return {};
  }
  count = std::min<std::uint64_t>(count, segment->file_size - (address - segment->address));
  const std::uint64_t start = segment->offset + (address - segment->address);
  decoder_.require(kTable, start, count);
  if (pages_.size() > kMaxPages) {
    pages_.clear();
  }
  joined_.clear();
  for (std::uint64_t offset = start; offset < start + count; offset = start + joined_.size()) {
    // Within the segment, as a file that streamed by may hold nothing else.
    const std::uint64_t begin = std::max(segment->offset, offset - offset % kPageSize);
    std::string& page = pages_[begin];
    if (page.size() <= offset - begin) {
      page.resize(std::min({begin - begin % kPageSize + kPageSize, segment->offset + segment->file_size,
                            file_.size()}) -
                  begin);
      decoder_.read_into(kTable, begin, page);
    }
    if (offset == start && page.size() >= offset - begin + count) {
      return std::string_view(page).substr(offset - begin, count);
    }
    joined_.append(page, offset - begin, count - joined_.size());
  }
  return joined_;
}

std::uint64_t Program::number_at(Address address, std::size_t size) {
  std::uint64_t number = 0;
  const std::string_view bytes = bytes_at(address, size);
  for (std::size_t i = bytes.size(); i-- > 0;) {
    number = number << 8U | static_cast<unsigned char>(bytes[i]);
  }
  return number;
}

std::optional<std::uint64_t> Program::relative_at(Address address) {
  if (const auto known = known_relatives_.find(address); known != known_relatives_.end()) {
    return known->second;
  }
  return known_relatives_[address] = search_relatives(address);
}

std::optional<std::uint64_t> Program::search_relatives(Address address) {
  for (std::uint64_t low = 0, high = (relatives_.end - relatives_.begin) / sizeof(Elf64_Rela); low < high;) {
    const std::uint64_t middle = low + (high - low) / 2;
    const Address entry = relatives_.begin + middle * sizeof(Elf64_Rela);
    const Address place = number_at(entry, 8);
    if (place == address) {
      return number_at(entry + offsetof(Elf64_Rela, r_addend), 8);
    }
    (place < address ? low : high) = place < address ? middle + 1 : middle;
  }
  return std::nullopt;
}

std::optional<std::uint64_t> Program::constant_at(Address address, std::size_t size) {
  const elf::Segment* segment = is_near_null(address) ? nullptr : segment_at(address);
  if (segment == nullptr || (segment->flags & PF_W) == 0) {
    return segment != nullptr ? std::optional(number_at(address, size)) : std::nullopt;
  }
  if (const auto found = std::ranges::lower_bound(relocated_, address, {}, &Relocated::place);
      found != relocated_.end() && found->place == address) {
    return size == 8 ? std::optional(found->value) : std::nullopt;
  }
  if (const std::optional<std::uint64_t> pointer = relative_at(address)) {
    return size == 8 ? pointer : std::nullopt;
  }
  const elf::Segment* frozen = object_.find_segment(PT_GNU_RELRO);
  const std::uint64_t value = number_at(address, size);
  // Packed relocations and programs at a fixed address keep a pointer in its place. A null one ends a table.
  const auto points_somewhere = [&](Address place) {
    return relative_at(place) ||
           (number_at(place, 8) >= kPageSize && segment_at(number_at(place, 8)) != nullptr);
  };
  return (frozen != nullptr && address - frozen->address < frozen->memory_size) ||
                 (size == 8 && points_somewhere(value == 0 ? address - 8 : address))
             ? std::optional(value)
             : std::nullopt;
}

std::optional<char> Program::character_at(Address address) {
  const std::string_view byte = is_near_null(address) ? "" : bytes_at(address, 1);
  return byte.empty() ? std::nullopt : std::optional(byte[0]);
}

std::string_view Program::import_at(Address address) const {
  const elf::SymbolTable& table = object_.symbols().table;
  return address - kImports < table.symbols.size()
             ? table.name_of(static_cast<std::uint32_t>(address - kImports))
             : "";
}

std::vector<Address> Program::slots_of(std::string_view function) const {
  const elf::SymbolTable& table = object_.symbols().table;
  std::vector<Address> slots;
  for (const auto& [place, value] : relocated_) {
    if (value - kImports < table.symbols.size() &&
        table.is_named(static_cast<std::uint32_t>(value - kImports), function)) {
      slots.push_back(place);
    }
  }
  return slots;
}

std::vector<Address> Program::slots_of(Address function) const {
  std::vector<Address> slots;
  for (const auto& [place, value] : relocated_) {
    if (value == function) {
      slots.push_back(place);
    }
  }
  return slots;
}

std::uint64_t Program::function_count() {
  // Version 1, with a count of four bytes and pairs of four-byte offsets from the header: all that linkers
  // write.
  constexpr std::uint64_t kUsualHeader = 0x3b03'1b01;
  const elf::Segment* header = object_.find_segment(PT_GNU_EH_FRAME);
  return header != nullptr && number_at(header->address, 4) == kUsualHeader
             ? number_at(header->address + 8, 4)
             : 0;
}

Address Program::function_start(std::uint64_t index) {
  constexpr std::uint64_t kTableOffset = 12;
  const Address header = object_.find_segment(PT_GNU_EH_FRAME)->address;
  return header + static_cast<std::int32_t>(number_at(header + kTableOffset + 8 * index, 4));
}

Span Program::code_within(const elf::Segment& segment) {
  // With few entries, the table may cover only the start-up code.
  constexpr std::uint64_t kLeastFunctions = 100;
  const Span whole{segment.address, segment.address + segment.file_size};
  const std::uint64_t count = function_count();
  if (count < kLeastFunctions || !whole.holds(function_start(0)) || !whole.holds(function_start(count - 1))) {
    return whole;
  }
  const std::uint64_t before = std::min(function_start(0) - whole.begin, stubs_size()) & ~Address{15};
  return {function_start(0) - before,
          std::min(whole.end, function_start(count - 1) + kMaxFunctionSize + stubs_size())};
}

Span Program::function_around(Address address) {
  const elf::Segment* segment = segment_at(address);
  Span span{segment != nullptr ? segment->address : address, address + kMaxFunctionSize};
  for (std::uint64_t low = 0, high = function_count(); low < high;) {
    const std::uint64_t middle = low + (high - low) / 2;
    const Address start = function_start(middle);
    if (start <= address) {
      span.begin = start;
      low = middle + 1;
    } else {
      span.end = std::min(span.end, start);
      high = middle;
    }
  }
  return address - span.begin > kMaxFunctionSize ? Span() : span;
}

}  // namespace elfcheck::machine_code
