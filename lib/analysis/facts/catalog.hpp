// Every library that could matter on a target, by file name, whether or not a search would reach it.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "fs/view.hpp"
#include "support/text.hpp"

namespace elfcheck::facts {

class Catalog {
 public:
  using ByName = std::map<std::string, std::vector<std::string>, std::less<>>;

  /// Adds the folder's own entries, once however it is spelt.
  void add_folder(const fs::View& view, const std::string& folder);
  void add_file(const std::string& path);

  /// In the order added, each file once, and no more than `most`.
  std::vector<std::string> copies_of(const fs::View& view, std::string_view name,
                                     std::size_t most = SIZE_MAX) const;
  /// The paths of all names that start so, such as "libcudnn.so".
  std::vector<std::string> starting_with(std::string_view prefix) const;
  const ByName& by_name() const { return by_name_; }

 private:
  ByName by_name_;
  StringSet folders_;
};

}  // namespace elfcheck::facts
