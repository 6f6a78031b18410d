// The registers and memory on one path through the code, as far as they are known.
#pragma once

#include <array>

#include "machine_code/instruction.hpp"

namespace elfcheck::machine_code {

struct Value {
  enum class Kind : std::uint8_t {
    unknown,
    /// Unknown here, and a caller may tell.
    from_caller,
    known,
  };
  Kind kind = Kind::unknown;
  /// For a sum that is not known, the buffer that it points into, if it is one on the stack or the heap.
  std::uint64_t bits = 0;

  bool is_known() const { return kind == Kind::known; }
};

inline Value known(std::uint64_t bits) { return {Value::Kind::known, bits}; }

/// What is known of a result of both, if that cannot be calculated.
inline Value unknown_from(Value first, Value second) {
  return {first.kind == Value::Kind::from_caller || second.kind == Value::Kind::from_caller
              ? Value::Kind::from_caller
              : Value::Kind::unknown};
}

/// In a string, for a part that is not known, and for one that a caller may tell.
inline constexpr char kGap = '\1';
inline constexpr char kCallersGap = '\2';

/// Paths are copied and compared at every branch, so the values are packed, and their hash is kept up to
/// date.
class Registers {
 public:
  Value at(Register which) const { return {kinds_.at(which), bits_.at(which)}; }
  void set(Register which, Value value);
  /// Of those that are known.
  std::size_t hash() const { return hash_; }

 private:
  std::array<std::uint64_t, kNoRegister + 1> bits_{};
  std::array<Value::Kind, kNoRegister + 1> kinds_{};
  std::size_t hash_ = 0;
};

class Machine {
 public:
  /// At the start of a function.
  Machine(Program& program, const Convention& convention);

  Value read(const Operand& operand) const;
  void write(const Operand& operand, Value value);

  Value load(Value address, std::size_t size) const;
  void store(Value address, std::size_t size, Value value);
  /// A gap stands for all from the first byte that is not known.
  std::string string_at(Value address) const;
  void store_string(Value address, std::string_view text);
  Value allocate();
  static bool is_own_memory(Value address);
  static Value sum(Value first, Value second);

  /// Past the registers, they lie on the stack. Takes the state as it is just before a call.
  Value argument(std::size_t index) const;
  /// Forgets what a call may change, and with `may_write` what its arguments point to.
  void return_from_call(Value result, bool may_write);

  /// `tests` says what the flags tell: all, or only equality and the sign.
  void compare(const Operand& left, const Operand& right, Condition tests);
  std::optional<bool> holds(Condition condition) const;
  /// The operand that was last compared, if it is not known and the other is a small number, with that
  /// number.
  std::optional<std::pair<Operand, std::uint64_t>> bounded() const;
  void assume_compared(std::uint64_t value);

  std::size_t hash() const;
  /// Of all that a call would be told. Nothing if an argument points to known bytes on the stack or the heap.
  std::optional<std::size_t> hash_of_arguments() const;
  /// What a copy costs.
  std::size_t weight() const { return memory_.size(); }

 private:
  /// Eight bytes at an aligned address, with a bit for each.
  struct Word {
    Address address = 0;
    std::uint64_t bits = 0;
    std::uint8_t written = 0;
    std::uint8_t known = 0;
    std::uint8_t from_caller = 0;
  };

  Value address_of(const Operand& operand) const;
  const Word* word_at(Address address) const;

  Program* program_;
  const Convention* convention_;
  Registers registers_;
  /// Sorted.
  std::vector<Word> memory_;
  Address heap_;
  Operand compared_;
  std::array<Value, 2> sides_{};
  Condition tests_ = Condition::always;
};

}  // namespace elfcheck::machine_code
