// Reading and setting variables, and the built-ins that declare them.
#include <utility>

#include "shell/interpreter.hpp"

namespace elfcheck::shell {
namespace {

// The kernel's limit on one variable.
constexpr std::size_t kMaxValueSize = std::size_t{128} << 10;

Word quoted_word(std::string text) { return {{.is_quoted = true, .text = std::move(text)}}; }

}  // namespace

std::optional<std::string> Interpreter::special_parameter(const std::string& name) {
  const Words& arguments = state_.arguments;
  if (const std::optional<std::int64_t> index = integer_in(name); index && *index >= 0) {
    const auto end = arguments.begin() + std::min(*index, std::int64_t{std::ssize(arguments)});
    if (*index == 0 || !std::all_of(arguments.begin(), end, is_known)) {
      return *index == 0 ? setting_.name : unknown();
    }
    return *index <= std::ssize(arguments) ? std::optional(arguments[*index - 1]) : std::nullopt;
  }
  if (name == "#") {
    return spend(arguments.size()) && are_known(arguments) ? std::to_string(arguments.size()) : unknown();
  }
  if (name == "?") {
    return state_.status < 0 || state_.status == kSomeFailure ? unknown() : std::to_string(state_.status);
  }
  if (name == "-") {
    return std::string(is_on("allexport") ? "a" : "") + (is_on("errexit") ? "e" : "") +
           (is_on("noglob") ? "f" : "") + (is_bash() ? "h" : "") + (is_on("interactive") ? "i" : "") +
           (is_on("nounset") ? "u" : "") + (is_bash() ? "B" : "");
  }
  if (is_among(name, "$ ! _ PPID HOSTNAME LINENO") ||
      (dialect() != Dialect::dash && is_among(name, "RANDOM SHLVL FUNCNAME EPOCHSECONDS"))) {
    return unknown();
  }
  if (!is_bash()) {
    return name == "PS1" ? std::optional("$ ") : std::nullopt;
  }
  const std::map<std::string_view, std::string> own{{"BASH", "/bin/bash"},
                                                    {"BASH_VERSION", "5." + unknown()},
                                                    {"OSTYPE", "linux-" + unknown()},
                                                    {"UID", std::to_string(user_)},
                                                    {"EUID", std::to_string(user_)}};
  if (name == "BASH_SOURCE" && !file_.empty()) {
    return file_;
  }
  if (is_among(name,
               "BASH_VERSINFO BASHPID BASH_LINENO SECONDS HOSTTYPE MACHTYPE SHELL SHELLOPTS BASHOPTS TERM "
               "PIPESTATUS GROUPS")) {
    return unknown();
  }
  return own.contains(name) ? std::optional(own.at(name)) : std::nullopt;
}

std::optional<std::string> Interpreter::look_up(const std::string& name) {
  if (const auto found = state_.variables.find(name); found != state_.variables.end()) {
    std::optional<std::string> value = found->second.value();
    return spend(value ? value->size() : 0) ? value : unknown();
  }
  if (std::optional<std::string> value = special_parameter(name); value || !is_name(name)) {
    return value;
  }
  // These belong to other shells, and scripts ask for them to tell which one they are in.
  if (name.starts_with("ZSH_") || name.starts_with("KSH_") || name.starts_with("BASH")) {
    return std::nullopt;
  }
  if (state_.is_open) {
    return unknown();
  }
  note_lack({false, name});
  return std::nullopt;
}

Variable* Interpreter::writable(const std::string& name) {
  Variable& variable = state_.variables[name];
  if (variable.is_readonly) {
    // bash gives up the rest of the line, or of the function.
    setting_.traits.is_posix || is_on("errexit") ? abort(Stop::Kind::failure, name) : lose_track();
    return nullptr;
  }
  variable.is_exported = variable.is_exported || is_on("allexport");
  variable.may_be_unset = false;
  return &variable;
}

void Interpreter::assign(const std::string& name, std::string value) {
  if (const auto found = state_.variables.find(name);
      found != state_.variables.end() && found->second.is_integer) {
    const std::optional<std::int64_t> number = calculate(value);
    value = number ? std::to_string(*number) : unknown();
  }
  if (Variable* variable = writable(name)) {
    variable->elements[{}] = value.size() > kMaxValueSize ? unknown() : std::move(value);
  }
}

void Interpreter::assign_array(const std::string& name, const Words& values) {
  if (Variable* variable = writable(name)) {
    variable->is_array = true;
    variable->elements.clear();
    for (const std::string& value : values) {
      variable->elements[{std::ssize(variable->elements), ""}] = value;
    }
  }
}

std::optional<Variable::Key> Interpreter::key_of(const std::string& name, const Word& subscript) {
  const std::string text = expand_whole(subscript);
  if (state_.variables[name].is_associative) {
    return is_known(text) ? std::optional(Variable::Key{0, text}) : std::nullopt;
  }
  const std::optional<std::int64_t> index = calculate(text);
  const auto& elements = state_.variables[name].elements;
  if (!index || *index > INT32_MAX) {
    return std::nullopt;
  }
  return Variable::Key{*index < 0 && !elements.empty() ? elements.rbegin()->first.first + 1 + *index : *index,
                       ""};
}

void Interpreter::assign(const Assignment& assignment) {
  const std::string& name = assignment.name;
  if (assignment.value.size() == 1 && assignment.value[0].kind == Part::Kind::array) {
    Words values;
    std::vector<Assignment> keyed;
    for (const Word& element : assignment.value[0].operands) {
      if (std::optional<Assignment> with_key = as_assignment(element, dialect());
          with_key && with_key->name.empty()) {
        keyed.emplace_back(*std::move(with_key)).name = name;
      } else {
        std::ranges::move(expand({&element, 1}), std::back_inserter(values));
      }
    }
    const auto earlier =
        assignment.appends ? state_.variables[name].elements : decltype(Variable::elements)();
    assign_array(name, {});
    auto& elements = state_.variables[name].elements;
    elements = earlier;
    spend(elements.size() * 100);
    for (std::string& value : values) {
      elements[{elements.empty() ? 0 : elements.rbegin()->first.first + 1, ""}] = std::move(value);
    }
    std::ranges::for_each(keyed, [&](const Assignment& each) { assign(each); });
    return;
  }
  std::string value = expand_value(assignment.value);
  if (assignment.subscript.empty()) {
    const bool adds = assignment.appends && state_.variables[name].is_integer;
    assign(name, (assignment.appends ? look_up(name).value_or("") : "") + (adds ? "+" : "") + value);
    return;
  }
  const std::optional<Variable::Key> key = key_of(name, assignment.subscript[0]);
  if (Variable* variable = key ? writable(name) : nullptr) {
    variable->is_array = true;
    std::string& element = variable->elements[*key];
    element = (assignment.appends ? element : "") + value;
    spend(element.size());
  } else {
    assign_array(name, {unknown()});
  }
}

void Interpreter::export_function(const std::string& name) {
  state_.variables["BASH_FUNC_" + name + "%%"] = {{{{}, unknown()}}, true};
}

void Interpreter::make_local(const std::string& name) {
  const auto found = state_.variables.find(name);
  if (!state_.hidden.back()
           .try_emplace(name, found == state_.variables.end() ? std::nullopt : std::optional(found->second))
           .second) {
    return;
  }
  // In dash it starts with the value that it had.
  Variable& variable = state_.variables[name];
  if (dialect() != Dialect::dash) {
    variable = {.is_exported = variable.is_exported && is_bash(), .is_readonly = variable.is_readonly};
  }
}

void Interpreter::declare(const std::string& command, const std::string& letters,
                          const Assignment& assignment, bool has_value) {
  const auto has_letter = [&](const char* letter) { return contains(letters, std::string("-") + letter); };
  const std::string& name = assignment.name;
  if (command != "export" && command != "readonly" && !state_.hidden.empty() && !has_letter("g")) {
    const bool was_exported = state_.variables.contains(name) && state_.variables[name].is_exported;
    make_local(name);
    state_.variables[name].is_exported = state_.variables[name].is_exported || (was_exported && has_value);
  }
  Variable& before = state_.variables[name];
  before.is_associative = before.is_associative || has_letter("A");
  before.is_array = before.is_array || has_letter("A") || has_letter("a");
  before.is_integer = before.is_integer || has_letter("i");
  if (has_value) {
    assign(assignment);
  } else if (state_.is_open && before.elements.empty() && command == "export") {
    before.elements[{}] = unknown();
  }
  if (command == "export") {
    exports_.insert(name);
  }
  Variable& after = state_.variables[name];
  const bool unexports = command == "export" ? has_letter("n") : contains(letters, "+x");
  after.is_exported = !unexports && (after.is_exported || command == "export" || has_letter("x"));
  after.may_be_private = after.may_be_private && command != "export" && !has_letter("x");
  after.is_readonly = after.is_readonly || command == "readonly" || has_letter("r");
}

void Interpreter::run_declaration(const std::string& name, std::span<const Word> written) {
  // All the words are expanded before the first is assigned.
  std::vector<std::pair<Assignment, bool>> declared;
  std::string letters;
  bool has_bad_name = false;
  for (const Word& word : written) {
    if (std::optional<Assignment> assignment = as_assignment(word, dialect());
        assignment && !assignment->name.empty()) {
      if (assignment->value.size() != 1 || assignment->value[0].kind != Part::Kind::array) {
        assignment->value = quoted_word(expand_value(assignment->value));
      }
      declared.emplace_back(*std::move(assignment), true);
      continue;
    }
    for (const std::string& field : expand({&word, 1})) {
      const std::size_t equals = field.find('=');
      if (declared.empty() && (field.starts_with('-') || field.starts_with('+'))) {
        std::ranges::for_each(field.substr(1), [&](char letter) { letters += {field[0], letter}; });
      } else if (is_name(field.substr(0, equals)) || contains(letters, "-f")) {
        declared.emplace_back(
            Assignment{.name = field.substr(0, equals), .value = quoted_word(field.substr(equals + 1))},
            equals != std::string::npos);
      } else if (is_known(field.substr(0, equals))) {
        has_bad_name = true;
      } else {
        lose_track();
      }
    }
  }
  state_.status = 0;
  const std::string_view known = !is_bash()
                                     ? (dialect() == Dialect::busybox && name == "export" ? "-+n" : "-")
                                 : name == "export" ? "-+n"
                                                    : "-+aAigrx";
  if (name == "local" && state_.hidden.empty()) {
    fail_specially(Stop::Kind::failure, name);
  } else if (is_bash() && letters.find_first_of("fFp") != std::string::npos) {
    for (const auto& [function, has_value] :
         name == "export" && contains(letters, "f") ? declared : decltype(declared)()) {
      export_function(function.name);
    }
    print(unknown());
    state_.status = name == "export" ? 0 : kUnknownStatus;
  } else if (letters.find_first_not_of(known) != std::string::npos) {
    lose_track();
  } else {
    print(declared.empty() ? unknown() : "");
    for (const auto& [assignment, has_value] : declared) {
      declare(name, letters, assignment, has_value);
    }
    if (has_bad_name && state_.is_alive) {
      fail_specially(Stop::Kind::failure, name);
    }
  }
}

void Interpreter::run_unset(const Words& words) {
  state_.status = 0;
  for (const std::string& word : words) {
    const auto found = state_.variables.find(word);
    if (word.starts_with('-')) {
      continue;
    }
    if (has(words, "-f") || (is_bash() && found == state_.variables.end() && !has(words, "-v") &&
                             state_.functions.contains(word))) {
      state_.functions.erase(word);
    } else if (const std::string array = word.substr(0, word.find('['));
               array != word && is_name(array) && is_bash()) {
      const auto key =
          key_of(array, quoted_word(word.substr(array.size() + 1, word.size() - array.size() - 2)));
      key ? void(state_.variables[array].elements.erase(*key)) : assign_array(array, {unknown()});
    } else if (!is_known(word)) {
      lose_track();
    } else if (found != state_.variables.end() && found->second.is_readonly) {
      fail_specially(Stop::Kind::failure, "unset");
    } else {
      // The entry stays, to show that neither the caller nor unknown code has set it.
      state_.variables[word] = {.is_exported = dialect() == Dialect::busybox && is_on("allexport")};
    }
  }
}

}  // namespace elfcheck::shell
