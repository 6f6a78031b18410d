#include "machine_code/machine.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace elfcheck::machine_code {
namespace {

// Places that no file has.
constexpr Address kHeap = 0x7f00'0000'0000;
constexpr Address kStackTop = 0x7ff0'0000'0000;
constexpr Address kAllocation = 0x10000;
constexpr std::size_t kMaxWords = 512;
constexpr std::size_t kMaxString = 256;

Value cut(Value value, std::size_t size, bool is_signed) {
  const unsigned spare = 64 - 8 * std::clamp<unsigned>(size, 1, 8);
  value.bits =
      is_signed ? static_cast<std::int64_t>(value.bits << spare) >> spare : value.bits << spare >> spare;
  return value;
}

/// Terms are summed, so that one can be taken out again.
std::size_t hash_term(std::uint64_t place, std::uint64_t bits) {
  const std::uint64_t mixed = (bits + place * 0x9e37'79b9'7f4a'7c15 + 1) * 0xbf58'476d'1ce4'e5b9;
  return mixed ^ mixed >> 29U;
}

}  // namespace

void Registers::set(Register which, Value value) {
  if (const Value old = at(which); old.is_known()) {
    hash_ -= hash_term(which, old.bits);
  }
  if (value.is_known()) {
    hash_ += hash_term(which, value.bits);
  }
  kinds_[which] = value.kind;
  bits_[which] = value.bits;
}

Machine::Machine(Program& program, const Convention& convention)
    : program_(&program), convention_(&convention), heap_(kHeap) {
  for (const Register which : convention.arguments) {
    registers_.set(which, {Value::Kind::from_caller});
  }
  registers_.set(convention.stack, known(kStackTop - (convention.pushes_return ? 8 : 0)));
}

bool Machine::is_own_memory(Value address) {
  return address.is_known() && address.bits - kHeap < kStackTop - kHeap;
}

Value Machine::sum(Value first, Value second) {
  if (first.is_known() && second.is_known()) {
    return known(first.bits + second.bits);
  }
  const std::uint64_t bits = first.bits + second.bits;
  return {unknown_from(first, second).kind, is_own_memory(known(bits)) ? bits : 0};
}

Value Machine::address_of(const Operand& operand) const {
  const Value base = operand.base == kNoRegister ? known(0) : registers_.at(operand.base);
  const Value index = operand.index == kNoRegister ? known(0) : registers_.at(operand.index);
  return sum(sum(base, {index.kind, index.bits << operand.shift}), known(operand.number));
}

Value Machine::read(const Operand& operand) const {
  switch (operand.kind) {
    case Operand::Kind::number:
      return known(operand.number);
    case Operand::Kind::in_register: {
      Value value = cut(registers_.at(operand.base), operand.size, operand.is_signed);
      value.bits <<= operand.shift;
      return value;
    }
    case Operand::Kind::in_memory:
      return cut(load(address_of(operand), operand.size), operand.size, operand.is_signed);
    case Operand::Kind::address:
      return address_of(operand);
    default:
      return {};
  }
}

void Machine::write(const Operand& operand, Value value) {
  if (operand.kind == Operand::Kind::in_memory) {
    store(address_of(operand), operand.size, value);
  } else if (operand.kind == Operand::Kind::in_register && operand.base != kNoRegister) {
    const Value old = registers_.at(operand.base);
    value = cut(value, operand.size, false);
    // The smallest registers leave the rest of the whole one alone. Compilers use that rest only if they set
    // it.
    if (operand.size < 4 && value.is_known() && old.is_known()) {
      value = known(old.bits - cut(old, operand.size, false).bits + value.bits);
    }
    registers_.set(operand.base, value);
    compared_ = compared_.base == operand.base || compared_.index == operand.base ? Operand() : compared_;
  }
}

const Machine::Word* Machine::word_at(Address address) const {
  const auto found = std::ranges::lower_bound(memory_, address - address % 8, {}, &Word::address);
  return found != memory_.end() && found->address == address - address % 8 &&
                 (found->written >> address % 8 & 1U) != 0
             ? &*found
             : nullptr;
}

Value Machine::load(Value address, std::size_t size) const {
  if (!address.is_known()) {
    return {address.kind};
  }
  if (word_at(address.bits) == nullptr) {
    const std::optional<std::uint64_t> constant = program_->constant_at(address.bits, size);
    return constant ? known(*constant)
                    : Value{address.bits - kStackTop < kAllocation ? Value::Kind::from_caller
                                                                   : Value::Kind::unknown};
  }
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < size; ++i) {
    const Word* word = word_at(address.bits + i);
    const unsigned byte = (address.bits + i) % 8;
    if (word == nullptr || (word->known >> byte & 1U) == 0) {
      return {word != nullptr && (word->from_caller >> byte & 1U) != 0 ? Value::Kind::from_caller
                                                                       : Value::Kind::unknown};
    }
    bits |= (word->bits >> 8 * byte & 0xffU) << 8 * i;
  }
  return known(bits);
}

