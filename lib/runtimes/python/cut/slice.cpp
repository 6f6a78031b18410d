#include "python/cut/slice.hpp"

#include <algorithm>

#include "python/effects.hpp"
#include "support/text.hpp"

namespace elfcheck::python::cut {
namespace {

using syntax::Token;

bool names_a_loader(const Statement& statement) {
  return std::ranges::any_of(statement.mentions, is_loader_name);
}

bool imports_or_loads(const Statement& statement) {
  const auto mentions = [&](std::string_view name) { return has(statement.mentions, name); };
  const auto binds = [&](std::string_view name) { return has(statement.binds, name); };
  return statement.has_token(Token::import) || names_a_loader(statement) || mentions("import_module") ||
         mentions("__import__") || mentions("exec_module") || mentions("addsitedir") ||
         (mentions("sys") && (binds("path") || binds("meta_path") || binds("modules")));
}

/// In a file that loads libraries, these decide which name is tried next, and what a failure leads to.
bool steers(const Statement& statement) {
  return std::ranges::any_of(
      std::array{Token::return_, Token::yield, Token::raise, Token::break_, Token::continue_},
      [&](Token token) { return statement.has_token(token); });
}

class Slicer {
 public:
  explicit Slicer(const std::vector<Statement>& statements)
      : statements_(statements),
        has_loader_(std::ranges::any_of(statements, names_a_loader)),
        is_kept_(statements.size()),
        is_wanted_(statements.size()),
        companions_(statements.size()),
        waiting_(statements.size()) {
    for (std::size_t i = 0; i < statements.size(); ++i) {
      index(i);
    }
  }

  std::vector<bool> slice(const std::vector<std::size_t>& chosen) && {
    pending_.insert(pending_.end(), chosen.begin(), chosen.end());
    while (!pending_.empty()) {
      const std::size_t next = pending_.back();
      pending_.pop_back();
      if (!is_kept_[next]) {
        keep(next);
      }
    }
    return std::move(is_kept_);
  }

 private:
  void index(std::size_t i) {
    const Statement& statement = statements_[i];
    for (const std::string_view name : statement.binds) {
      binders_[name].push_back(i);
    }
    companions_[statement.first_of_group].push_back(i);
    if (statement.parent) {
      // Python calls special methods without their names, and a `match` cannot stand without its cases.
      const Statement& parent = statements_[*statement.parent];
      const bool is_special =
          statement.is_function() && !statement.binds.empty() && statement.binds[0].starts_with("__");
      if (parent.is_match() || (parent.starts_with(Token::class_) && is_special)) {
        companions_[*statement.parent].push_back(i);
      }
    }
    if (imports_or_loads(statement) || statement.starts_with(Token::global) ||
        statement.starts_with(Token::nonlocal) || (has_loader_ && steers(statement))) {
      want(i);
    }
  }

  /// Keeps the statement as soon as its function is kept.
  void want(std::size_t i) {
    if (is_wanted_[i]) {
      return;
    }
    is_wanted_[i] = true;
    const std::optional<std::size_t> function = statements_[i].function;
    if (function && !is_kept_[*function]) {
      waiting_[*function].push_back(i);
    } else {
      pending_.push_back(i);
    }
  }

  void keep(std::size_t i) {
    is_kept_[i] = true;
    const Statement& statement = statements_[i];
    pending_.push_back(statement.first_of_group);
    if (statement.parent) {
      pending_.push_back(*statement.parent);
    }
    pending_.insert(pending_.end(), companions_[i].begin(), companions_[i].end());
    pending_.insert(pending_.end(), waiting_[i].begin(), waiting_[i].end());
    for (const std::string_view name : statement.mentions) {
      if (const auto binders = binders_.extract(name)) {
        std::ranges::for_each(binders.mapped(), [&](std::size_t binder) { want(binder); });
      }
    }
  }

  const std::vector<Statement>& statements_;
  bool has_loader_;
  std::vector<bool> is_kept_;
  std::vector<bool> is_wanted_;
  /// For each statement, those that must stand with it; for each function, its statements that are wanted.
  std::vector<std::vector<std::size_t>> companions_;
  std::vector<std::vector<std::size_t>> waiting_;
  /// A name leaves this table when it is first mentioned.
  std::unordered_map<std::string_view, std::vector<std::size_t>> binders_;
  std::vector<std::size_t> pending_;
};

}  // namespace

std::vector<bool> slice_of(const std::vector<Statement>& statements, const std::vector<std::size_t>& chosen) {
  return Slicer(statements).slice(chosen);
}

}  // namespace elfcheck::python::cut
