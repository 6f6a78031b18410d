// Checks a program, a Python environment or an image, and prints the report.
#include <elfcheck/elfcheck.hpp>
#include <iostream>

int main(int argc, char** argv) {
  const auto report = elfcheck::check({.targets = {argv + 1, argv + argc}});
  if (!report) {
    std::cerr << report.error().message << '\n';
    return 2;
  }
  std::cout << elfcheck::render(*report);
  return report->reaches(elfcheck::Severity::error) ? 1 : 0;
}
