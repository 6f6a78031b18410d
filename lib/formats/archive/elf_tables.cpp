#include "archive/elf_tables.hpp"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "archive/limits.hpp"
#include "elf/read_only_data.hpp"
#include "elf/reader.hpp"
#include "fs/path.hpp"
#include "fs/view.hpp"

namespace elfcheck::archive {
namespace {

class WatchedFile final : public File {
 public:
  explicit WatchedFile(const File& file) : file_(file) {}

  std::uint64_t size() const override { return file_.size(); }

  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    const auto count = file_.read(offset, buffer);
    // The reader tries a wide read before the exact one, so only the last answer tells.
    refused_last = !count;
    if (count) {
      ranges.push_back({offset, *count});
    }
    return count;
  }

  mutable std::vector<Range> ranges;
  mutable bool refused_last = false;

 private:
  const File& file_;
};

std::shared_ptr<const elf::Object> read_object(const File& file) {
  return elf::read_in_place(file, [&file]() -> IoResult<std::shared_ptr<const File>> {
    return std::shared_ptr<const File>(std::shared_ptr<void>(), &file);
  });
}

// musl's loader is its C library, and may bear either name.
bool is_loader(const elf::Object& object, std::string_view path) {
  const auto is_its_name = [](std::string_view name) {
    return name.starts_with("ld") || name.starts_with("libc.");
  };
  return object.header.type == ET_DYN && object.dynamic.dependencies.empty() && object.size <= 16 * kMiB &&
         (is_its_name(fs::name_of(path)) || is_its_name(object.dynamic.soname.value_or("")));
}

bool defines_any(const elf::Object& object, std::string_view prefix) {
  const elf::SymbolTable& table = object.symbols().table;
  for (std::uint32_t index = 0; index < table.symbols.size(); ++index) {
    if (table.symbols[index].is_defined() && std::string_view(table.name_of(index)).starts_with(prefix)) {
      return true;
    }
  }
  return false;
}

bool read_version_symbols(const elf::Object& object, const File& file, const Wanted& wanted) {
  const elf::SymbolTable& table = object.symbols().table;
  bool all_read = true;
  for (std::uint32_t index = 0; index < table.symbols.size(); ++index) {
    if (table.symbols[index].is_defined() && any_glob_matches(wanted.symbols, table.name_of(index))) {
      const auto offset = object.file_offset(table.symbols[index].value);
      all_read &= !offset || fs::read_range(file, *offset, Wanted::kSymbolBytes);
    }
  }
  return all_read;
}

// Nothing says yet where the symbol table is, so this takes every record near the start that could be an
// exported symbol. Wrong guesses cost a few bytes each.
std::vector<Range> guess_symbol_contents(const File& head, std::uint64_t window,
                                         const elf::Outline& outline) {
  constexpr std::size_t kMaxSegments = 32;
  std::vector<Range> ranges;
  const auto start = fs::read_range(head, 0, std::min(window, 8 * kMiB));
  if (!start || outline.segments.size() > kMaxSegments) {
    return ranges;
  }
  for (std::size_t at = 0; at + sizeof(elf::Symbol) <= start->size(); at += alignof(elf::Symbol)) {
    elf::Symbol symbol;
    std::memcpy(&symbol, start->data() + at, sizeof symbol);
    if (symbol.binding() == STB_GLOBAL && (symbol.type() == STT_OBJECT || symbol.type() == STT_FUNC) &&
        symbol.other <= STV_PROTECTED && symbol.is_defined()) {
      if (const auto offset = outline.file_offset(symbol.value)) {
        ranges.push_back({*offset, Wanted::kSymbolBytes});
      }
    }
  }
  return ranges;
}

/// Collects ranges of a file beyond its head, until a number of bytes is used up.
class Budget {
 public:
  Budget(std::vector<Range>& ranges, Range allowed)
      : ranges_(ranges), allowed_(allowed), left_(allowed.offset) {}

  void spend(Range range) {
    if (range.offset >= allowed_.end()) {
      return;
    }
    const std::uint64_t end = range.offset + std::min(range.size, allowed_.end() - range.offset);
    const std::uint64_t begin = std::max(range.offset, allowed_.offset);
    if (begin < end && left_ != 0) {
      ranges_.push_back({begin, std::min(end - begin, left_)});
      left_ -= ranges_.back().size;
    }
  }

 private:
  std::vector<Range>& ranges_;
  Range allowed_;
  std::uint64_t left_;
};

}  // namespace

ElfTables find_tables(const File& file, std::string_view path, const Wanted& wanted) {
  const WatchedFile watched(file);
  const auto object = read_object(watched);
  ElfTables tables{.is_loader = is_loader(*object, path)};
  tables.lacks_tables = !object->symbols().damage.empty() && watched.refused_last;
  tables.lacks_version = wanted.has_symbols(path) && !read_version_symbols(*object, watched, wanted);
  if (wanted.has_constants(path, file.size()) && defines_any(*object, wanted.symbol_prefix_for_constants)) {
    elf::read_only_data(watched);
  }
  tables.ranges = coalesce(std::move(watched.ranges));
  return tables;
}

std::vector<Range> guess_later_tables(const File& head, std::uint64_t window, std::string_view path,
                                      const Wanted& wanted) {
  const auto object = read_object(head);
  const Range beyond{window, head.size() - window};
  std::vector<Range> ranges;

  Budget named(ranges, beyond);
  for (const elf::Segment& segment : object->segments) {
    if (segment.type == PT_DYNAMIC || segment.type == PT_INTERP || segment.type == PT_NOTE ||
        segment.type == PT_GNU_EH_FRAME) {
      named.spend({segment.offset, segment.file_size});
    }
  }
  if (wanted.has_symbols(path)) {
    for (const Range& range : guess_symbol_contents(head, window, *object)) {
      named.spend(range);
    }
  }

  // patchelf appends a segment for the tables that it enlarges, and may move the program headers there
  // too. Go's linker puts its tables among the read-only data.
  Budget segments(ranges, beyond);
  if (object->segments.empty()) {
    segments.spend({head.size() - window, window});
  }
  for (auto segment = object->segments.rbegin(); segment != object->segments.rend(); ++segment) {
    if (segment->type == PT_LOAD && (segment->flags & PF_X) == 0) {
      segments.spend({segment->offset, segment->file_size});
    }
  }
  return coalesce(std::move(ranges));
}

}  // namespace elfcheck::archive
