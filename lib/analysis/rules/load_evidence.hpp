// What a problem of the loader means, given the step that met it and the setting that its file was loaded in.
#pragma once

#include "rules/severity.hpp"
#include "simulate/run.hpp"

namespace elfcheck::rules {

/// `event` is null for a lazy call.
Evidence evidence_for(const simulate::Run& run, const simulate::Event* event, const loader::Problem& problem);

}  // namespace elfcheck::rules
