// Prints the dlopen calls of each file, to compare with its source.
#include <fmt/core.h>

#include <span>

#include "elf/store.hpp"
#include "fs/host.hpp"
#include "machine_code/dlopen_calls.hpp"

int main(int count, char** arguments) {
  using namespace elfcheck;
  const fs::View view(fs::host_filesystem("/"), fs::host_working_directory());
  const elf::Store store;
  for (const char* path : std::span(arguments, count).subspan(1)) {
    const elf::Object* object = store.find(view, path);
    const auto file = view.open(path);
    if (object == nullptr || !file || !machine_code::imports_function(*object, "dlopen")) {
      continue;
    }
    const auto calls = machine_code::dlopen_calls(**file);
    fmt::print("{}\n", path);
    for (const machine_code::DlopenCall& call : calls.value_or(std::vector<machine_code::DlopenCall>())) {
      fmt::print("  {} {}\n", call.flags ? std::to_string(*call.flags) : "?",
                 call.name.empty() ? "?" : call.name);
    }
  }
}
