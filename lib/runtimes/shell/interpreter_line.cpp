#include "shell/interpreter_line.hpp"

#include "fs/excerpt.hpp"

namespace elfcheck::shell {
namespace {

// Room for the second line of pip's launcher, with a path of any length.
constexpr std::size_t kLauncherSize = 8192;

std::string first_word_of(std::string_view line) {
  line = trim(line, " \t");
  if (line.starts_with('"') || line.starts_with('\'')) {
    return std::string(line.substr(1, line.find(line[0], 1) - 1));
  }
  return std::string(line.substr(0, line.find_first_of(" \t")));
}

IoResult<std::string> take_interpreter(const File& file) {
  const IoResult<std::string> start = fs::read_range(file, 0, kLauncherSize);
  if (!start || !start->starts_with("#!")) {
    return std::string();
  }
  const std::vector<std::string_view> lines = split(*start, "\n");
  // Where Python's path is too long for the kernel, or has a space, pip and uv let the shell start it.
  constexpr std::string_view kHandover = "'''exec' ";
  if (lines[0] == "#!/bin/sh" && lines.size() > 1 && lines[1].starts_with(kHandover)) {
    return first_word_of(lines[1].substr(kHandover.size()));
  }
  return first_word_of(lines[0].substr(2));
}

}  // namespace

std::string lost_interpreter_of(const fs::View& view, const std::string& script) {
  const auto file = view.open(script);
  const auto interpreter =
      file ? fs::excerpt_of(**file, {"script-interpreter", take_interpreter}) : file.error();
  if (!interpreter || !interpreter->starts_with('/')) {
    return {};
  }
  const auto node = view.resolve(*interpreter);
  return !node && node.error() == std::errc::no_such_file_or_directory ? *interpreter : "";
}

}  // namespace elfcheck::shell
