// The user's own source, cut down for a snapshot to the statements and literals that a check needs.
#pragma once

#include <memory>

#include "python/cut/statements.hpp"
#include "support/text.hpp"

namespace elfcheck::python::cut {

struct Literal {
  /// Lasts whatever is cut from the file.
  std::size_t index = 0;
  /// A number, or what stands between a string's quotes.
  std::string_view written;
  enum class Kind { plain_string, formatted_string, number } kind = Kind::plain_string;
};

/// Decides what stays beyond the slice, which always does.
class Keeper {
 public:
  virtual ~Keeper() = default;

  /// Is not asked about a `def` or `class` line, which stays if what stays names it or lies in it.
  virtual bool keeps_statement(std::size_t index, std::uint32_t line) = 0;
  /// What to write in its place, or nothing to make the value unknown.
  virtual std::optional<std::string> literal(const Literal& literal) = 0;
};

class CutSource {
 public:
  explicit CutSource(std::string bytes);

  /// The names that its `from` statements take from other modules.
  std::vector<std::string_view> imported_names() const;

  /// The names that it defines, assigns to or imports.
  std::vector<std::string_view> bound_names() const;

  /// Each statement that stays is on its own line still. One that goes, and that binds a name in `exported`,
  /// leaves that name bound to an unknown value. Of a broken file, only the syntax error stays.
  std::string text(Keeper& keeper, const StringSet& exported) const;

 private:
  /// The statements point into it.
  std::unique_ptr<const std::string> source_;
  std::vector<Statement> statements_;
  std::vector<bool> is_in_slice_;
  std::string syntax_error_;
};

}  // namespace elfcheck::python::cut
