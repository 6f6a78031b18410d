// Arithmetic expansion, which is C's on 64-bit integers.
#include <array>

#include "shell/interpreter.hpp"

namespace elfcheck::shell {
namespace {

using Number = std::optional<std::int64_t>;

struct NotCalculated {};

// From the weakest to the strongest.
constexpr auto kLevels = std::to_array<std::string_view>(
    {"||", "&&", "|", "^", "&", "== !=", "<= >= < >", "<< >>", "+ -", "* / %"});
constexpr std::string_view kLongSigns = "<<= >>= || && == != <= >= << >> ++ -- += -= *= /= %= &= |= ^= **";

Number combined(Number left, std::string_view sign, Number right) {
  if (!left || !right) {
    return std::nullopt;
  }
  // Overflow wraps around, as it does in the shells.
  const auto one = static_cast<std::uint64_t>(*left);
  const auto other = static_cast<std::uint64_t>(*right);
  if (sign == "/" || sign == "%") {
    if (*right == 0 || (*right == -1 && *left == INT64_MIN)) {
      throw NotCalculated();
    }
    return sign == "/" ? *left / *right : *left % *right;
  }
  const std::map<std::string_view, std::uint64_t> results{{"+", one + other},
                                                          {"-", one - other},
                                                          {"*", one * other},
                                                          {"|", one | other},
                                                          {"^", one ^ other},
                                                          {"&", one & other},
                                                          {"<<", one << (other & 63U)},
                                                          {">>", *left >> (other & 63U)},
                                                          {"==", one == other},
                                                          {"!=", one != other},
                                                          {"<", *left < *right},
                                                          {">", *left > *right},
                                                          {"<=", *left <= *right},
                                                          {">=", *left >= *right},
                                                          {"&&", one != 0 && other != 0},
                                                          {"||", one != 0 || other != 0}};
  return static_cast<std::int64_t>(results.at(sign));
}

Number literal_number(std::string_view text) {
  const std::size_t mark = text.find('#');
  const std::int64_t base = mark != std::string_view::npos ? integer_in(text.substr(0, mark)).value_or(0)
                            : text.starts_with("0x")       ? 16
                            : text.starts_with('0')        ? 8
                                                           : 10;
  text.remove_prefix(mark != std::string_view::npos ? mark + 1 : base == 16 ? 2 : 0);
  const Number number = base >= 2 && base <= 36 ? integer_in(text, static_cast<int>(base)) : std::nullopt;
  return number ? number : throw NotCalculated();
}

class Calculation {
 public:
  Calculation(Interpreter& shell, std::string_view text, bool has_increments)
      : shell_(shell), rest_(text), has_increments_(has_increments) {
    advance();
  }

  Number all() {
    Number value = token_.empty() ? 0 : assignment();
    while (accept(",")) {
      value = assignment();
    }
    return token_.empty() ? value : throw NotCalculated();
  }

 private:
  std::string_view token_at(std::string_view text) const {
    text = trim(text);
    const auto is_in_word = [](char c) { return is_identifier_character(c) || c == '#' || c == kUnknown; };
    if (const std::size_t size = std::ranges::find_if_not(text, is_in_word) - text.begin(); size != 0) {
      return text.substr(0, size);
    }
    return text.substr(0, is_among(text.substr(0, 3), kLongSigns)   ? 3
                          : is_among(text.substr(0, 2), kLongSigns) ? 2
                                                                    : 1);
  }

  std::string advance() {
    std::string taken(token_);
    token_ = token_at(rest_);
    rest_ = trim(rest_).substr(token_.size());
    return taken;
  }

  bool accept(std::string_view sign) { return token_ == sign && !advance().empty(); }

  Number store(const std::string& name, Number value) {
    if (is_needed_ != false) {
      shell_.assign(name, value && is_needed_ ? std::to_string(*value) : unknown());
    }
    return value;
  }

