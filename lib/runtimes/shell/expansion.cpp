// From words as they are written to a command's arguments.
#include "shell/interpreter.hpp"
#include "shell/patterns.hpp"

namespace elfcheck::shell {

std::string Interpreter::separators() {
  const auto found = state_.variables.find("IFS");
  return (found == state_.variables.end() ? std::nullopt : found->second.value()).value_or(" \t\n");
}

Word Interpreter::with_home(Word word, bool is_assignment) {
  Word result;
  for (std::size_t i = 0; i < word.size(); ++i) {
    Part& part = word[i];
    for (std::size_t at = part.kind == Part::Kind::text && !part.is_quoted ? part.text.find('~')
                                                                           : std::string::npos;
         at != std::string::npos && spend(part.text.size());) {
      const std::size_t end = part.text.find_first_of(is_assignment ? "/:" : "/", at);
      const bool is_start = at == 0 ? result.empty() : is_assignment && part.text[at - 1] == ':';
      if (!is_start || (end == std::string::npos && i + 1 < word.size())) {
        at = part.text.find('~', at + 1);
        continue;
      }
      const bool is_own = std::min(end, part.text.size()) == at + 1;
      result.push_back({.text = part.text.substr(0, at)});
      result.push_back({.is_quoted = true, .text = is_own ? look_up("HOME").value_or(unknown()) : unknown()});
      part.text.erase(0, end);
      at = part.text.find('~');
    }
    result.push_back(std::move(part));
  }
  return result;
}

void Interpreter::expand_into(Fields& fields, const Word& word, bool is_result) {
  ++depth_;
  for (const Part& part : word) {
    if (!state_.is_alive || !spend(part.text.size())) {
      fields.add(unknown(), true);
      break;
    }
    switch (part.kind) {
      case Part::Kind::text:
        is_result ? fields.add_result(part.text, part.is_quoted) : fields.add(part.text, part.is_quoted);
        break;
      case Part::Kind::parameter:
        expand_parameter(fields, part);
        break;
      case Part::Kind::command: {
        std::string text = substitute(*part.command);
        text.resize(text.find_last_not_of('\n') + 1);
        fields.add_result(text, part.is_quoted);
        break;
      }
      case Part::Kind::arithmetic: {
        const std::optional<std::int64_t> value = calculate(expand_whole(part.operands[0]));
        fields.add_result(value ? std::to_string(*value) : unknown(), part.is_quoted);
        break;
      }
      case Part::Kind::process: {
        const std::string path = "/dev/fd/" + std::to_string(63 - (++processes_ % 32));
        const std::optional<Status> status = substituted_;
        std::string text = part.text == "<" ? substitute(*part.command) : unknown();
        substituted_ = status;
        state_.written[path] = {Written::Kind::file, std::move(text)};
        fields.add(path, true);
        break;
      }
      case Part::Kind::array:
        fields.add(unknown(), true);
        break;
      case Part::Kind::bad:
        // bash gives up only the rest of that line, and the others only the command that a redirection is
        // for.
        is_bash() || is_redirecting_ ? lose_track() : abort(Stop::Kind::unsupported, "this form of `${…}`");
        fields.add(unknown(), true);
        break;
    }
  }
  --depth_;
}

std::string Interpreter::expand_whole(const Word& word) {
  Fields fields;
  expand_into(fields, word, false);
  return fields.whole().text;
}

std::string Interpreter::expand_value(const Word& word) { return expand_whole(with_home(word, true)); }

std::string Interpreter::expand_pattern(const Word& word) {
  Fields fields;
  expand_into(fields, with_home(word, false), false);
  return fields.whole().pattern;
}

Words Interpreter::expand(std::span<const Word> written) {
  Words words;
  for (const Word& braced : written) {
    const std::optional<std::vector<Word>> choices =
        is_bash() ? expand_braces(braced) : std::vector<Word>(1, braced);
    if (!choices) {
      spend(kMaxScriptSize);
      words.push_back(unknown());
      continue;
    }
    for (const Word& word : *choices) {
      Fields fields(separators());
      expand_into(fields, with_home(word, false), false);
      for (Field& field : fields.take()) {
        const bool is_pattern = !is_on("noglob") && is_known(field.text) && has_wildcard(field.pattern) &&
                                field.text != "[" && field.text != "[[";
        const Words paths = is_pattern ? matching_paths(field.pattern) : Words();
        spend(field.text.size());
        words.insert(words.end(), paths.begin(), paths.end());
        if (paths.empty() && !(is_pattern && is_on("nullglob"))) {
          words.push_back(std::move(field.text));
        }
      }
    }
  }
  return words;
}

}  // namespace elfcheck::shell
