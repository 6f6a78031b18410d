// A pasted log.
#include <cstdint>
#include <cstdlib>
#include <string>

#include "diagnose/log_parser.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  for (const auto& error : elfcheck::diagnose::parse_log(std::string(data, data + size))) {
    if (error.code.empty() || error.count == 0) {
      std::abort();
    }
  }
  return 0;
}
