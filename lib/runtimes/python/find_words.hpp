// All the source of an import is searched for a few words, so their starts are sought at 16 places at once.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace elfcheck::python {

/// Where the first of them begins, or npos. Each has three bytes or more.
template <typename... Words>
std::size_t find_words(std::string_view text, std::size_t from, const Words&... given) {
  using Bytes = char __attribute__((vector_size(16)));
  using Start = std::array<Bytes, 3>;
  const std::array words{std::string_view(given)...};
  const std::array<Start, sizeof...(given)> starts{
      Start{Bytes{} + given[0], Bytes{} + given[1], Bytes{} + given[2]}...};
  const auto may_start_near = [&](const char* at) {
    const auto load = [](const char* bytes) {
      Bytes loaded;
      std::memcpy(&loaded, bytes, sizeof loaded);
      return loaded;
    };
    const Bytes first = load(at);
    const Bytes second = load(at + 1);
    const Bytes third = load(at + 2);
    Bytes hits{};
#pragma GCC unroll 8
    for (const Start& start : starts) {
      hits |= (first == start[0]) & (second == start[1]) & (third == start[2]);
    }
    const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(hits);
    return (halves[0] | halves[1]) != 0;
  };
  for (std::size_t at = from; at < text.size();) {
    while (at + sizeof(Bytes) + 2 <= text.size() && !may_start_near(&text[at])) {
      at += sizeof(Bytes);
    }
    for (const std::size_t end = std::min(at + sizeof(Bytes), text.size()); at < end; ++at) {
      for (const std::string_view word : words) {
        if (text[at] == word[0] && text.substr(at).starts_with(word)) {
          return at;
        }
      }
    }
  }
  return std::string_view::npos;
}

}  // namespace elfcheck::python
