#include "causes/ignore.hpp"

#include "elf/demangle.hpp"
#include "fs/path.hpp"

namespace elfcheck::causes {

bool apply_ignore_rules(const std::vector<std::string>& rules, rules::Fault& fault) {
  std::vector<std::string> globs;
  for (const std::string& rule : rules) {
    if (const std::size_t colon = rule.find(':'); rule.substr(0, colon) == row_of(fault.public_code()).name) {
      if (colon == std::string::npos) {
        return true;
      }
      globs.push_back(rule.substr(colon + 1));
    }
  }
  const auto matches = [&](const std::string& text) {
    return !text.empty() && (any_glob_matches(globs, text) || any_glob_matches(globs, fs::name_of(text)));
  };
  const auto is_ignored = [&](const MissingSymbol& symbol) {
    return matches(symbol.name) || matches(elf::demangle(symbol.name));
  };
  if (!globs.empty() && std::erase_if(fault.symbols, is_ignored) != 0) {
    if (fault.symbols.empty()) {
      return true;
    }
    fault.version = fault.symbols[0].version;
  }
  return matches(fault.object) || matches(fault.provider) || matches(fault.library) ||
         matches(fault.scenario);
}

std::vector<std::string> unknown_codes(const std::vector<std::string>& rules) {
  std::vector<std::string> unknown;
  for (const std::string& rule : rules) {
    if (std::string name = rule.substr(0, rule.find(':')); !code_named(name)) {
      add_once(unknown, std::move(name));
    }
  }
  return unknown;
}

}  // namespace elfcheck::causes
