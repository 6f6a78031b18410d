#include "support/release.hpp"

#include <algorithm>
#include <charconv>

#include "support/text.hpp"

namespace elfcheck {

Release::Release(std::string_view text) {
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); next != end;) {
    unsigned long number = 0;
    const auto parsed = std::from_chars(next, end, number);
    if (parsed.ec != std::errc()) {
      break;
    }
    numbers_.push_back(number);
    text_ = text.substr(0, parsed.ptr - text.data());
    next = parsed.ptr != end && *parsed.ptr == '.' && numbers_.size() < 8 ? parsed.ptr + 1 : end;
  }
}

Release Release::first(std::size_t count) const {
  std::vector<std::string> pieces;
  for (const std::string_view piece : split(text_, ".")) {
    if (pieces.size() < count) {
      pieces.emplace_back(piece);
    }
  }
  return Release(join(pieces, "."));
}

std::weak_ordering Release::operator<=>(const Release& other) const {
  for (std::size_t i = 0; i < std::max(size(), other.size()); ++i) {
    if ((*this)[i] != other[i]) {
      return (*this)[i] <=> other[i];
    }
  }
  return std::weak_ordering::equivalent;
}

Release release_after(std::string_view text, std::string_view key) {
  // Room for `: Optional[str] = '`, and for a header's alignment.
  constexpr std::size_t kMaxGap = 32;
  for (std::size_t at = text.find(key); at != std::string_view::npos && !key.empty();
       at = text.find(key, at + 1)) {
    const std::string_view rest = text.substr(at + key.size());
    if ((at > 0 && is_identifier_character(text[at - 1])) || rest.empty() ||
        is_identifier_character(rest[0])) {
      continue;
    }
    const std::size_t digit = rest.substr(0, kMaxGap).find_first_of("0123456789\n)}");
    if (digit != std::string_view::npos && is_digit(rest[digit]) &&
        !is_identifier_character(rest[digit - 1])) {
      return Release(rest.substr(digit));
    }
  }
  return {};
}

Release release_in_file_name(std::string_view name) {
  const std::size_t at = name.find(".so.");
  return at == std::string_view::npos ? Release() : Release(name.substr(at + 4));
}

std::string_view library_stem(std::string_view name) {
  constexpr std::size_t kHashSize = 8;
  name = name.substr(0, name.find(".so"));
  while (name.size() > kHashSize + 1 && name[name.size() - kHashSize - 1] == '-' &&
         name.find_first_not_of("0123456789abcdef", name.size() - kHashSize) == std::string_view::npos) {
    name.remove_suffix(kHashSize + 1);
  }
  return name;
}

bool is_library_name(std::string_view name) {
  if (name.ends_with(".so")) {
    return true;
  }
  const Release release = release_in_file_name(name);
  // Debuggers keep scripts and symbols under a library's name.
  return release && !name.ends_with(".py") && !name.ends_with(".debug") && !name.ends_with(".hmac");
}

}  // namespace elfcheck
