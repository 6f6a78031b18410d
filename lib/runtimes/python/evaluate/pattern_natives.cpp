// Regular expressions. PCRE2 reads Python's syntax but for a few corners, and can be given a budget.
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <memory>

#include "python/evaluate/natives.hpp"

namespace elfcheck::python {
namespace {

constexpr std::size_t kMaxSize = 1024;
constexpr std::uint32_t kMaxBacktracks = 2000;
constexpr std::size_t kStepsForASearch = 60;

template <auto Free, typename T>
auto owned(T* object) {
  return std::unique_ptr<T, decltype(Free)>(object, Free);
}

PCRE2_SPTR units_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.data()); }

/// Takes a pattern, a text and where to start. Gives None, or the start and end of each group.
Value search(Interpreter& python, const Arguments& arguments) {
  const std::optional<std::string_view> written = text_of(arguments[0]);
  const std::optional<std::string_view> text = text_of(arguments[1]);
  const std::optional<std::int64_t> start = integer_of(arguments[2]);
  // In Python, {,n} is a count and \Z is the very end.
  if (!written || !text || !start || std::max(written->size(), text->size()) > kMaxSize || !is_ascii(*text) ||
      !is_ascii(*written) || contains(*written, "{,") || contains(*written, "\\\\Z")) {
    return nullptr;
  }
  python.spend(kStepsForASearch + written->size() + text->size());
  const std::string pattern = replace_all(*written, "\\Z", "\\z");
  int error = 0;
  PCRE2_SIZE offset = 0;
  const auto code = owned<pcre2_code_free>(pcre2_compile(units_of(pattern), pattern.size(),
                                                         PCRE2_NEVER_UTF | PCRE2_NEVER_BACKSLASH_C, &error,
                                                         &offset, nullptr));
  if (!code) {
    return nullptr;
  }
  const auto found = owned<pcre2_match_data_free>(pcre2_match_data_create_from_pattern(code.get(), nullptr));
  const auto budget = owned<pcre2_match_context_free>(pcre2_match_context_create(nullptr));
  // The limit holds for each place where a match could start.
  pcre2_set_match_limit(budget.get(), kMaxBacktracks);
  const int count = pcre2_match(code.get(), units_of(*text), text->size(), static_cast<PCRE2_SIZE>(*start), 0,
                                found.get(), budget.get());
  if (count <= 0) {
    return count == PCRE2_ERROR_NOMATCH ? python.none() : nullptr;
  }
  const PCRE2_SIZE* ends = pcre2_get_ovector_pointer(found.get());
  Values spans;
  for (std::size_t i = 0; i < pcre2_get_ovector_count(found.get()); ++i) {
    spans.push_back(
        i >= static_cast<std::size_t>(count) || ends[2 * i] == PCRE2_UNSET
            ? python.none()
            : python.sequence(Kind::tuple, {python.integer(static_cast<std::int64_t>(ends[2 * i])),
                                            python.integer(static_cast<std::int64_t>(ends[2 * i + 1]))}));
  }
  return python.sequence(Kind::tuple, spans);
}

constexpr auto kPatternNatives = std::to_array<NativeEntry>({{"_target.search", search}});

}  // namespace

Natives pattern_natives() { return kPatternNatives; }

}  // namespace elfcheck::python
