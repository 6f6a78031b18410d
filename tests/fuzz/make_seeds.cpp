// Writes the binary inputs that fuzzing starts from into DIRECTORY/NAME, so that none is kept in git.
#include <filesystem>
#include <fstream>
#include <string>

#include "loader/cache.hpp"
#include "loader/harness/elf_writer.hpp"

namespace {

using namespace elfcheck;

void save(const std::filesystem::path& directory, const std::string& bytes) {
  std::filesystem::create_directories(directory);
  std::ofstream(directory / std::to_string(std::hash<std::string>()(bytes)), std::ios::binary) << bytes;
}

// The old format with one entry, which the new format may follow.
std::string old_cache() {
  using namespace std::string_literals;
  return "ld.so-1.7.0\0\1\0\0\0\3\3\0\0\4\0\0\0\4\0\0\0\0\0\0\0"s;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 2) {
    return 2;
  }
  const std::filesystem::path directory = arguments[1];
  for (const loader::Machine& machine : loader::all_machines()) {
    for (const char* words :
         {"soname=libx.so rpath=$ORIGIN/${LIB}:$PLATFORM needs=libv.so,libc.so.6 def=f@@V1 def=f@V2 "
          "call=g@V1/libv.so",
          "sysv runpath=/usr/lib filter=libv.so auxiliary=/libx.so def=u:unique def=f:ifunc got=u isa=2 relr",
          "symbolic needs=libv.so tls=64/16 def=s:tls ie=s desc=t copy=v def=p:protected got=p "
          "flaw=other-system"}) {
      test::ElfText text = test::parse_library(words);
      save(directory / "elf", test::write_elf(text, machine));
      text.is_program = true;
      save(directory / "elf", test::write_elf(text, machine, machine.glibc_interpreter));
    }
    const std::string cache =
        loader::write_cache({{machine.cache_flags, "libx.so.1", "/a/libx.so.1"},
                             {machine.cache_flags, "libx.so.1", "/b/libx.so.1", 0, "x86-64-v2"},
                             {machine.cache_flags, "libx.so.10", "/a/libx.so.10", 2}},
                            machine);
    save(directory / "cache", cache);
    save(directory / "cache", old_cache() + cache);
  }
  save(directory / "cache", old_cache() + "libx.so.1");
  return 0;
}
