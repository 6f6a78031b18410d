// Reads a script. syntax.cpp has the commands, and word_syntax.cpp the words.
#pragma once

#include "shell/syntax.hpp"

namespace elfcheck::shell {

/// Its methods throw SyntaxError.
class Parser {
 public:
  Parser(std::string_view text, Dialect dialect, std::uint32_t line = 1, int depth = 0)
      : rest_(text), dialect_(dialect), line_(line), depth_(depth) {}

  Script script();

 private:
  /// Where text is read, which decides what ends it and what a backslash or a quote means.
  enum class Place { word, regular_expression, double_quotes, document, operand, arithmetic };

  struct Document {
    std::string delimiter;
    bool is_quoted = false;
    bool strips_tabs = false;
    std::shared_ptr<Word> body;
  };

  class Nesting {
   public:
    explicit Nesting(Parser& parser);
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;
    ~Nesting() { --parser_.depth_; }

   private:
    Parser& parser_;
  };

  // syntax.cpp
  Node list(bool is_one_line = false);
  Node chain();
  Node pipeline();
  Node command();
  std::optional<Node> compound();
  Node simple();
  Node choice();
  Node for_loop();
  Node loop_body();
  Node cases();
  Node extended_test();
  Node function(Word name);
  bool read_redirection(Node& node);
  void read_documents();

  void skip_blanks();
  void skip_newlines();
  bool at_keyword(std::string_view keyword);
  bool at_end_of_list();
  bool accept(std::string_view sign);
  bool accept_keyword(std::string_view keyword);
  void expect_keyword(std::string_view keyword);
  std::string_view cut(std::size_t size);
  [[noreturn]] void fail(std::string construct = {}) const;

  // word_syntax.cpp
  bool at_word();
  Word word(Place place = Place::word);
  /// Up to one of `closers` outside any brackets, which is left.
  void read_text(Word& word, Place place, bool is_quoted, std::string_view closers);
  void read_escape(Word& word, Place place, bool is_quoted);
  void read_double_quotes(Word& word);
  bool read_brackets(Word& word);
  void read_dollar(Word& word, bool is_quoted);
  Part parameter(bool is_quoted);
  void read_operation(Part& part);
  Part backquotes(bool is_quoted);
  /// Both start after the opening brackets, and take the closing ones.
  std::shared_ptr<const Node> bracketed_commands();
  Word arithmetic();

  std::string_view rest_;
  Dialect dialect_;
  std::uint32_t line_;
  int depth_;
  std::vector<Document> documents_;
};

}  // namespace elfcheck::shell
