// A change to a target that is simulated and never made.
#pragma once

#include <string>

namespace elfcheck {

/// What a Session is asked to suppose, and what a fix consists of. Paths in `target` are the target's.
struct Change {
  enum class Kind {
    /// The variable `target` becomes `value`. Empty unsets it.
    set_variable,
    /// The file `target` is added or replaced by the file `value` on this host.
    copy_file,
    /// The same, with the bytes of `value`.
    write_file,
    /// `target` becomes a symbolic link whose text is `value`.
    link,
    /// The file, link or folder `target` is taken away.
    remove,
    /// Everyone may read the file `target`, or enter that folder.
    permit,
    /// The wheel, or .deb, .rpm or conda package, `value` on this host is installed.
    install,
    run_ldconfig,
    /// The modules in `value`, with commas between them, are imported in that order.
    order_imports,
  };

  Kind kind = Kind::set_variable;
  // NOLINTBEGIN(readability-redundant-member-init): so that a caller may leave them out without a warning.
  std::string target{};
  std::string value{};
  // NOLINTEND(readability-redundant-member-init)

  bool operator==(const Change&) const = default;
};

}  // namespace elfcheck
