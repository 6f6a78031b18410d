// The rules of --ignore. A glob takes out of a finding only what it matches.
#pragma once

#include "rules/fault.hpp"

namespace elfcheck::causes {

/// Says whether nothing is left of the fault, after taking out the symbols that are ignored.
bool apply_ignore_rules(const std::vector<std::string>& rules, rules::Fault& fault);

/// The codes in the rules that no finding has.
std::vector<std::string> unknown_codes(const std::vector<std::string>& rules);

}  // namespace elfcheck::causes
