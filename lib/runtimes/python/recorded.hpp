// Looking at files that the release which took a snapshot may not have read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::python {

/// What `look` gives; or, where a snapshot lacks the answer, an empty value and an assumption. `lack`
/// completes "The snapshot does not hold …".
template <typename Look>
auto if_recorded(std::vector<std::string>& assumptions, std::string_view lack, const Look& look) {
  try {
    return look();
  } catch (const Unrecorded&) {
    add_once(assumptions, "The snapshot does not hold " + std::string(lack) + ".");
    return decltype(look())();
  }
}

}  // namespace elfcheck::python
