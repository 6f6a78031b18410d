// `read` and `mapfile`.
#include "shell/interpreter.hpp"
#include "shell/options.hpp"

namespace elfcheck::shell {
namespace {

/// Takes a field and its separator off the line. The last variable gets all that is left.
std::string cut_field(std::string_view& line, const std::string& separators, bool is_last) {
  std::string blanks = separators;
  std::erase_if(blanks, [](char c) { return !contains(" \t\n", {&c, 1}); });
  const std::string_view all = trim(line, blanks);
  const std::size_t end = std::min(all.find_first_of(separators), all.size());
  line = trim(all.substr(end), blanks);
  line.remove_prefix(!line.empty() && contains(separators, line.substr(0, 1)) ? 1 : 0);
  return std::string(is_last && !line.empty() ? all : all.substr(0, end));
}

}  // namespace

void Interpreter::run_read(const Words& words) {
  const std::optional<Given> given = read_options(words, is_bash()                    ? "rsa:d:p:n:N:t:u:"
                                                         : dialect() == Dialect::dash ? "rp:"
                                                                                      : "rsd:p:n:t:u:");
  if (!given) {
    lose_track();
    return;
  }
  const Words names = !given->operands.empty() ? given->operands : Words{"REPLY"};
  std::string& input = state_.inputs.back();
  const std::string delimiter = given->value('d', "\n").substr(0, 1);
  const std::size_t end = delimiter.empty() ? std::string::npos : input.find(delimiter);
  const std::string line = input.substr(0, end);
  const std::string between = given->operands.empty() && !given->has('a') ? "" : separators();
  const bool is_told = spend(input.size() / 8) && is_known(line + between) && !given->has('u') &&
                       !given->has('n') && !given->has('N') && (given->has('r') || !contains(line, "\\"));
  input = !is_told                   ? (given->has('u') ? input : unknown())
          : end == std::string::npos ? ""
                                     : input.substr(end + 1);
  std::string_view rest = line;
  if (given->has('a')) {
    Words fields;
    while (!trim(rest, between).empty() || (!rest.empty() && !trim(rest).empty())) {
      fields.push_back(cut_field(rest, between, false));
    }
    assign_array(given->value('a'), is_told ? fields : Words{unknown()});
  }
  for (std::size_t i = 0; i < names.size() && !given->has('a'); ++i) {
    assign(names[i], is_told ? cut_field(rest, between, i + 1 == names.size()) : unknown());
  }
  state_.status = status_of(is_told ? Truth(end != std::string::npos) : std::nullopt);
}

void Interpreter::run_mapfile(const Words& words) {
  const std::optional<Given> given = read_options(words, "t");
  const std::string text = read_input();
  Words lines;
  for (std::string_view rest = text; !rest.empty() && spend(0);) {
    const std::size_t end = std::min(rest.find('\n'), rest.size());
    lines.emplace_back(rest.substr(0, end + (given && given->has('t') ? 0 : 1)));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  assign_array(words.empty() || !is_name(words.back()) ? "MAPFILE" : words.back(),
               given ? lines : Words{unknown()});
  state_.status = 0;
}

}  // namespace elfcheck::shell
