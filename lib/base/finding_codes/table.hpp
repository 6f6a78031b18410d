// The table of finding codes, as an enumeration.
#pragma once

#include <optional>
#include <string_view>

#include "elfcheck/finding_codes.hpp"
#include "elfcheck/report.hpp"

namespace elfcheck {

enum class Code {
#define ELFCHECK_ENUMERATOR(enumerator, ...) enumerator,
  ELFCHECK_CODES(ELFCHECK_ENUMERATOR)
#undef ELFCHECK_ENUMERATOR
};

struct CodeRow {
  std::string_view name;
  Severity severity;
  std::string_view meaning;
};

const CodeRow& row_of(Code code);
std::optional<Code> code_named(std::string_view name);

}  // namespace elfcheck
