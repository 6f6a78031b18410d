#include "loader/harness/memory_target.hpp"

#include <elf.h>

#include "loader/harness/elf_writer.hpp"

namespace elfcheck::test {
namespace {

using namespace std::string_literals;

// Traits are probed from strings, so a stand-in is a small library followed by the right ones.
std::string loader_bytes(StandIn stand_in) {
  if (stand_in == StandIn::musl) {
    return library_bytes("") + "Error relocating %s: %s: symbol not found";
  }
  const std::string common =
      library_bytes("soname=ld-linux-x86-64.so.2 versions=GLIBC_2.2.5") +
      "\0/usr/lib/\0cannot open shared object file\0needed != NULL\0version->filename\0"s;
  if (stand_in == StandIn::old_glibc) {
    return common + " release version 2.27. with link time";
  }
  return common +
         " release version 2.41. glibc-hwcaps position-independent GLIBC_ABI_DT_RELR glibc.rtld.dynamic_sort "
         "CPU ISA level is lower than required; address/offset not page-aligned; Relink `%s' with; "
         "warning: copy relocation against non-copyable; glibc.rtld.optional_static_tls";
}

}  // namespace

MemoryTarget::MemoryTarget(std::string_view description, StandIn stand_in) {
  const std::string interpreter =
      stand_in == StandIn::musl ? "/lib/ld-musl-x86_64.so.1" : "/lib64/ld-linux-x86-64.so.2";
  files_->add_file(interpreter, loader_bytes(stand_in));
  files_->add_file("/usr/lib/libc.so.6", library_bytes("soname=libc.so.6 needs=ld-linux-x86-64.so.2"));
  const Description parsed = parse_description(description);
  for (const ElfText& object : parsed.objects) {
    files_->add_file(object.path,
                     write_elf(object, machine_numbered(EM_X86_64), object.is_program ? interpreter : ""));
  }
  for (const OtherFile& file : parsed.others) {
    if (file.kind == "link") {
      files_->add_symlink(file.path, file.contents);
    } else if (file.kind == "dir") {
      files_->add_directory(file.path);
    } else {
      files_->add_file(file.path, file.contents + "\n");
    }
  }
}

const loader::System& MemoryTarget::system(Parser parser) {
  if (!system_) {
    system_ = std::make_unique<loader::System>(std::make_shared<fs::View>(files_),
                                               std::make_shared<elf::Store>(parser));
  }
  return *system_;
}

loader::Process MemoryTarget::exec(const loader::Settings& settings) {
  return loader::Process::exec(system(), std::string(Description::kProgramPath), settings);
}

std::string library_bytes(std::string_view words) {
  return write_elf(parse_library(words), machine_numbered(EM_X86_64));
}

}  // namespace elfcheck::test
