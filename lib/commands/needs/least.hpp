// What the shipped files demand of the other machine.
#pragma once

#include "needs/shipment.hpp"

namespace elfcheck::commands {

/// Fills `least` and `stray_paths`.
void add_demands(const Session& session, const Shipment& shipment, Report& report);

}  // namespace elfcheck::commands
