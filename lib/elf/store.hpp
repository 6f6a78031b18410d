// Parses each file once, however many paths, scenarios, threads and what-if views lead to it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>
#include <string_view>

#include "elf/object.hpp"
#include "elfcheck/options.hpp"
#include "fs/view.hpp"

namespace elfcheck::elf {

class Store {
 public:
  /// Throws Failure for Parser::lief in a build without it.
  explicit Store(Parser parser = Parser::builtin);

  /// Any regular file that opens gives an Object, which lives as long as the store; see its readability.
  /// Errors are those of fs::View::open.
  IoResult<const Object*> open(const fs::View& view, std::string_view path) const;
  IoResult<const Object*> open(const fs::View& view, const fs::Node& node) const;

  /// Null unless the path leads to a readable ELF file.
  const Object* find(const fs::View& view, std::string_view path) const;

 private:
  struct Slot {
    std::once_flag read;
    /// Keeps the file's identity from being reused.
    std::shared_ptr<const FileSystem> holder;
    std::shared_ptr<const Object> object;
    std::errc error{};
  };

  Slot& slot_for(const FileId& id) const;

  Parser parser_;
  mutable std::shared_mutex mutex_;
  mutable std::map<FileId, Slot> slots_;
};

}  // namespace elfcheck::elf
