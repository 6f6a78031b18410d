// `test` and `[[ ]]`.
#include "shell/interpreter.hpp"
#include "shell/patterns.hpp"

namespace elfcheck::shell {
namespace {

constexpr std::size_t kMaxTestWords = 128;
constexpr Status kMisused = 2;
constexpr std::string_view kUnarySigns =
    "-n -z -a -e -f -d -r -w -x -s -L -h -b -c -p -S -t -u -g -k -O -G -N -v -o";
constexpr std::string_view kOrderSigns = "-eq -ne -lt -le -gt -ge";
constexpr std::string_view kOtherSigns = "= == != < > -ef -nt -ot =~";

Status opposite(Status status) { return status == 0 ? 1 : status == 1 ? 0 : status; }

Status compare_numbers(std::int64_t left, std::string_view sign, std::int64_t right) {
  return status_of(is_among(sign, left < right   ? "-ne -lt -le"
                                  : left > right ? "-ne -gt -ge"
                                                 : "-eq -le -ge"));
}

/// Reads both kinds of condition. `signs` has each word's text where that may be an operator.
class Condition {
 public:
  Condition(Interpreter& shell, Words signs, const std::vector<Word>* written)
      : shell_(shell), signs_(std::move(signs)), written_(written) {}

  Status evaluate() {
    const Status status = signs_.empty() ? 1 : alternatives(true);
    return next_ == signs_.size() && !is_misused_ ? status : kMisused;
  }

 private:
  bool accept(std::string_view sign) {
    const bool is_there = next_ < signs_.size() && signs_[next_] == sign;
    next_ += is_there ? 1 : 0;
    return is_there;
  }

  /// What is not needed is read and not expanded.
  Status alternatives(bool is_needed) {
    Status status = conjunction(is_needed);
    while (accept(written_ != nullptr ? "||" : "-o")) {
      const Status right = conjunction(is_needed && (status != 0 || written_ == nullptr));
      status = status == 0 || right == 0 ? 0 : status < 0 ? status : right;
    }
    return status;
  }

  Status conjunction(bool is_needed) {
    Status status = primary(is_needed);
    while (accept(written_ != nullptr ? "&&" : "-a")) {
      const Status right = primary(is_needed && (status <= 0 || written_ == nullptr));
      status = status > 0 ? status : right != 0 ? right : status;
    }
    return status;
  }

  std::string value(std::size_t index) {
    return written_ != nullptr ? shell_.expand_value((*written_)[index]) : signs_[index];
  }

  Status checked(Status status) {
    is_misused_ = is_misused_ || (status == kMisused && written_ == nullptr);
    return status;
  }

  Status primary(bool is_needed) {
    const std::size_t first = next_;
    const std::size_t left = signs_.size() - first;
    if (left == 0) {
      is_misused_ = true;
      return kMisused;
    }
    if (left >= 3 && (is_among(signs_[first + 1], kOrderSigns) || is_among(signs_[first + 1], kOtherSigns))) {
      next_ += 3;
      return !is_needed ? 1
                        : checked(written_ != nullptr
                                      ? shell_.test_two_extended((*written_)[first], signs_[first + 1],
                                                                 (*written_)[first + 2])
                                      : shell_.test_two(signs_[first], signs_[first + 1], signs_[first + 2]));
    }
    if (left >= 2 && accept("!")) {
      return opposite(primary(is_needed));
    }
    if (left >= 2 && accept("(")) {
      const Status status = alternatives(is_needed);
      is_misused_ = is_misused_ || !accept(")");
      return status;
    }
    const bool is_unary = left >= 2 && is_among(signs_[first], kUnarySigns);
    next_ += is_unary ? 2 : 1;
    return is_needed ? checked(shell_.test_one(is_unary ? signs_[first] : "-n", value(next_ - 1))) : 1;
  }

