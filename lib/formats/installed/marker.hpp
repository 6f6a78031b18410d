// The environment markers of PEP 508, as in `nvidia-cudnn-cu12; platform_system == "Linux"`.
#pragma once

#include <optional>
#include <string_view>

#include "support/variables.hpp"

namespace elfcheck::installed {

/// Whether a Requires-Dist line applies where the marker variables have these values. Nothing if that depends
/// on a variable which is not given, if the marker is broken, or if releases of pip disagree about it.
std::optional<bool> requirement_applies(std::string_view requirement, const Variables& values);

}  // namespace elfcheck::installed
