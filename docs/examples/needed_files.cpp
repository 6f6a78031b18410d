// Lists the files that a program needs, to copy into a distroless image.
// Usage: needed_files [IMAGE-OR-ROOT] PROGRAM
#include <elfcheck/elfcheck.hpp>
#include <iostream>

int main(int argc, char** argv) {
  const auto report = elfcheck::needs({.targets = {argv + 1, argv + argc}});
  if (!report) {
    std::cerr << report.error().message << '\n';
    return 2;
  }
  if (report->reaches(elfcheck::Severity::error)) {
    std::cerr << elfcheck::render(*report);
    return 1;
  }
  for (const elfcheck::NeededFile& file : report->files) {
    std::cout << elfcheck::printable(file.path) << '\n';
  }
}
