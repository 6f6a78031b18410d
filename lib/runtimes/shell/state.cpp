#include "shell/state.hpp"

namespace elfcheck::shell {
namespace {

/// A search path keeps what it may have, so that no library is missed by a guess.
std::string either_path(const std::string& first, const std::string& second) {
  Words entries;
  StringSet seen;
  for (const std::string* path :
       {first.size() >= second.size() ? &first : &second, first.size() >= second.size() ? &second : &first}) {
    for (const std::string_view entry : split(*path, ":")) {
      if (is_known(entry) && !entry.empty() && seen.emplace(entry).second) {
        entries.emplace_back(entry);
      }
    }
  }
  entries.push_back(unknown());
  return join(entries, ":");
}

void merge_text(std::string& text, const std::string& other) {
  if (text != other) {
    text.erase(std::min(std::ranges::mismatch(text, other).in1, std::ranges::find(text, kUnknown)),
               text.end());
    text += kUnknown;
  }
}

void merge_words(Words& words, const Words& other) {
  if (words != other) {
    words.erase(std::min(std::ranges::mismatch(words, other).in1, std::ranges::find_if_not(words, is_known)),
                words.end());
    words.push_back(unknown());
  }
}

void merge_variable(const std::string& name, Variable& variable, const Variable& other) {
  variable.may_be_unset =
      variable.may_be_unset || other.may_be_unset || variable.elements.empty() != other.elements.empty();
  if (variable.elements != other.elements) {
    Words values = variable.is_array && !variable.is_associative ? variable.values() : Words{unknown()};
    merge_words(values, other.values());
    if (is_search_path(name) && !variable.is_array) {
      values = {either_path(variable.value().value_or(""), other.value().value_or(""))};
    }
    variable.elements.clear();
    for (std::string& value : values) {
      variable.elements[{std::ssize(variable.elements), ""}] = std::move(value);
    }
  }
  variable.may_be_private =
      variable.may_be_private || other.may_be_private || variable.is_exported != other.is_exported;
  variable.is_exported = variable.is_exported || other.is_exported;
  variable.is_array = variable.is_array || other.is_array;
  variable.is_associative = variable.is_associative || other.is_associative;
  variable.is_readonly = variable.is_readonly && other.is_readonly;
}

void merge_variables(VariableTable& variables, VariableTable& others) {
  for (const auto& [name, variable] : others) {
    variables.try_emplace(name);
  }
  for (auto& [name, variable] : variables) {
    merge_variable(name, variable, others[name]);
  }
}

/// What is local on one way only is not known once the function has returned.
void merge_hidden(State::Hidden& hidden, const State::Hidden& others) {
  const Variable vague{
      .elements = {{{}, unknown()}}, .is_exported = true, .may_be_private = true, .may_be_unset = true};
  for (auto& [name, variable] : hidden) {
    variable = others.contains(name) ? variable : vague;
  }
  for (const auto& [name, variable] : others) {
    hidden.try_emplace(name, vague);
  }
}

void merge_written(std::map<std::string, Written>& written, const std::map<std::string, Written>& others) {
  for (const auto& [path, other] : others) {
    written.try_emplace(path, Written{Written::Kind::unknown});
  }
  for (auto& [path, own] : written) {
    const auto other = others.find(path);
    if (other == others.end() || other->second.kind != own.kind) {
      own = {Written::Kind::unknown};
    } else {
      merge_text(own.text, other->second.text);
    }
  }
}

}  // namespace

bool is_search_path(std::string_view name) { return name.ends_with("PATH") || name == "LD_PRELOAD"; }

std::optional<std::string> Variable::value() const {
  const auto found = elements.find({});
  return found == elements.end() ? std::nullopt : std::optional(found->second);
}

Words Variable::values() const {
  Words all;
  for (const auto& [key, element] : elements) {
    all.push_back(element);
  }
  return all;
}

void State::merge(State other) {
  if (!other.is_alive) {
    return;
  }
  if (!is_alive) {
    *this = std::move(other);
    return;
  }
  if (status != other.status) {
    const Status usual = is_fallback ? other.status : status;
    status = is_fallback != other.is_fallback && (usual == 0 || usual == kPresumedSuccess) ? kPresumedSuccess
             : status > 0 && other.status > 0                                              ? kSomeFailure
                                                                                           : kUnknownStatus;
  }
  merge_variables(variables, other.variables);
  for (std::size_t i = 0; i < std::min(hidden.size(), other.hidden.size()); ++i) {
    merge_hidden(hidden[i], other.hidden[i]);
  }
  functions.merge(other.functions);
  is_open = is_open || other.is_open || options != other.options ||
            std::ranges::any_of(other.functions,
                                [&](const auto& each) { return functions.at(each.first) != each.second; });
  std::erase_if(options, [&](const std::string& option) { return !other.options.contains(option); });
  merge_words(arguments, other.arguments);
  merge_words(directory_stack, other.directory_stack);
  is_directory_known = is_directory_known && other.is_directory_known && directory == other.directory;
  for (const auto& [own, others] : {std::pair(&inputs, &other.inputs), {&outputs, &other.outputs}}) {
    own->resize(std::min(own->size(), others->size()));
    for (std::size_t i = 0; i < own->size(); ++i) {
      merge_text((*own)[i], (*others)[i]);
    }
  }
  merge_written(written, other.written);
  doubts = is_fallback == other.is_fallback ? std::max(doubts, other.doubts)
           : is_fallback                    ? other.doubts
                                            : doubts;
  is_fallback = is_fallback && other.is_fallback;
  may_have_changed_files = may_have_changed_files || other.may_have_changed_files;
  may_have_installed = may_have_installed || other.may_have_installed;
}

}  // namespace elfcheck::shell
