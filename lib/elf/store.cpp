#include "elf/store.hpp"

#include "elf/reader.hpp"
#include "support/failure.hpp"

namespace elfcheck::elf {

Store::Store(Parser parser) : parser_(parser) {
  if (parser == Parser::lief && !lief_is_available()) {
    throw Failure("--parser lief: this build of elfcheck has no LIEF");
  }
}

Store::Slot& Store::slot_for(const FileId& id) const {
  {
    const std::shared_lock lock(mutex_);
    if (const auto known = slots_.find(id); known != slots_.end()) {
      return known->second;
    }
  }
  const std::unique_lock lock(mutex_);
  return slots_[id];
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
  Slot& slot = slot_for(node.status.id);
  std::call_once(slot.read, [&] {
    slot.holder = view.filesystem();
    const Reopen reopen = [files = view.filesystem().get(), path = node.real_path] {
      return files->open(path);
    };
    if (const auto file = reopen()) {
      slot.object = parser_ == Parser::lief ? read_with_lief(**file, reopen) : read_in_place(**file, reopen);
    } else {
      slot.error = file.error();
    }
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
