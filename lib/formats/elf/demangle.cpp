#include "elf/demangle.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

constexpr std::size_t kMaxMangledSize = 1024;
constexpr double kMaxExpansion = 1e7;

// A back-reference (S_, S0_, T_, ...) can repeat all that precedes it, so a short name can stand for
// gigabytes, and the runtime's demangler has no limit. Only a reference to something that itself holds a
// reference compounds, so the bound grows with each distinct reference, by how often it is used.
double expansion_bound(std::string_view symbol) {
  StringMap<int> uses;
  for (std::size_t at = symbol.find_first_of("ST"); at != std::string_view::npos;
       at = symbol.find_first_of("ST", at + 1)) {
    const std::size_t end = symbol.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", at + 1);
    if (end != std::string_view::npos && symbol[end] == '_' && end - at <= 3) {
      ++uses[std::string(symbol.substr(at, end - at))];
    }
  }
  double bound = 1;
  for (const auto& [reference, count] : uses) {
    bound *= count == 1 ? 1.5 : count;
  }
  return bound;
}

struct Free {
  void operator()(char* text) const { std::free(text); }
};

}  // namespace

std::string demangle(const std::string& symbol) {
  if (!symbol.starts_with("_Z") || symbol.size() > kMaxMangledSize ||
      expansion_bound(symbol) * static_cast<double>(symbol.size()) > kMaxExpansion) {
    return {};
  }
  const std::unique_ptr<char, Free> text(abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr));
  return text ? text.get() : "";
}

}  // namespace elfcheck::elf
