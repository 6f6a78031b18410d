// The programs, libraries and Python packages of a target that nothing is seen to load.
#pragma once

#include "needs/shipment.hpp"

namespace elfcheck::commands {

std::vector<NeededFile> find_unused(const Session& session, const Shipment& shipment,
                                    const std::vector<std::string>& folders);

}  // namespace elfcheck::commands
