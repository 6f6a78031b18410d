// Which wheels pip would install, by their compatibility tags.
#pragma once

#include <string>
#include <string_view>

#include "support/release.hpp"

namespace elfcheck::installed {

/// A CPython on Linux. What is empty is unknown, and rules nothing out.
struct WheelHost {
  Release python;
  std::string abi_flags;
  std::string machine;
  /// "glibc" or "musl".
  std::string libc;
  Release libc_release;
};

/// `tag` is such as "cp38-abi3-manylinux2014_x86_64.manylinux_2_17_x86_64".
bool is_supported_tag(std::string_view tag, const WheelHost& host);

/// The tag in a name of the form NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl; empty for any other name.
std::string tag_in_file_name(std::string_view name);

}  // namespace elfcheck::installed
