// What NVIDIA's libraries and the frameworks print when a load goes wrong.
#pragma once

#include "logs/log_parser.hpp"

namespace elfcheck::cuda {

logs::Messages log_messages();

}  // namespace elfcheck::cuda
