#include "installed/wheel_tags.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "support/text.hpp"

namespace elfcheck::installed {
namespace {

constexpr auto kOlderNames =
    std::to_array<std::pair<std::string_view, std::string_view>>({{"manylinux1_", "manylinux_2_5_"},
                                                                  {"manylinux2010_", "manylinux_2_12_"},
                                                                  {"manylinux2014_", "manylinux_2_17_"}});

bool fits_platform(std::string platform, const WheelHost& host) {
  for (const auto& [older, newer] : kOlderNames) {
    platform = replace_all(platform, older, newer);
  }
  const std::vector<std::string_view> parts = split(platform, "_");
  const auto fits_machine = [&](std::size_t part) {
    const std::string_view machine = std::string_view(platform).substr(parts[part].data() - platform.data());
    // An ELF header does not tell which 32-bit ARM a machine is.
    return host.machine.empty() || machine == host.machine ||
           (machine.starts_with("armv") && host.machine.starts_with("armv"));
  };
  if (parts.size() >= 2 && parts[0] == "linux") {
    return fits_machine(1);
  }
  if (parts.size() < 4 || (parts[0] != "manylinux" && parts[0] != "musllinux")) {
    return false;
  }
  return fits_machine(3) && (host.libc.empty() || (host.libc == "musl") == (parts[0] == "musllinux")) &&
         (!host.libc_release || Release(fmt::format("{}.{}", parts[1], parts[2])) <= host.libc_release);
}

/// Whether the tag is `kind` and then this Python's release, or an earlier one from `least_minor` on.
bool names_up_to(std::string_view tag, std::string_view kind, unsigned long least_minor,
                 const Release& python) {
  const std::string start = fmt::format("{}{}", kind, python[0]);
  const Release minor(tag.starts_with(start) ? tag.substr(start.size()) : "");
  return minor && tag == start + minor.text() && minor[0] >= least_minor && minor[0] <= python[1];
}

bool fits_python(std::string_view interpreter, std::string_view abi, const WheelHost& host) {
  const Release& python = host.python;
  if (!python) {
    return true;
  }
  const std::string own = fmt::format("cp{}{}", python[0], python[1]);
  if (abi == "none") {
    return interpreter == own || interpreter == fmt::format("py{}", python[0]) ||
           names_up_to(interpreter, "py", 0, python);
  }
  if (abi == (contains(host.abi_flags, "t") ? "abi3t" : "abi3")) {
    return python[0] >= 3 && names_up_to(interpreter, "cp", 2, python);
  }
  // Since 3.8 a debug build also takes the ordinary ABI. Python 2's flags are in no file's name.
  return interpreter == own &&
         (abi == own + host.abi_flags || (python[0] == 2 && abi.starts_with(own)) ||
          (python >= Release("3.8") && abi == own + replace_all(host.abi_flags, "d", "")));
}

}  // namespace

bool is_supported_tag(std::string_view tag, const WheelHost& host) {
  // Real tags are far shorter, and the work grows with the square.
  constexpr std::size_t kMaxTagSize = 1024;
  const std::string lower = to_lower(tag.substr(0, kMaxTagSize));
  const std::vector<std::string_view> parts = split(lower, "-");
  if (parts.size() != 3) {
    return false;
  }
  const std::vector<std::string_view> platforms = split(parts[2], ".");
  const bool has_platform = std::ranges::any_of(
      platforms, [&](std::string_view each) { return fits_platform(std::string(each), host); });
  return std::ranges::any_of(split(parts[1], "."), [&](std::string_view abi) {
    return (has_platform || (abi == "none" && has(platforms, "any"))) &&
           std::ranges::any_of(split(parts[0], "."),
                               [&](std::string_view each) { return fits_python(each, abi, host); });
  });
}

std::string tag_in_file_name(std::string_view name) {
  constexpr std::string_view kEnding = ".whl";
  const std::vector<std::string_view> parts = split(name, "-");
  if (!name.ends_with(kEnding) || parts.size() < 5 || parts.size() > 6 || !Release(parts[1]) ||
      contains(name, " ")) {
    return {};
  }
  name.remove_suffix(kEnding.size());
  return std::string(name.substr(parts[parts.size() - 3].data() - name.data()));
}

}  // namespace elfcheck::installed
