// The target's distribution, and which of its packages has a library.
#pragma once

#include <optional>
#include <string>

#include "fs/view.hpp"

namespace elfcheck::installed {

enum class Manager { pip, conda, apt, dnf, yum, zypper, apk };

class System {
 public:
  /// From os-release.
  explicit System(const fs::View& view);

  /// Nothing for a distribution that is not known.
  std::optional<Manager> manager() const { return manager_; }

  /// What its package manager takes for the soname; empty if no package is known to have it.
  std::string provider_of(std::string_view soname, bool is_64_bit) const;
  /// Such as libmagic.so.1 for libmagic.so; empty if that is not known.
  std::string newest_soname(std::string_view unversioned) const;

 private:
  std::optional<Manager> manager_;
  /// As the table marks its releases. Ubuntu's lie between Debian's, so it takes two, the nearest first.
  std::string releases_;
};

}  // namespace elfcheck::installed
