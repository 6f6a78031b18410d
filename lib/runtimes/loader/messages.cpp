#include "loader/messages.hpp"

#include <fmt/core.h>

namespace elfcheck::loader {
namespace {

struct Wording {
  std::errc error;
  /// Linux's number, whatever the host's is.
  int number;
  std::string_view glibc;
  std::string_view musl;
  /// glibc's loader has its own few strings until the C library is there.
  bool known_at_start_up;
};

constexpr Wording kWordings[] = {
    {std::errc::operation_not_permitted, 1, "Operation not permitted", "Operation not permitted", true},
    {std::errc::no_such_file_or_directory, 2, "No such file or directory", "No such file or directory", true},
    {std::errc::io_error, 5, "Input/output error", "I/O error", true},
    {std::errc::executable_format_error, 8, "Exec format error", "Exec format error", false},
    {std::errc::permission_denied, 13, "Permission denied", "Permission denied", true},
    {std::errc::not_a_directory, 20, "Not a directory", "Not a directory", false},
    {std::errc::is_a_directory, 21, "Is a directory", "Is a directory", false},
    {std::errc::invalid_argument, 22, "Invalid argument", "Invalid argument", true},
    {std::errc::filename_too_long, 36, "File name too long", "Filename too long", false},
    {std::errc::too_many_symbolic_link_levels, 40, "Too many levels of symbolic links", "Symbolic link loop",
     false},
};

}  // namespace

std::string error_text(const State& state, std::errc error) {
  for (const Wording& wording : kWordings) {
    if (wording.error != error) {
      continue;
    }
    if (state.traits().musl) {
      return std::string(wording.musl);
    }
    return state.step != 0 || wording.known_at_start_up ? std::string(wording.glibc)
                                                        : fmt::format("Error {}", wording.number);
  }
  return describe(error);
}

std::string glibc_fatal_error(const State& state, std::string_view object, std::string_view text,
                              std::string_view occasion) {
  return fmt::format("{}: {}: {}{}{}", state.program_name(), occasion, object, object.empty() ? "" : ": ",
                     text);
}

std::string glibc_error(const State& state, std::string_view object, std::string_view text,
                        std::string_view occasion) {
  return state.step == 0 ? glibc_fatal_error(state, object, text, occasion)
                         : fmt::format("{}{}{}", object, object.empty() ? "" : ": ", text);
}

}  // namespace elfcheck::loader
