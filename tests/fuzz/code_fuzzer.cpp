// The machine code of a file, searched for its calls of dlopen.
#include <cstdint>
#include <cstdlib>

#include "fs/memory.hpp"
#include "machine_code/dlopen_calls.hpp"

using namespace elfcheck;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto file = fs::memory_file(std::string(data, data + size));
  for (const machine_code::DlopenCall& call :
       machine_code::dlopen_calls(*file).value_or(std::vector<machine_code::DlopenCall>())) {
    if (call.name.find('\0') != std::string::npos) {
      std::abort();
    }
  }
  return 0;
}
