// Machine instructions, lowered to the few operations that carry a name to a call.
#pragma once

#include <unordered_map>
#include <vector>

#include "machine_code/program.hpp"

struct cs_insn;

namespace elfcheck::machine_code {

/// 0 to 31 are general, and each vector register takes two more.
using Register = std::uint8_t;
inline constexpr Register kFirstVector = 32;
inline constexpr Register kTemporary = 96;
inline constexpr Register kNoRegister = 97;

struct Operand {
  enum class Kind : std::uint8_t { unknown, number, in_register, in_memory, address };
  Kind kind = Kind::unknown;
  /// In bytes, at most 8.
  std::uint8_t size = 8;
  bool is_signed = false;
  /// The register, or the base of an address, which is base + (index << shift) + number.
  Register base = kNoRegister;
  Register index = kNoRegister;
  std::uint8_t shift = 0;
  std::int64_t number = 0;
};

enum class Condition : std::uint8_t {
  always,
  unknown,
  equal,
  not_equal,
  /// Of the difference.
  negative,
  not_negative,
  below,
  not_below,
  above,
  not_above,
  less,
  not_less,
  greater,
  not_greater,
};

struct Operation {
  enum class Kind : std::uint8_t {
    // `to` gets `left`, or `left` with `right`.
    move,
    add,
    subtract,
    bit_and,
    bit_or,
    bit_xor,
    shift_left,
    shift_right,
    // Conditions are then about `left` beside `right`.
    compare,
    // To `left`.
    jump,
    call,
    leave,
    stop,
  };
  Kind kind = Kind::move;
  Operand to;
  Operand left;
  Operand right;
  /// For a move or a jump.
  Condition condition = Condition::always;
};

struct Instruction {
  Address next = 0;
  std::vector<Operation> operations;
};

inline Operand number(std::int64_t value) { return {.kind = Operand::Kind::number, .number = value}; }
inline Operand in_register(Register which) { return {.kind = Operand::Kind::in_register, .base = which}; }

struct Convention {
  Register stack;
  Register result;
  std::vector<Register> arguments;
  /// A call leaves them as they were.
  std::vector<Register> preserved;
  /// A call pushes the address to return to.
  bool pushes_return;
};

/// Decodes each instruction once.
class Instructions {
 public:
  explicit Instructions(Program& program);
  Instructions(const Instructions&) = delete;
  Instructions& operator=(const Instructions&) = delete;
  ~Instructions();

  const Instruction& at(Address address);
  const Convention& convention() const;

 private:
  const Instruction& decode(Address address);

  Program& program_;
  std::size_t decoder_ = 0;
  cs_insn* decoded_ = nullptr;
  std::unordered_map<Address, Instruction> known_;
  /// By the low bits of the address. Paths pass the same instructions again and again.
  std::vector<std::pair<Address, const Instruction*>> recent_{std::size_t{1} << 14};
};

/// Each takes Capstone's handle.
std::vector<Operation> lower_x86(std::size_t decoder, const cs_insn& instruction);
std::vector<Operation> lower_aarch64(std::size_t decoder, const cs_insn& instruction);

}  // namespace elfcheck::machine_code
