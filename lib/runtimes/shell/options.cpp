#include "shell/options.hpp"

namespace elfcheck::shell {

std::optional<Given> read_options(const Words& words, std::string_view letters) {
  Given given;
  auto word = words.begin();
  for (; word != words.end() && word->size() > 1 && word->starts_with('-') && *word != "--"; ++word) {
    for (std::size_t i = 1; i < word->size(); ++i) {
      const char letter = (*word)[i];
      const std::size_t at = letter == ':' ? std::string_view::npos : letters.find(letter);
      const bool takes_value = at != std::string_view::npos && letters.substr(at + 1).starts_with(':');
      const bool is_last = i + 1 == word->size();
      if (at == std::string_view::npos || (takes_value && is_last && word + 1 == words.end())) {
        return std::nullopt;
      }
      given.options.emplace(letter, !takes_value ? "" : is_last ? *++word : word->substr(i + 1));
      if (takes_value) {
        break;
      }
    }
  }
  given.operands.assign(word + (word != words.end() && *word == "--" ? 1 : 0), words.end());
  return given;
}

}  // namespace elfcheck::shell
