#include "elf/store.hpp"

#include "elf/reader.hpp"
#include "support/failure.hpp"

namespace elfcheck::elf {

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
  const Slot& slot = slots_.get(node.status.id, [&] {
    const Reopen reopen = [files = view.filesystem().get(), path = node.real_path] {
      return files->open(path);
    };
    const auto file = reopen();
    if (!file) {
      return Slot{view.filesystem(), nullptr, file.error()};
    }
    return Slot{view.filesystem(),
                parser_ == Parser::lief ? read_with_lief(**file, reopen) : read_in_place(**file, reopen)};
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
