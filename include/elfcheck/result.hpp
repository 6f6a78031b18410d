// How the library reports input that it cannot analyse. A broken target is not an error but a finding.
#pragma once

#include <string>
#include <utility>
#include <variant>

namespace elfcheck {

/// Why there is no result.
struct Error {
  /// One line that names the path or option and the cause.
  std::string message;
  /// The caller asked to stop, through `Options::stop`.
  bool cancelled = false;
};

/// A value or the reason for its absence. Reading the one that is not there throws
/// `std::bad_variant_access`.
template <typename T, typename E = Error>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(E error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const noexcept { return state_.index() == 0; }

  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }

  const E& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, E> state_;
};

}  // namespace elfcheck
