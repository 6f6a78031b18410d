#include "support/variables.hpp"

#include <array>

#include "support/text.hpp"

namespace elfcheck {

bool is_switch(std::string_view value) {
  constexpr std::size_t kMaxDigits = 2;
  constexpr auto kWords =
      std::to_array<std::string_view>({"true", "false", "yes", "no", "on", "off", "y", "n"});
  return (value.size() <= kMaxDigits && std::ranges::all_of(value, is_digit)) ||
         std::ranges::count(kWords, to_lower(value)) != 0;
}

}  // namespace elfcheck
