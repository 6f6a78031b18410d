// A log as people paste it, made searchable: any encoding, colour codes gone, and line wrapping undone.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace elfcheck::logs {

class LogText {
 public:
  static constexpr std::size_t kMaxSize = std::size_t{256} << 20;
  static constexpr std::size_t kMaxOccurrences = 40'000;

  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
  };

  /// Throws Failure past kMaxSize.
  explicit LogText(std::string_view bytes);

  /// Where a lower-case phrase occurs, whatever white space or case it has in the log. Of very many, the
  /// first and the last.
  std::vector<Span> find_all(std::string_view phrase) const;
  /// Moves `position` past the phrase if that comes next, after at most `slack` other characters.
  bool skip(std::size_t& position, std::string_view phrase, std::size_t slack = 0) const;

  /// These move `position` over what they return, and cross a line break only on evidence of a wrap.
  std::string symbol_after(std::size_t& position) const;
  /// `closer` is what the message has after the name, if anything.
  std::string name_after(std::size_t& position, char closer = '\0') const;
  std::string name_before(std::size_t& position) const;
  /// How a symbol that ends here would go on if its line was wrapped after all.
  std::string possible_rest(std::size_t position) const;
  /// The absolute paths that lead up to this place in its sentence, the nearest first.
  std::vector<std::string> paths_before(std::size_t position) const;
  bool follows_colon(std::size_t position) const;
  bool same_line(std::size_t first, std::size_t later) const { return line_start(later) <= first; }
  /// The digits and dots of a release, which may be written as a tuple.
  std::string release_after(std::size_t& position) const;

 private:
  std::size_t next_visible(std::size_t position) const;
  std::string_view run_at(std::size_t position, bool (*belongs)(char)) const;
  bool ends_line(std::size_t position) const;
  std::size_t line_start(std::size_t position) const;
  std::size_t width_at(std::size_t position) const;
  bool is_wrapped_again(std::size_t end, std::size_t message) const;
  bool began_on_line_before(const std::string& name, std::size_t position) const;

  std::string text_;
  /// In lower case and without white space, with each character's place in text_.
  std::string squeezed_;
  std::vector<std::uint32_t> places_;
};

}  // namespace elfcheck::logs
