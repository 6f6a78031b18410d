#include <capstone/capstone.h>

#include <algorithm>
#include <array>
#include <span>

#include "machine_code/instruction.hpp"
#include "support/text.hpp"

namespace elfcheck::machine_code {
namespace {

using Kind = Operation::Kind;
using Operations = std::vector<Operation>;

/// The size of a vector register is 16 here, and is cut into halves where it is moved.
Operand register_of(unsigned name) {
  const auto sized = [](unsigned index, std::uint8_t size) {
    return Operand{Operand::Kind::in_register, size, false, static_cast<Register>(index)};
  };
  if (name == ARM64_REG_XZR || name == ARM64_REG_WZR) {
    return {.kind = Operand::Kind::number, .size = static_cast<std::uint8_t>(name == ARM64_REG_XZR ? 8 : 4)};
  }
  if (name == ARM64_REG_X29 || name == ARM64_REG_X30 || name == ARM64_REG_SP) {
    return sized(name == ARM64_REG_X29 ? 29 : name == ARM64_REG_X30 ? 30 : 31, 8);
  }
  if (name - ARM64_REG_X0 < 29 || name - ARM64_REG_W0 < 31) {
    return name - ARM64_REG_X0 < 29 ? sized(name - ARM64_REG_X0, 8) : sized(name - ARM64_REG_W0, 4);
  }
  constexpr std::array<std::pair<unsigned, std::uint8_t>, 6> kVectors{{{ARM64_REG_B0, 1},
                                                                       {ARM64_REG_H0, 2},
                                                                       {ARM64_REG_S0, 4},
                                                                       {ARM64_REG_D0, 8},
                                                                       {ARM64_REG_Q0, 16},
                                                                       {ARM64_REG_V0, 16}}};
  for (const auto& [first, size] : kVectors) {
    if (name - first < 32) {
      return sized(kFirstVector + 2 * (name - first), size);
    }
  }
  return {};
}

Condition condition_of(arm64_cc code) {
  using enum Condition;
  // In the order of arm64_cc.
  constexpr std::array kConditions{always,       equal,   not_equal,   not_below, below,     negative,
                                   not_negative, unknown, unknown,     above,     not_above, not_less,
                                   less,         greater, not_greater, always,    always};
  return kConditions.at(code);
}

/// A shifted or extended register comes as an address without a base.
Operand value_of(const cs_arm64_op& given) {
  const bool is_shifted = given.shift.type != ARM64_SFT_INVALID;
  if (is_shifted && given.shift.type != ARM64_SFT_LSL) {
    return {};
  }
  const unsigned shift = is_shifted ? given.shift.value % 64 : 0;
  if (given.type == ARM64_OP_IMM) {
    return number(static_cast<std::int64_t>(static_cast<std::uint64_t>(given.imm) << shift));
  }
  Operand value = given.type == ARM64_OP_REG ? register_of(given.reg) : Operand();
  if (given.ext == ARM64_EXT_SXTB || given.ext == ARM64_EXT_SXTH) {
    value.size = given.ext == ARM64_EXT_SXTB ? 1 : 2;
  }
  value.is_signed = given.ext >= ARM64_EXT_SXTB;
  value.shift = static_cast<std::uint8_t>(shift);
  return value;
}

Operations lower_transfer(const cs_insn& instruction, bool is_load) {
  const cs_arm64& details = instruction.detail->arm64;
  const std::span given(details.operands, details.op_count);
  const auto memory = std::ranges::find(given, ARM64_OP_MEM, &cs_arm64_op::type);
  const std::string_view name = instruction.mnemonic;
  Operand place{.kind = Operand::Kind::in_memory,
                .is_signed = is_load && contains(name.substr(2), "s"),
                .number = given.back().imm};
  if (memory != given.end()) {
    place.base = register_of(memory->mem.base).base;
    place.index = register_of(memory->mem.index).base;
    place.shift = static_cast<std::uint8_t>(memory->shift.value % 64);
    place.number = memory->mem.disp;
  }
  const Operand base = in_register(place.base);
  Operand address = place;
  address.kind = Operand::Kind::address;
  address.is_signed = false;
  // A load may overwrite its own base.
  Operations operations{{Kind::move, in_register(kTemporary), address}};
  place = {Operand::Kind::in_memory, 8, place.is_signed, kTemporary};
  for (const cs_arm64_op& each : std::span(given.begin(), memory != given.end() ? memory : given.end() - 1)) {
    Operand half = register_of(each.reg);
    const std::uint8_t size = name.ends_with('b')    ? 1
                              : name.ends_with('h')  ? 2
                              : name.ends_with("sw") ? 4
                                                     : half.size;
    half.size = std::min<std::uint8_t>(half.size, 8);
    place.size = std::min<std::uint8_t>(size, 8);
    for (unsigned done = 0; done < size; done += 8, ++half.base, place.number += place.size) {
      operations.push_back({Kind::move, is_load ? half : place, is_load ? place : half});
    }
  }
  if (details.writeback && memory != given.end()) {
    operations.push_back({Kind::add, base, in_register(kTemporary),
                          memory + 1 != given.end() ? value_of(given.back()) : number(0)});
  }
  return operations;
}

Operations forget_results(std::size_t decoder, const cs_insn& instruction) {
  Operations operations;
  std::array<std::uint16_t, sizeof(cs_regs) / sizeof(std::uint16_t)> read{};
  auto written = read;
  std::uint8_t read_count = 0;
  std::uint8_t written_count = 0;
  cs_regs_access(decoder, &instruction, read.data(), &read_count, written.data(), &written_count);
  for (const std::uint16_t name : std::span(written).first(written_count)) {
    const Register changed = register_of(name).base;
    operations.push_back({name == ARM64_REG_NZCV ? Kind::compare : Kind::move, in_register(changed)});
    if (changed >= kFirstVector && changed < kTemporary) {
      operations.push_back({Kind::move, in_register(changed + 1)});
    }
  }
  return operations;
}

}  // namespace

Operations lower_aarch64(std::size_t decoder, const cs_insn& instruction) {
  const cs_arm64& details = instruction.detail->arm64;
  std::array<Operand, 3> operands;
  for (std::size_t i = 0; i < std::min<std::size_t>(details.op_count, operands.size()); ++i) {
    operands.at(i) = value_of(details.operands[i]);
  }
  auto& [first, second, third] = operands;
  const std::string_view name = instruction.mnemonic;
  const auto is_any = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) != 0;
  };
  if (is_any({"ldr", "ldur", "ldp", "ldrb", "ldurb", "ldrh", "ldurh", "ldrsb", "ldrsh", "ldrsw", "ldursw",
              "str", "stur", "stp", "strb", "sturb", "strh", "sturh"})) {
    return details.op_count < 2 ? Operations() : lower_transfer(instruction, name.starts_with('l'));
  }
  if (first.size > 8) {
    return forget_results(decoder, instruction);
  }
  constexpr std::array<std::pair<std::string_view, Kind>, 7> kCalculations{{{"add", Kind::add},
                                                                            {"sub", Kind::subtract},
                                                                            {"and", Kind::bit_and},
                                                                            {"orr", Kind::bit_or},
                                                                            {"eor", Kind::bit_xor},
                                                                            {"lsl", Kind::shift_left},
                                                                            {"lsr", Kind::shift_right}}};
  for (const auto& [calculation, kind] : kCalculations) {
    if (name == calculation) {
      return {{kind, first, second, third}};
    }
  }
  if (is_any({"mov", "movz", "adr", "adrp", "sxtw"})) {
    second.is_signed = name == "sxtw";
    return {{Kind::move, first, second}};
  }
  if (name == "movn") {
    return {{Kind::bit_xor, first, second, number(-1)}};
  }
  if (name == "movk") {
    const std::uint64_t kept = ~(std::uint64_t{0xffff} << details.operands[1].shift.value % 64);
    return {{Kind::bit_and, first, first, number(static_cast<std::int64_t>(kept))},
            {Kind::bit_or, first, first, second}};
  }
  if (is_any({"cmp", "subs"})) {
    return name == "cmp"
               ? Operations{{Kind::compare, {}, first, second}}
               : Operations{{Kind::compare, {}, second, third}, {Kind::subtract, first, second, third}};
  }
  if (name == "cmn" && second.kind == Operand::Kind::number && second.number != 0) {
    return {{Kind::compare, {}, first, number(-second.number)}};
  }
  if (name == "cset") {
    return {{Kind::move, first, number(0)}, {Kind::move, first, number(1), {}, condition_of(details.cc)}};
  }
  if (name == "csel") {
    const Operand chosen = in_register(kTemporary);
    return {{Kind::move, chosen, third},
            {Kind::move, chosen, second, {}, condition_of(details.cc)},
            {Kind::move, first, chosen}};
  }
  // These test without changing the flags, which `right` says.
  if (is_any({"cbz", "cbnz"})) {
    return {{Kind::jump, {}, second, first, name == "cbz" ? Condition::equal : Condition::not_equal}};
  }
  if (is_any({"tbz", "tbnz"})) {
    return {{Kind::bit_and, in_register(kTemporary), first,
             number(static_cast<std::int64_t>(std::uint64_t{1} << (second.number & 63)))},
            {Kind::jump,
             {},
             third,
             in_register(kTemporary),
             name == "tbz" ? Condition::equal : Condition::not_equal}};
  }
  if (instruction.id == ARM64_INS_B || name == "br") {
    return {{Kind::jump, {}, first, {}, condition_of(details.cc)}};
  }
  if (is_any({"bl", "blr", "ret", "brk"})) {
    return {{name == "ret" ? Kind::leave : name == "brk" ? Kind::stop : Kind::call, {}, first}};
  }
  return forget_results(decoder, instruction);
}

}  // namespace elfcheck::machine_code