void Machine::store(Value address, std::size_t size, Value value) {
  // A character at an unknown place in a buffer may be what ends the name there.
  if (!address.is_known() && size == 1 && is_own_memory(known(address.bits))) {
    value = {address.kind};
    address = known(address.bits);
  }
  for (std::size_t done = 0, count = 0; address.is_known() && done < size; done += count) {
    const unsigned first = (address.bits + done) % 8;
    const Address aligned = address.bits + done - first;
    count = std::min<std::size_t>(8 - first, size - done);
    auto word = std::ranges::lower_bound(memory_, aligned, {}, &Word::address);
    if (word == memory_.end() || word->address != aligned) {
      if (memory_.size() == kMaxWords || (value.kind == Value::Kind::unknown && is_own_memory(address))) {
        continue;
      }
      word = memory_.insert(word, {aligned});
    }
    const unsigned bytes = ((1U << count) - 1) << first;
    const auto set = [&](std::uint8_t& mask, bool is_set) { mask = (mask & ~bytes) | (is_set ? bytes : 0); };
    set(word->written, true);
    set(word->known, value.is_known());
    set(word->from_caller, value.kind == Value::Kind::from_caller);
    // A value that is stored in more than eight bytes repeats.
    const std::uint64_t bits = std::rotl(value.bits, static_cast<int>(8 * (address.bits % 8)));
    const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 8 * count) << 8 * first;
    word->bits = (word->bits & ~mask) | (value.is_known() ? bits & mask : 0);
  }
}

std::string Machine::string_at(Value address) const {
  std::string text;
  for (; text.size() < kMaxString; ++address.bits) {
    const std::optional<char> constant = address.is_known() && word_at(address.bits) == nullptr
                                             ? program_->character_at(address.bits)
                                             : std::nullopt;
    const Value byte = constant ? known(static_cast<unsigned char>(*constant)) : load(address, 1);
    if (!byte.is_known()) {
      return text + (byte.kind == Value::Kind::from_caller ? kCallersGap : kGap);
    }
    if (byte.bits == 0) {
      return text;
    }
    text += static_cast<char>(byte.bits);
  }
  return {kGap};
}

void Machine::store_string(Value address, std::string_view text) {
  for (std::size_t i = 0; address.is_known() && i <= std::min(text.size(), kMaxString); ++i) {
    store(known(address.bits + i), 1, known(i < text.size() ? static_cast<unsigned char>(text[i]) : 0));
  }
}

Value Machine::allocate() { return known(heap_ += kAllocation); }

Value Machine::argument(std::size_t index) const {
  const std::vector<Register>& registers = convention_->arguments;
  return index < registers.size()
             ? registers_.at(registers[index])
             : read({.kind = Operand::Kind::in_memory,
                     .base = convention_->stack,
                     .number = static_cast<std::int64_t>(8 * (index - registers.size()))});
}

void Machine::return_from_call(Value result, bool may_write) {
  // As much as a std::string takes. A buffer is spoilt by its first byte.
  constexpr std::size_t kWritten = 32;
  Value given;
  for (const Register which : convention_->arguments) {
    given = unknown_from(given, registers_.at(which));
  }
  for (const Register which : convention_->arguments) {
    if (may_write && is_own_memory(registers_.at(which))) {
      store(registers_.at(which), kWritten, given);
    }
  }
  Registers after;
  for (const Register which : convention_->preserved) {
    after.set(which, registers_.at(which));
  }
  after.set(convention_->result, result);
  registers_ = after;
  compare({}, {}, Condition::always);
}

void Machine::compare(const Operand& left, const Operand& right, Condition tests) {
  compared_ = left;
  sides_ = {cut(read(left), left.size, true), cut(read(right), left.size, true)};
  tests_ = tests;
}

std::optional<bool> Machine::holds(Condition condition) const {
  using enum Condition;
  if (condition == always) {
    return true;
  }
  if (!sides_[0].is_known() || !sides_[1].is_known() || condition == unknown ||
      (tests_ == equal && condition > not_negative)) {
    return std::nullopt;
  }
  const std::uint64_t left = sides_[0].bits;
  const std::uint64_t right = sides_[1].bits;
  const auto order = condition >= less ? static_cast<std::int64_t>(left) <=> static_cast<std::int64_t>(right)
                                       : left <=> right;
  // Each is followed by its opposite.
  const auto plain = static_cast<Condition>(static_cast<unsigned>(condition) & ~1U);
  return (plain == equal                    ? std::is_eq(order)
          : plain == negative               ? cut(known(left - right), compared_.size, true).bits >> 63U != 0
          : plain == below || plain == less ? std::is_lt(order)
                                            : std::is_gt(order)) == (plain == condition);
}

std::optional<std::pair<Operand, std::uint64_t>> Machine::bounded() const {
  constexpr std::uint64_t kMaxCases = 32;
  return !sides_[0].is_known() && sides_[1].is_known() && sides_[1].bits <= kMaxCases &&
                 tests_ == Condition::always && compared_.kind != Operand::Kind::unknown
             ? std::optional(std::pair(compared_, sides_[1].bits))
             : std::nullopt;
}

void Machine::assume_compared(std::uint64_t value) {
  Operand whole = compared_;
  whole.size = whole.kind == Operand::Kind::in_register ? 8 : whole.size;
  write(whole, known(value));
  sides_[0] = known(value);
}

std::optional<std::size_t> Machine::hash_of_arguments() const {
  constexpr std::size_t kArguments = 8;
  std::size_t total = 0;
  for (std::size_t i = 0; i < kArguments; ++i) {
    const Value value = argument(i);
    const bool is_own = is_own_memory(value);
    for (auto word = std::ranges::lower_bound(memory_, value.bits - value.bits % 8, {}, &Word::address);
         is_own && word != memory_.end() && word->address < value.bits + kMaxString; ++word) {
      if (word->known != 0 || word->from_caller != 0) {
        return std::nullopt;
      }
    }
    total += hash_term(4 * i + static_cast<std::size_t>(value.kind), is_own             ? kHeap
                                                                     : value.is_known() ? value.bits
                                                                                        : 0);
  }
  return total;
}

std::size_t Machine::hash() const {
  std::size_t total = registers_.hash();
  for (const Word& word : memory_) {
    if (word.known != 0) {
      total += hash_term(word.address, word.bits);
    }
  }
  return total;
}

}  // namespace elfcheck::machine_code
