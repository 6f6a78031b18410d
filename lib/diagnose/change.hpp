// A change to the target that may fix something, and the what-if world in which it has been made.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/fault.hpp"
#include "stack/lookalike.hpp"

namespace elfcheck::diagnose {

struct Change {
  /// From the least invasive to the most.
  enum class Kind {
    link,
    drop_entry,
    reorder,
    swap_imports,
    ldconfig,
    permissions,
    preload,
    remove,
    uninstall
  };

  Kind kind = Kind::drop_entry;
  std::string description;
  /// For a change of files or imports. One of variables is spelt from the fields below.
  std::string command;
  /// Set if it is known not to work without trying.
  std::string objection;

  std::optional<std::string> library_path;
  std::optional<std::string> preload;
  std::optional<std::vector<std::string>> imports;
  std::vector<stack::BrokenLink> links;
  std::vector<std::string> removed;
  std::string made_readable;
};

World apply(const Analysis& analysis, const Change& change);
Fix fix_for(const Analysis& analysis, const Change& change);

/// The changes worth trying for a fault whose causes are known, in the order of their kinds.
std::vector<Change> candidate_changes(const Analysis& analysis, const Fault& fault);

/// Puts folders on the search path, last or first.
Change add_to_path(const Analysis& analysis, const std::vector<std::string>& folders, bool first);

/// What to do when nothing on the target can fix it.
std::optional<Fix> advice_for(const Analysis& analysis, const Fault& fault);

/// A pip command for the environment that holds a file, such as `uninstall NAME`.
std::string pip_command(const Analysis& analysis, const stack::Owner& owner, const std::string& arguments);

}  // namespace elfcheck::diagnose
