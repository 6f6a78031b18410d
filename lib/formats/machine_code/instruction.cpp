#include "machine_code/instruction.hpp"

#include <capstone/capstone.h>

#include <mutex>

namespace elfcheck::machine_code {

Instructions::Instructions(Program& program) : program_(program) {
  // Capstone sorts a shared table when it first decodes.
  static std::once_flag prepared;
  std::call_once(prepared, [] {
    csh first = 0;
    cs_insn* result = nullptr;
    cs_open(CS_ARCH_X86, CS_MODE_64, &first);
    const std::size_t count =
        cs_disasm(first, reinterpret_cast<const std::uint8_t*>("\x48\x89\xc7"), 3, 0, 1, &result);
    cs_free(result, count);
    cs_close(&first);
  });
  if (cs_open(program.is_x86() ? CS_ARCH_X86 : CS_ARCH_ARM64, program.is_x86() ? CS_MODE_64 : CS_MODE_ARM,
              &decoder_) != CS_ERR_OK) {
    throw elf::Damage("the code", "this build cannot decode it");
  }
  cs_option(decoder_, CS_OPT_DETAIL, CS_OPT_ON);
  decoded_ = cs_malloc(decoder_);
}

Instructions::~Instructions() {
  cs_free(decoded_, 1);
  cs_close(&decoder_);
}

const Instruction& Instructions::at(Address address) {
  auto& [place, instruction] = recent_[address & (recent_.size() - 1)];
  if (instruction == nullptr || place != address) {
    instruction = &decode(address);
    place = address;
  }
  return *instruction;
}

const Instruction& Instructions::decode(Address address) {
  if (const auto known = known_.find(address); known != known_.end()) {
    return known->second;
  }
  constexpr std::size_t kLongest = 15;
  const std::string_view bytes = program_.bytes_at(address, kLongest);
  const auto* code = reinterpret_cast<const std::uint8_t*>(bytes.data());
  std::size_t size = bytes.size();
  Address next = address;
  if (size > 0 && cs_disasm_iter(decoder_, &code, &size, &next, decoded_)) {
    return known_[address] = {next, (program_.is_x86() ? lower_x86 : lower_aarch64)(decoder_, *decoded_)};
  }
  return known_[address] = {address + (program_.is_x86() ? 1 : 4), {{Operation::Kind::stop}}};
}

const Convention& Instructions::convention() const {
  static const Convention x86{4, 0, {7, 6, 2, 1, 8, 9}, {3, 4, 5, 12, 13, 14, 15}, true};
  static const Convention aarch64{
      31, 0, {0, 1, 2, 3, 4, 5, 6, 7}, {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 31}, false};
  return program_.is_x86() ? x86 : aarch64;
}

}  // namespace elfcheck::machine_code
