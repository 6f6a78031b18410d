#include "shell/dialect.hpp"

#include "fs/path.hpp"
#include "shell/unknown.hpp"

namespace elfcheck::shell {

bool is_shell_name(std::string_view name) { return is_among(name, "sh bash dash ash"); }

Traits traits_of(const fs::View& view, const std::string& path) {
  const std::string real = view.real_path(path);
  const std::string_view name = fs::name_of(real);
  if (name == "bash") {
    return {.is_posix = fs::name_of(path) == "sh"};
  }
  if (name.starts_with("busybox") || name == "ash") {
    return {Dialect::busybox, true};
  }
  // `sh` may be a copy or a hard link.
  const auto bytes = view.read(real, kMaxShellSize);
  const auto has_text = [&](std::string_view text) { return bytes && contains(*bytes, text); };
  if (has_text("BusyBox")) {
    return {Dialect::busybox, true};
  }
  if (name == "dash" || has_text("Bad substitution")) {
    return {Dialect::dash, true, bytes ? Truth(has_text("pipefail")) : std::nullopt};
  }
  return {.is_posix = true, .is_recognised = has_text("BASH_VERSION")};
}

}  // namespace elfcheck::shell
