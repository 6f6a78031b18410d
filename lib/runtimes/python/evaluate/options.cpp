// A text that is one of a few, as after a branch that chooses the name of a library.
#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {
namespace {

constexpr std::size_t kMaxOptions = 4;

const Sequence* options_of(Value value) {
  return is(value, Kind::string) ? as<Text>(value)->options : nullptr;
}

}  // namespace

Value Interpreter::either_of(Value first, Value second) {
  if (first == second || are_equal(first, second) == true) {
    return first;
  }
  Values options;
  for (Value side : {first, second}) {
    const Sequence* several = options_of(side);
    if (several == nullptr && (!is(side, Kind::string) || !text_of(side) || is_concealed(side))) {
      return nullptr;
    }
    for (Value option :
         several != nullptr ? Values(several->items.begin(), several->items.end()) : Values{side}) {
      if (std::ranges::none_of(options, [&](Value other) { return text_of(other) == text_of(option); })) {
        options.push_back(option);
      }
    }
  }
  return options.size() > kMaxOptions
             ? nullptr
             : make<Text>(Kind::string, "…", true, nullptr, sequence(Kind::tuple, options));
}

std::optional<Value> Interpreter::for_each_option(const Values& values,
                                                  const std::function<Value(const Values&)>& code) {
  const auto has_options = [](Value value) { return options_of(value) != nullptr; };
  if (std::ranges::count_if(values, has_options) != 1) {
    return std::nullopt;
  }
  const auto index = static_cast<std::size_t>(std::ranges::find_if(values, has_options) - values.begin());
  const Sequence& options = *options_of(values[index]);
  std::optional<Value> result;
  const std::function<void(std::size_t)> take_from = [&](std::size_t next) {
    const auto take = [&] {
      Values chosen = values;
      chosen[index] = options.items[next];
      if (Value value = code(chosen); is_alive_) {
        result = result ? either_of(*result, value) : value;
      }
    };
    branch_on(next + 1 >= options.items.size() ? Truth(true) : std::nullopt, take,
              [&] { take_from(next + 1); });
  };
  if (options.is_exact() && !options.items.empty()) {
    take_from(0);
  }
  return result.value_or(nullptr);
}

}  // namespace elfcheck::python
