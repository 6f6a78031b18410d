// Which literals can stand in a snapshot as they are, and the made-up words that replace those of the others.
#pragma once

#include <functional>

#include "fs/memo.hpp"
#include "python/cut/cut_source.hpp"

namespace elfcheck::capture {

/// The literal with each of its words replaced. The code in an f-string's fields stays.
std::string with_words_replaced(const python::cut::Literal& literal,
                                const std::function<std::string(std::string_view word)>& replace);

/// Its const methods are safe for several threads.
class Vocabulary {
 public:
  Vocabulary();

  /// Takes a report on the target, any part of which is public.
  void add_report(std::string_view report);
  /// Takes a path or a name, whose words are public.
  void add_public_words(std::string_view text);
  /// Takes a word of a literal that is not public.
  void add_private_word(std::string_view word);

  bool is_public(std::string_view literal) const;
  /// As long as the word where that is possible, and different for different words. So code that tests a
  /// secret's length, or compares two, goes the same way. It depends only on the order in which words were
  /// added.
  std::string pseudonym_of(std::string_view word) const;

 private:
  StringSet report_lines_;
  StringSet public_words_;
  StringMap<std::size_t> private_words_;
  fs::Memo<std::string, bool, StringHash> is_public_;
};

}  // namespace elfcheck::capture
