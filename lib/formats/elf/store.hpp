// Parses each file once, however many paths, scenarios, threads and what-if views lead to it.
#pragma once

#include <memory>
#include <string_view>

#include "elf/object.hpp"
#include "elfcheck/options.hpp"
#include "fs/memo.hpp"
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
    /// Keeps the file's identity from being reused.
    std::shared_ptr<const FileSystem> holder;
    std::shared_ptr<const Object> object;
    std::errc error{};
  };

  struct IdHash {
    std::size_t operator()(const FileId& id) const { return id.inode + 31 * id.device; }
  };

  Parser parser_;
  fs::Memo<FileId, Slot, IdHash> slots_;
};

}  // namespace elfcheck::elf
