// The forward-compatibility driver that NVIDIA's images bring.
#pragma once

#include "diagnose/analysis.hpp"

namespace elfcheck::diagnose {

/// The image's own libcuda, if it would be used on top of the driver that --driver names.
stack::KnownRelease compat_driver_in_use(const Analysis& analysis);

}  // namespace elfcheck::diagnose
