#include "installed/marker.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include "installed/distribution.hpp"
#include "support/release.hpp"
#include "support/text.hpp"

namespace elfcheck::installed {
namespace {

/// In this order, `and` is the lesser of two and `or` the greater.
enum class Truth : std::uint8_t { no, unknown, yes };

Truth truth_of(bool value) { return value ? Truth::yes : Truth::no; }

/// `left` is a final release, as an interpreter's is taken to be.
Truth compare_versions(const Release& left, std::string_view comparison, std::string_view text) {
  const Release right(text);
  const std::string_view suffix = text.substr(right.text().size());
  if (!right) {
    return Truth::unknown;
  }
  const auto starts_alike = [&](std::size_t count) { return left.first(count) == right.first(count); };
  if (suffix == ".*") {
    return comparison == "==" || comparison == "!="
               ? truth_of(starts_alike(right.size()) == (comparison == "=="))
               : Truth::unknown;
  }
  const std::string_view stage = trim(suffix, ".0123456789");
  const bool is_earlier = stage == "a" || stage == "b" || stage == "rc" || stage == "dev";
  if (!suffix.empty() && !is_earlier) {
    return Truth::unknown;
  }
  const std::weak_ordering order = left == right && is_earlier ? std::weak_ordering::greater : left <=> right;
  if (comparison == "~=") {
    return right.size() < 2 ? Truth::unknown
                            : truth_of(std::is_gteq(order) && starts_alike(right.size() - 1));
  }
  if (comparison == "!=") {
    return truth_of(std::is_neq(order));
  }
  return truth_of(contains(comparison, std::is_lt(order) ? "<" : std::is_gt(order) ? ">" : "="));
}

Truth compare(std::string_view variable, const std::string& left, std::string_view comparison,
              const std::string& right) {
  if (comparison == "in" || comparison == "not in") {
    return truth_of(contains(right, left) == (comparison == "in"));
  }
  if (comparison == "===") {
    return variable.ends_with("_version") ? truth_of(left == right) : Truth::unknown;
  }
  if (variable.ends_with("_version")) {
    const Release release(left);
    return release && release.text() == left ? compare_versions(release, comparison, trim(right))
                                             : Truth::unknown;
  }
  if (comparison != "==" && comparison != "!=") {
    return Truth::unknown;
  }
  const bool is_equal = variable == "extra" ? canonical_name(left) == canonical_name(right) : left == right;
  return truth_of(is_equal == (comparison == "=="));
}

class Evaluator {
 public:
  Evaluator(std::string_view text, const Variables& values) : rest_(text), values_(values) {}

  Truth evaluate() {
    const Truth truth = any_of(0);
    return is_broken_ || !trim(rest_).empty() ? Truth::unknown : truth;
  }

 private:
  static constexpr int kMaxDepth = 64;

  struct Operand {
    /// Empty for a string.
    std::string variable;
    std::optional<std::string> value;
  };

  bool take(std::string_view token) {
    rest_ = trim(rest_);
    const bool is_cut_word = rest_.size() > token.size() && is_identifier_character(token.back()) &&
                             is_identifier_character(rest_[token.size()]);
    if (!rest_.starts_with(token) || is_cut_word) {
      return false;
    }
    rest_.remove_prefix(token.size());
    return true;
  }

  Truth any_of(int depth) {
    Truth truth = all_of(depth);
    while (take("or")) {
      truth = std::max(truth, all_of(depth));
    }
    return truth;
  }

  Truth all_of(int depth) {
    Truth truth = term(depth);
    while (take("and")) {
      truth = std::min(truth, term(depth));
    }
    return truth;
  }

  Truth term(int depth) {
    if (depth < kMaxDepth && take("(")) {
      const Truth truth = any_of(depth + 1);
      is_broken_ = is_broken_ || !take(")");
      return truth;
    }
    const Operand left = operand();
    const std::string_view comparison = take_comparison();
    const Operand right = operand();
    return left.value && right.value ? compare(left.variable.empty() ? right.variable : left.variable,
                                               *left.value, comparison, *right.value)
                                     : Truth::unknown;
  }

  std::string_view take_comparison() {
    for (const std::string_view each : {"===", "==", "!=", "~=", "<=", ">=", "<", ">", "in"}) {
      if (take(each)) {
        return each;
      }
    }
    is_broken_ = is_broken_ || !take("not") || !take("in");
    return "not in";
  }

  Operand operand() {
    rest_ = trim(rest_);
    const bool is_string = rest_.starts_with('"') || rest_.starts_with('\'');
    const std::size_t end = is_string ? rest_.find(rest_.front(), 1)
                                      : std::min(rest_.find_first_of(" \t()<>=!~'\""), rest_.size());
    if (end == 0 || end == std::string_view::npos) {
      is_broken_ = true;
      rest_ = {};
      return {};
    }
    const std::string_view word = rest_.substr(0, end);
    rest_.remove_prefix(end + (is_string ? 1 : 0));
    if (is_string) {
      return {.value = std::string(word.substr(1))};
    }
    // PEP 345 wrote `sys.platform`.
    Operand operand{replace_all(word, ".", "_")};
    if (const auto found = values_.find(operand.variable); found != values_.end()) {
      operand.value = found->second;
    }
    return operand;
  }

  std::string_view rest_;
  const Variables& values_;
  bool is_broken_ = false;
};

}  // namespace

std::optional<bool> requirement_applies(std::string_view requirement, const Variables& values) {
  std::size_t start = requirement.find(';');
  // A URL may hold a semicolon, and ends at a blank.
  if (const std::size_t url = requirement.substr(0, start).find('@'); url != std::string_view::npos) {
    start = requirement.find(';', requirement.find(' ', requirement.find_first_not_of(' ', url + 1)));
  }
  const Truth truth = start == std::string_view::npos
                          ? Truth::yes
                          : Evaluator(requirement.substr(start + 1), values).evaluate();
  return truth == Truth::unknown ? std::nullopt : std::optional(truth == Truth::yes);
}

}  // namespace elfcheck::installed
