// A text that is one of a few, as after a branch that chooses the name of a library.
#include <algorithm>

#include "python/evaluate/interpreter.hpp"

namespace elfcheck::python {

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
      if (Value value = code(chosen); flow_.is_alive) {
        result = result ? either_of(*result, value) : value;
      }
    };
    flow_.branch_on(next + 1 >= options.items.size() ? Truth(true) : std::nullopt, take,
                    [&] { take_from(next + 1); });
  };
  if (options.is_exact() && !options.items.empty()) {
    take_from(0);
  }
  return result.value_or(nullptr);
}

}  // namespace elfcheck::python
