// Times the search of each file's code for dlopen calls, beside reading the same bytes.
#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <span>

#include "elf/store.hpp"
#include "fs/host.hpp"
#include "fs/path.hpp"
#include "machine_code/dlopen_calls.hpp"
#include "machine_code/references.hpp"

namespace elfcheck::machine_code {
namespace {

template <typename Work>
double least_milliseconds(const Work& work) {
  double least = std::numeric_limits<double>::max();
  for (int run = 0; run < 5; ++run) {
    const auto start = std::chrono::steady_clock::now();
    work();
    least = std::min(
        least, std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }
  return least;
}

/// Gives the number of bytes.
std::uint64_t read_code(Program& program) {
  std::string buffer(std::size_t{64} << 10, '\0');
  const elf::Decoder decoder(program.file(), program.object());
  std::uint64_t total = 0;
  for (const elf::Segment& segment : program.object().segments) {
    const Span code =
        segment.type == PT_LOAD && (segment.flags & PF_X) != 0 ? program.code_within(segment) : Span();
    for (Address at = code.begin; at < code.end; at += buffer.size()) {
      decoder.read_into("the code", segment.offset + (at - segment.address),
                        std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), code.end - at)));
    }
    total += code.end - code.begin;
  }
  return total;
}

int run(std::span<char*> paths) {
  const fs::View view(fs::host_filesystem("/"), fs::host_working_directory());
  const elf::Store store;
  fmt::print("| file | code | reading it | indexing it | the whole search |\n|---|---|---|---|---|\n");
  for (const std::string path : paths) {
    const elf::Object* object = store.find(view, path);
    if (object == nullptr || !imports_function(*object, "dlopen")) {
      fmt::print(stderr, "{}: not an ELF file that imports dlopen\n", path);
      return 2;
    }
    const std::shared_ptr<const File> file = *view.open(path);
    Program program(*file, *object);
    fmt::print("| {} | {} MB | {:.1f} ms | {:.1f} ms | {:.0f} ms |\n", fs::name_of(path),
               read_code(program) / 1'000'000, least_milliseconds([&] { read_code(program); }),
               least_milliseconds([&] { const References references(program, Control()); }),
               least_milliseconds([&] { dlopen_calls(*file); }));
  }
  return 0;
}

}  // namespace
}  // namespace elfcheck::machine_code

int main(int argc, char** argv) { return elfcheck::machine_code::run({argv + 1, argv + argc}); }
