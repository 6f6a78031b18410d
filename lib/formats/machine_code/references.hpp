// Finds the instructions that name an address, without decoding any.
#pragma once

#include "machine_code/program.hpp"
#include "support/control.hpp"

namespace elfcheck::machine_code {

/// Reads all the code once, and notes roughly what each chunk of it refers to. A question then reads only the
/// few chunks that may hold an answer.
class References {
 public:
  References(Program& program, const Control& control);

  /// A place within each instruction that may call, jump to or load from one of the targets, in order. Data
  /// can look like one too. It stops soon after it has found `enough`.
  std::vector<Address> to(std::vector<Address> targets, std::size_t enough);
  /// The same, just where linkers put the PLT.
  std::vector<Address> in_stubs_to(std::vector<Address> targets, std::size_t enough);

 private:
  /// A Bloom filter. It takes no memory while it is empty.
  class AddressFilter {
   public:
    void add(Address address);
    bool may_hold(Address address) const;

   private:
    std::vector<std::uint64_t> words_;
  };

  struct Chunk {
    Span span;
    std::uint64_t offset = 0;
    /// Of the code that it is a part of. An instruction may reach into the next chunk.
    Address code_end = 0;
    bool may_hold_stubs = false;
    /// Without those that lie near it, which are most.
    AddressFilter far_targets;
  };

  /// The code of one chunk at a time.
  class Window;

  std::vector<Address> find(std::vector<Address> targets, std::size_t enough, bool only_stubs);
  void add_chunks(const elf::Segment& segment);

  Program& program_;
  std::vector<Chunk> chunks_;
};

}  // namespace elfcheck::machine_code