  Number variable(const std::string& name) { return is_needed_ == false ? 0 : shell_.number_of(name); }

  /// Reads a part that is worked out only if `condition` holds.
  template <typename Read>
  Number only_if(Truth condition, Read read) {
    const Truth outer = is_needed_;
    is_needed_ = outer == false || condition == true ? outer : condition;
    const Number value = read();
    is_needed_ = outer;
    return value;
  }

  Number assignment() {
    if (const std::string_view sign = token_at(rest_);
        is_name(token_) && sign.ends_with('=') && !is_among(sign, "== != <= >=")) {
      const std::string name = advance();
      advance();
      const Number right = assignment();
      return store(name,
                   sign == "=" ? right : combined(variable(name), sign.substr(0, sign.size() - 1), right));
    }
    const Number condition = binary(0);
    if (!accept("?")) {
      return condition;
    }
    const Truth holds = condition ? Truth(*condition != 0) : std::nullopt;
    const Number first = only_if(holds, [&] { return assignment(); });
    const Number second =
        accept(":") ? only_if(negated(holds), [&] { return assignment(); }) : throw NotCalculated();
    return !holds ? std::nullopt : *holds ? first : second;
  }

  Number binary(std::size_t level) {
    if (level == kLevels.size()) {
      return unary();
    }
    Number left = binary(level + 1);
    while (is_among(token_, kLevels[level])) {
      const std::string sign = advance();
      const Truth is_needed = level > 1 ? Truth(true)
                              : left    ? Truth((*left != 0) == (sign == "&&"))
                                        : std::nullopt;
      const Number right = only_if(is_needed, [&] { return binary(level + 1); });
      left = is_needed_ == false ? 0 : combined(left, sign, is_needed == false ? left : right);
    }
    return left;
  }

  Number unary() {
    const std::string token = advance();
    if (token == "(") {
      const Number value = assignment();
      return accept(")") ? value : throw NotCalculated();
    }
    if (is_among(token, "+ - ! ~")) {
      const Number value = unary();
      return token == "!"   ? combined(0, "==", value)
             : token == "~" ? combined(-1, "^", value)
                            : combined(0, token, value);
    }
    if (has_increments_ && is_among(token, "++ --") && is_name(token_)) {
      const std::string name = advance();
      return store(name, combined(variable(name), token.substr(1), 1));
    }
    if (!is_name(token)) {
      return is_known(token) ? literal_number(token) : std::nullopt;
    }
    const Number value = variable(token);
    if (has_increments_ && is_among(token_, "++ --")) {
      store(token, combined(value, advance().substr(1), 1));
    }
    return value;
  }

  Interpreter& shell_;
  std::string_view rest_;
  std::string_view token_;
  bool has_increments_;
  Truth is_needed_ = true;
};

}  // namespace

std::optional<std::int64_t> Interpreter::number_of(const std::string& name) {
  const std::optional<std::string> value = look_up(name);
  if (!value && is_bash() && is_on("nounset")) {
    abort(Stop::Kind::unset_variable, name);
  }
  return calculate(value.value_or(""));
}

std::optional<std::int64_t> Interpreter::calculate(const std::string& expression) {
  // This also bounds how deep the brackets nest.
  constexpr std::size_t kMaxSize = 256;
  constexpr int kDepthOfOne = 20;
  if (const Number plain = integer_in(expression); plain && !expression.starts_with('0')) {
    return plain;
  }
  Number value;
  depth_ += kDepthOfOne;
  try {
    if (expression.size() > kMaxSize) {
      throw NotCalculated();
    }
    value = spend(expression.size() * 200) ? Calculation(*this, expression, dialect() != Dialect::dash).all()
                                           : std::nullopt;
  } catch (const NotCalculated&) {
    // The real shell may fail here, or assign to anything.
    lose_track();
  }
  depth_ -= kDepthOfOne;
  return value;
}

}  // namespace elfcheck::shell