  Interpreter& shell_;
  Words signs_;
  /// Null for `test`, whose words are expanded already.
  const std::vector<Word>* written_;
  std::size_t next_ = 0;
  bool is_misused_ = false;
};

}  // namespace

Status Interpreter::test_one(const std::string& sign, const std::string& operand) {
  if (sign == "-n" || sign == "-z") {
    return status_of(sign == "-z" ? is_empty(operand) : negated(is_empty(operand)));
  }
  if (!is_bash() && is_among(sign, "-v -o -a -N")) {
    return kMisused;
  }
  if (sign == "-v") {
    const std::optional<std::string> value = is_name(operand) ? look_up(operand) : unknown();
    return value == unknown() ? kUnknownStatus : status_of(value.has_value());
  }
  return sign == "-t" || sign == "-o" ? kUnknownStatus : status_of(test_file(sign[1], operand));
}

Status Interpreter::test_two(const std::string& left, const std::string& sign, const std::string& right) {
  if (sign == "=~" || (sign == "==" && dialect() == Dialect::dash)) {
    return kMisused;
  }
  if (!is_known(left) || !is_known(right)) {
    const Truth is_equal = left.empty() || right.empty() ? is_empty(left + right) : std::nullopt;
    return is_among(sign, "= == !=") ? status_of(sign == "!=" ? negated(is_equal) : is_equal)
                                     : kUnknownStatus;
  }
  if (is_among(sign, kOrderSigns)) {
    const std::optional<std::int64_t> one = integer_in(trim(left));
    const std::optional<std::int64_t> other = integer_in(trim(right));
    return one && other                                      ? compare_numbers(*one, sign, *other)
           : left.starts_with('+') || right.starts_with('+') ? kUnknownStatus
                                                             : kMisused;
  }
  if (sign == "-ef" && is_known(path_of(left) + path_of(right))) {
    return status_of(view_.same_file(path_of(left), path_of(right)));
  }
  return sign[0] == '-' ? kUnknownStatus
                        : status_of(sign == "<"   ? left < right
                                    : sign == ">" ? left > right
                                                  : (left == right) == (sign != "!="));
}

Status Interpreter::test_two_extended(const Word& left, const std::string& sign, const Word& right) {
  const std::string text = expand_value(left);
  if (is_among(sign, kOrderSigns) && is_bash()) {
    const std::optional<std::int64_t> one = calculate(text);
    const std::optional<std::int64_t> other = calculate(expand_whole(right));
    return one && other ? compare_numbers(*one, sign, *other) : kUnknownStatus;
  }
  if (!is_among(sign, "= == != =~")) {
    return test_two(text, sign, expand_whole(right));
  }
  // To busybox it is a command like another, so quotes are gone by then.
  const std::string pattern = is_bash() ? expand_pattern(right) : expand_whole(right);
  if (!spend(text.size() * (sign == "=~" ? text.size() / 16 + pattern.size() : 1 + pattern.size() / 16))) {
    return kUnknownStatus;
  }
  // It may also have matched the pattern against files.
  if (!is_bash() && has_wildcard(pattern) && !matching_paths(pattern).empty()) {
    return kUnknownStatus;
  }
  if (sign != "=~") {
    const Truth found = matches(pattern, text, dialect());
    return status_of(sign == "!=" ? negated(found) : found);
  }
  constexpr std::size_t kCostOfCompiling = 20'000;
  const RegularExpression expression(pattern, REG_EXTENDED);
  const bool is_told = spend(kCostOfCompiling) && expression.can_search(text);
  const std::optional<RegularExpression::Match> match = is_told ? expression.search(text) : std::nullopt;
  if (is_bash()) {
    assign_array("BASH_REMATCH", !is_told ? Words{unknown()} : match ? match->groups : Words());
  }
  return is_told ? status_of(match.has_value()) : kUnknownStatus;
}

Status Interpreter::test(const Words& words) {
  const Status status =
      words.size() > kMaxTestWords ? kUnknownStatus : Condition(*this, words, nullptr).evaluate();
  // A word that is not known may be several, which could make sense of the rest.
  return status == kMisused && !are_known(words) ? kUnknownStatus : status;
}

Status Interpreter::test_extended(const Node& node) {
  ++steps_;
  state_.cause = {};
  Words signs;
  std::ranges::transform(node.words, std::back_inserter(signs),
                         [](const Word& word) { return std::string(plain_text(word)); });
  return signs.size() > kMaxTestWords ? kUnknownStatus
                                      : Condition(*this, std::move(signs), &node.words).evaluate();
}

}  // namespace elfcheck::shell
