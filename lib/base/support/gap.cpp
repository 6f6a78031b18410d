#include "support/gap.hpp"

#include <algorithm>
#include <array>

namespace elfcheck::gaps {
namespace {

struct ReasonRow {
  std::string_view name;
  Unseen unseen;
};

#define ELFCHECK_GAP_ROW(enumerator, name, unseen) ReasonRow{name, Unseen::unseen},
constexpr std::array kReasonRows{ELFCHECK_GAP_REASONS(ELFCHECK_GAP_ROW)};

}  // namespace

std::string_view name_of(Reason reason) { return kReasonRows.at(static_cast<std::size_t>(reason)).name; }

std::optional<Reason> reason_named(std::string_view name) {
  const auto* const row = std::ranges::find(kReasonRows, name, &ReasonRow::name);
  if (row == kReasonRows.end()) {
    return std::nullopt;
  }
  return static_cast<Reason>(row - kReasonRows.begin());
}

Unseen unseen_through(Reason reason) { return kReasonRows.at(static_cast<std::size_t>(reason)).unseen; }

}  // namespace elfcheck::gaps
