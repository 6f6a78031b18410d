#include <capstone/capstone.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "machine_code/instruction.hpp"

namespace elfcheck::machine_code {
namespace {

using Kind = Operation::Kind;
using Operations = std::vector<Operation>;

constexpr Register kStack = 4;
constexpr Register kFrame = 5;

Register x86_register(unsigned name) {
  constexpr std::array<std::array<x86_reg, 5>, 8> kOld{
      {{X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
       {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
       {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
       {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
       {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL, X86_REG_SPL},
       {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL, X86_REG_BPL},
       {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL, X86_REG_SIL},
       {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL, X86_REG_DIL}}};
  for (std::size_t i = 0; i < kOld.size(); ++i) {
    if (std::ranges::count(kOld.at(i), name) != 0) {
      return static_cast<Register>(i);
    }
  }
  for (const unsigned first : {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B}) {
    if (name - first < 8) {
      return static_cast<Register>(8 + name - first);
    }
  }
  for (const unsigned first : {X86_REG_XMM0, X86_REG_YMM0, X86_REG_ZMM0}) {
    if (name - first < 32) {
      return static_cast<Register>(kFirstVector + 2 * (name - first));
    }
  }
  return kNoRegister;
}

Operand operand_of(const cs_insn& instruction, const cs_x86_op& given) {
  const auto size = std::min<std::uint8_t>(given.size, 8);
  if (given.type == X86_OP_IMM) {
    return number(given.imm);
  }
  if (given.type == X86_OP_REG) {
    const bool is_high = given.reg == X86_REG_AH || given.reg == X86_REG_BH || given.reg == X86_REG_CH ||
                         given.reg == X86_REG_DH;
    return is_high ? Operand() : Operand{Operand::Kind::in_register, size, false, x86_register(given.reg)};
  }
  if (given.type != X86_OP_MEM || given.mem.segment == X86_REG_FS || given.mem.segment == X86_REG_GS) {
    return {};
  }
  return {Operand::Kind::in_memory,
          size,
          false,
          x86_register(given.mem.base),
          x86_register(given.mem.index),
          static_cast<std::uint8_t>(std::countr_zero(static_cast<unsigned>(given.mem.scale))),
          static_cast<std::int64_t>(
              given.mem.disp + (given.mem.base == X86_REG_RIP ? instruction.address + instruction.size : 0))};
}

Operand upper_half(Operand whole) {
  whole.base += whole.kind == Operand::Kind::in_register && whole.base < kTemporary ? 1 : 0;
  whole.number += whole.kind == Operand::Kind::in_memory ? 8 : 0;
  return whole;
}

bool is_every_bit(const Operand& operand, std::size_t size, bool value) {
  const auto bits = static_cast<std::uint64_t>(operand.number);
  return operand.kind == Operand::Kind::number && std::countr_zero(value ? ~bits : bits) / 8U >= size;
}

/// From what follows "j", "set" or "cmov".
Condition condition_of(std::string_view letters) {
  using enum Condition;
  constexpr std::array<std::pair<std::string_view, Condition>, 12> kNames{{{"e", equal},
                                                                           {"ne", not_equal},
                                                                           {"s", negative},
                                                                           {"ns", not_negative},
                                                                           {"b", below},
                                                                           {"ae", not_below},
                                                                           {"a", above},
                                                                           {"be", not_above},
                                                                           {"l", less},
                                                                           {"ge", not_less},
                                                                           {"g", greater},
                                                                           {"le", not_greater}}};
  const auto* found = std::ranges::find(kNames, letters, [](const auto& each) { return each.first; });
  return found != kNames.end() ? found->second : unknown;
}

Operations forget_x86_results(std::size_t decoder, const cs_insn& instruction) {
  Operations operations;
  std::array<std::uint16_t, sizeof(cs_regs) / sizeof(std::uint16_t)> read{};
  auto written = read;
  std::uint8_t read_count = 0;
  std::uint8_t written_count = 0;
  cs_regs_access(decoder, &instruction, read.data(), &read_count, written.data(), &written_count);
  for (const std::uint16_t name : std::span(written).first(written_count)) {
    const Operand changed = in_register(x86_register(name));
    operations.push_back({name == X86_REG_EFLAGS ? Kind::compare : Kind::move, changed});
    if (changed.base >= kFirstVector) {
      operations.push_back({Kind::move, upper_half(changed)});
    }
  }
  // Capstone does not know of every store.
  const cs_x86& details = instruction.detail->x86;
  if (details.op_count > 0 && details.operands[0].type == X86_OP_MEM) {
    Operand place = operand_of(instruction, details.operands[0]);
    for (unsigned done = 0; done < details.operands[0].size; done += 8, place = upper_half(place)) {
      operations.insert(operations.begin(), {Kind::move, place});
    }
  }
  return operations;
}

std::optional<Operations> lower_vector(const cs_insn& instruction, const std::array<Operand, 3>& operands) {
  const cs_x86& details = instruction.detail->x86;
  std::string_view name = instruction.mnemonic;
  name.remove_prefix(name.starts_with('v') ? 1 : 0);
  if (details.op_count < 2 || details.op_count > 3 || details.operands[0].size > 16) {
    return std::nullopt;
  }
  const Operand& to = operands[0];
  const Operand& other = operands.at(details.op_count - 2);
  const Operand& from = operands.at(details.op_count - 1);
  if (name == "movups" || name == "movaps" || name == "movdqa" || name == "movdqu") {
    return Operations{{Kind::move, to, from}, {Kind::move, upper_half(to), upper_half(from)}};
  }
  if (name == "punpcklqdq" || name == "movlhps" ||
      (name == "movhps" && to.kind == Operand::Kind::in_register)) {
    return Operations{{Kind::move, upper_half(to), from}, {Kind::move, to, other}};
  }
  if ((name == "pxor" || name == "xorps") && from.kind == other.kind && from.base == other.base) {
    return Operations{{Kind::move, to, number(0)}, {Kind::move, upper_half(to), number(0)}};
  }
  if ((name == "movq" || name == "movd") && to.kind == Operand::Kind::in_register &&
      to.base >= kFirstVector) {
    return Operations{{Kind::move, to, from}, {Kind::move, upper_half(to), number(0)}};
  }
  return name == "movq" || name == "movd" ? std::optional(Operations{{Kind::move, to, from}}) : std::nullopt;
}

}  // namespace

Operations lower_x86(std::size_t decoder, const cs_insn& instruction) {
  const cs_x86& details = instruction.detail->x86;
  std::array<Operand, 3> operands;
  for (std::size_t i = 0; i < std::min<std::size_t>(details.op_count, operands.size()); ++i) {
    operands.at(i) = operand_of(instruction, details.operands[i]);
  }
  const Operand first = operands[0];
  Operand second = operands[1];
  const Operand stack = in_register(kStack);
  const Operand top{.kind = Operand::Kind::in_memory, .base = kStack};
  const bool is_twice =
      first.kind == Operand::Kind::in_register && second.kind == first.kind && second.base == first.base;
  // The flags of a result tell only its sign and whether it is zero, which is all that compilers ask of them
  // here.
  const auto calculate = [&](Kind kind, const Operand& right) {
    return Operations{{kind, first, first, right}, {Kind::compare, {}, first, number(0), Condition::equal}};
  };
  switch (instruction.id) {
    case X86_INS_NOP:
    case X86_INS_ENDBR64:
      return {};
    case X86_INS_MOVSX:
    case X86_INS_MOVSXD:
      second.is_signed = true;
      return {{Kind::move, first, second}};
    case X86_INS_CDQE:
      return {{Kind::move, in_register(0), {Operand::Kind::in_register, 4, true, 0}}};
    case X86_INS_MOV:
    case X86_INS_MOVABS:
    case X86_INS_MOVZX:
      return first.kind == Operand::Kind::unknown ? forget_x86_results(decoder, instruction)
                                                  : Operations{{Kind::move, first, second}};
    case X86_INS_LEA:
      second.kind = second.kind == Operand::Kind::in_memory ? Operand::Kind::address : second.kind;
      second.size = 8;
      return {{Kind::move, first, second}};
    case X86_INS_PUSH:
      return {{Kind::move, in_register(kTemporary), first},
              {Kind::subtract, stack, stack, number(8)},
              {Kind::move, top, in_register(kTemporary)}};
    case X86_INS_POP:
      return {{Kind::move, first, top}, {Kind::add, stack, stack, number(8)}};
    case X86_INS_LEAVE:
      return {{Kind::move, stack, in_register(kFrame)},
              {Kind::move, in_register(kFrame), top},
              {Kind::add, stack, stack, number(8)}};
    case X86_INS_ADD:
      return calculate(Kind::add, second);
    case X86_INS_SUB:
      return {{Kind::compare, {}, first, second}, {Kind::subtract, first, first, second}};
    case X86_INS_INC:
    case X86_INS_DEC:
      return calculate(Kind::add, number(instruction.id == X86_INS_INC ? 1 : -1));
    case X86_INS_AND:
    case X86_INS_OR:
      // Code that is built to be small sets 0 and -1 so, whatever was there.
      if (is_every_bit(second, first.size, instruction.id == X86_INS_OR)) {
        return {{Kind::move, first, second}, {Kind::compare, {}, first, number(0)}};
      }
      return calculate(instruction.id == X86_INS_OR ? Kind::bit_or : Kind::bit_and, second);
    case X86_INS_XOR:
      return is_twice ? Operations{{Kind::move, first, number(0)}, {Kind::compare}}
                      : calculate(Kind::bit_xor, second);
    case X86_INS_SHL:
    case X86_INS_SHR:
      return calculate(instruction.id == X86_INS_SHL ? Kind::shift_left : Kind::shift_right,
                       details.op_count > 1 ? second : number(1));
    case X86_INS_CMP:
      return {{Kind::compare, {}, first, second}};
    case X86_INS_TEST:
      return is_twice ? Operations{{Kind::compare, {}, first, number(0)}}
                      : Operations{{Kind::bit_and, in_register(kTemporary), first, second},
                                   {Kind::compare, {}, in_register(kTemporary), number(0), Condition::equal}};
    case X86_INS_JMP:
      return {{Kind::jump, {}, first}};
    case X86_INS_CALL:
      return {{Kind::call, {}, first}};
    case X86_INS_RET:
      return {{Kind::leave}};
    case X86_INS_UD2:
    case X86_INS_HLT:
    case X86_INS_INT3:
      return {{Kind::stop}};
    default:
      break;
  }
  const std::string_view name = instruction.mnemonic;
  if (name.starts_with('j')) {
    return {{Kind::jump, {}, first, {}, condition_of(name.substr(1))}};
  }
  if (name.starts_with("set") && first.kind != Operand::Kind::unknown) {
    return {{Kind::move, in_register(kTemporary), number(0)},
            {Kind::move, in_register(kTemporary), number(1), {}, condition_of(name.substr(3))},
            {Kind::move, first, in_register(kTemporary)}};
  }
  if (name.starts_with("cmov")) {
    return {{Kind::move, first, second, {}, condition_of(name.substr(4))}};
  }
  std::optional<Operations> vector = lower_vector(instruction, operands);
  return vector ? *std::move(vector) : forget_x86_results(decoder, instruction);
}

}  // namespace elfcheck::machine_code
