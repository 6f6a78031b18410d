// An entry script, which may also source itself, followed to what it starts.
#include <cstdint>
#include <cstdlib>

#include "container/entry_point.hpp"
#include "fs/memory.hpp"

using namespace elfcheck;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto files = std::make_shared<fs::MemoryFileSystem>();
  const std::string text(data, data + size);
  files->add_file("/entry.sh", "#!/bin/bash\n" + text);
  files->add_file("/etc/passwd", "app:x:1000:1000::/home/app:/bin/sh\n" + text);
  for (const char* program : {"/bin/bash", "/bin/app", "/bin/gosu", "/bin/tini", "/bin/env"}) {
    files->add_file(program, "\177ELF");
  }
  for (const container::StartedProgram& program :
       container::follow_command(fs::View(files), {{"/entry.sh", "app", "-v"}, {{"PATH", "/bin"}}})
           .programs) {
    if (program.path.empty()) {
      std::abort();
    }
  }
  return 0;
}
