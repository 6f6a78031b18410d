#include "elf/store.hpp"

#include <algorithm>
#include <cstring>

#include "elf/reader.hpp"
#include "support/failure.hpp"

namespace elfcheck::elf {

namespace {

bool have_same_symbols(const SymbolTable& one, const SymbolTable& other) {
  const auto same = [&](const Symbol& left, const Symbol& right) {
    return left.info == right.info && left.other == right.other && left.section == right.section &&
           left.value == right.value &&
           std::strcmp(&one.strings[left.name_offset], &other.strings[right.name_offset]) == 0;
  };
  return std::ranges::equal(one.symbols, other.symbols, same) && one.versions == other.versions &&
         one.references == other.references;
}

/// LIEF mends some damage that the loader takes as it stands, and gives up on some that the loader ignores.
std::shared_ptr<const Object> read_with_both(const File& file, const Reopen& reopen) {
  const auto own = read_in_place(file, reopen);
  const auto lief = read_with_lief(file, reopen);
  const bool agree = lief->readability == own->readability && static_cast<const Outline&>(*lief) == *own &&
                     have_same_symbols(lief->symbols().table, own->symbols().table);
  return agree ? lief : own;
}

}  // namespace

Store::Store(Parser parser) : parser_(parser) {
  if (parser == Parser::lief && !lief_is_available()) {
    throw Failure("--parser lief: this build of elfcheck has no LIEF");
  }
}

IoResult<const Object*> Store::open(const fs::View& view, std::string_view path) const {
  const auto node = view.resolve(path);
  if (!node) {
    return node.error();
  }
  return open(view, *node);
}

IoResult<const Object*> Store::open(const fs::View& view, const fs::Node& node) const {
  if (node.status.type != FileType::regular) {
    return node.status.type == FileType::directory ? std::errc::is_a_directory : std::errc::invalid_argument;
  }
  if ((node.status.mode & fs::kWithheld) != 0) {
    return std::errc::permission_denied;
  }
  const Slot& slot = slots_.get(node.status.id, [&] {
    const Reopen reopen = [files = view.filesystem().get(), path = node.real_path] {
      return files->open(path);
    };
    const auto file = reopen();
    if (!file) {
      return Slot{view.filesystem(), nullptr, file.error()};
    }
    return Slot{view.filesystem(),
                parser_ == Parser::lief ? read_with_both(**file, reopen) : read_in_place(**file, reopen)};
  });
  if (!slot.object) {
    return slot.error;
  }
  return slot.object.get();
}

const Object* Store::find(const fs::View& view, std::string_view path) const {
  const auto object = open(view, path);
  return object && (*object)->is_readable() ? *object : nullptr;
}

}  // namespace elfcheck::elf
