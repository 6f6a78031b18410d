#include "finding_codes/table.hpp"

#include <algorithm>
#include <array>

namespace elfcheck {
namespace {

#define ELFCHECK_ROW(enumerator, name, severity, meaning) CodeRow{name, Severity::severity, meaning},
constexpr std::array kRows{ELFCHECK_CODES(ELFCHECK_ROW)};

}  // namespace

const CodeRow& row_of(Code code) { return kRows.at(static_cast<std::size_t>(code)); }

std::optional<Code> code_named(std::string_view name) {
  const auto* const row = std::ranges::find(kRows, name, &CodeRow::name);
  return row == kRows.end() ? std::nullopt : std::optional(static_cast<Code>(row - kRows.begin()));
}

}  // namespace elfcheck
