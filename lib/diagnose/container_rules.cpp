// What an image asks of the GPU runtime.
#include "diagnose/fault.hpp"

namespace elfcheck::diagnose {

std::vector<Finding> container_findings(const Analysis& /*analysis*/) { return {}; }

}  // namespace elfcheck::diagnose
