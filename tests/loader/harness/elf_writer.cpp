#include "loader/harness/elf_writer.hpp"

#include <elf.h>

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <utility>

#include "loader/harness/layout.h"

namespace elfcheck::test {
namespace {

using namespace std::string_view_literals;
using loader::Machine;
using loader::Relocation;

constexpr std::int64_t kTagRelrSize = 35;
constexpr std::int64_t kTagRelr = 36;
constexpr std::int64_t kTagRelrEntry = 37;

std::uint32_t address_type(const Machine& machine) {
  switch (machine.number) {
    case EM_AARCH64:
      return R_AARCH64_ABS64;
    case EM_ARM:
      return R_ARM_ABS32;
    case EM_PPC64:
      return R_PPC64_ADDR64;
    case EM_S390:
      return R_390_64;
    case EM_RISCV:
      return R_RISCV_64;
    default:
      return R_X86_64_64;  // i386 has the same number.
  }
}

std::uint32_t type_of(const Machine& machine, Relocation relocation) {
  const Machine::Types& types = machine.types;
  switch (relocation) {
    case Relocation::plt:
      return types.plt;
    case Relocation::copy:
      return types.copy;
    case Relocation::tls_static:
      return types.tls_static;
    case Relocation::tls_descriptor:
      // The other machines' loaders have none, or only in some builds.
      return machine.is_x86_64() || machine.number == EM_AARCH64 ? types.tls_descriptor : types.tls_module;
    case Relocation::tls_dynamic:
      return types.tls_module;
    default:
      return relocation == Relocation::got && types.got != Machine::kNoType ? types.got
                                                                            : address_type(machine);
  }
}

std::uint32_t abi_flags(const Machine& machine) {
  constexpr std::uint32_t kArmHardFloat = 0x05000400;
  constexpr std::uint32_t kRiscvDoubleFloat = 5;
  constexpr std::uint32_t kPowerElfV2 = 2;
  return machine.number == EM_ARM     ? kArmHardFloat
         : machine.number == EM_RISCV ? kRiscvDoubleFloat
         : machine.number == EM_PPC64 ? kPowerElfV2
                                      : 0;
}

bool is_tls(Relocation relocation) {
  return relocation == Relocation::tls_static || relocation == Relocation::tls_dynamic ||
         relocation == Relocation::tls_descriptor;
}

struct Symbol {
  const SymbolText* text = nullptr;
  elf::Symbol entry;
  std::uint16_t version = VER_NDX_GLOBAL;
  std::uint32_t bucket = 0;
  /// In the finished table.
  std::uint32_t index = 0;
};

// The whole file is one segment, mapped at its own offsets.
class Writer {
 public:
  Writer(const ElfText& text, const Machine& machine)
      : text_(text),
        machine_(machine),
        word_(machine.elf_class == ELFCLASS64 ? 8 : 4),
        has_addends_(word_ == 8),
        bytes_(kSlotsAt + kSlotSize * text.uses.size() + 3 * word_, '\0') {}

  std::string write(std::string_view interpreter) && {
    collect_symbols();
    write_names();
    write_hash();
    write_symbols();
    write_versions();
    write_relocations();
    write_code();
    tag(DT_STRTAB, start());
    tag(DT_STRSZ, strings_.size());
    bytes_ += strings_;
    write_headers(write_segments(interpreter));
    return std::move(bytes_);
  }

 private:
  void put_at(std::size_t offset, std::size_t size, std::uint64_t value) {
    for (std::size_t i = 0; i < size; ++i) {
      bytes_[offset + (machine_.byte_order == ELFDATA2LSB ? i : size - 1 - i)] =
          static_cast<char>(value >> (8 * i));
    }
  }

  void put(std::size_t size, std::initializer_list<std::uint64_t> values) {
    for (const std::uint64_t value : values) {
      bytes_.append(size, '\0');
      put_at(bytes_.size() - size, size, value);
    }
  }

  std::size_t start() {
    bytes_.resize((bytes_.size() + 7) / 8 * 8);
    return bytes_.size();
  }

  std::uint32_t string(std::string_view text) {
    strings_.append(text).push_back('\0');
    return static_cast<std::uint32_t>(strings_.size() - text.size() - 1);
  }

  void tag(std::int64_t name, std::uint64_t value) { tags_.emplace_back(name, value); }

  // Lazy binding finds a call's relocation by its slot, so those slots follow the GOT's three reserved
  // words in order. The others come after them.
  std::size_t slot_of(std::size_t use) const { return slots_[use]; }

  void assign_slots() {
    std::size_t next = kSlotsAt + 3 * word_;
    slots_.resize(text_.uses.size());
    for (const bool calls : {true, false}) {
      for (std::size_t use = 0; use < text_.uses.size(); ++use) {
        if ((text_.uses[use].relocation == Relocation::plt) == calls) {
          slots_[use] = next;
          next += calls ? word_ : kSlotSize;
        }
      }
    }
  }

  std::uint16_t need_index(const SymbolText& use) {
    auto need = std::ranges::find(needs_, use.file, &elf::VersionNeed::file);
    if (need == needs_.end()) {
      need = needs_.insert(need, {use.file});
    }
    auto version = std::ranges::find(need->versions, use.version, &elf::Version::name);
    if (version == need->versions.end()) {
      const auto index = static_cast<std::uint16_t>(2 + text_.versions.size() + need_count_++);
      const std::uint16_t flags = use.is("weak-version") ? VER_FLG_WEAK : 0;
      version = need->versions.insert(version, {use.version, elf::sysv_hash(use.version), flags, index});
    }
    return version->index;
  }

  Symbol definition(const SymbolText& text) const {
    const unsigned binding = text.is("weak")     ? STB_WEAK
                             : text.is("unique") ? STB_GNU_UNIQUE
                             : text.is("local")  ? STB_LOCAL
                                                 : STB_GLOBAL;
    const bool is_data = text.is("data") || text.is("big") || text.is("unique");
    const unsigned type = text.is("tls")     ? STT_TLS
                          : text.is("ifunc") ? STT_GNU_IFUNC
                          : is_data          ? STT_OBJECT
                                             : STT_FUNC;
    Symbol symbol{&text};
    symbol.entry.info = static_cast<std::uint8_t>(binding << 4U | type);
    symbol.entry.other = text.is("protected") ? STV_PROTECTED : text.is("hidden") ? STV_HIDDEN : STV_DEFAULT;
    symbol.entry.section = text.is("absolute") ? SHN_ABS : 1;
    symbol.entry.value = type == STT_TLS || text.is("zero") ? 0
                         : type == STT_GNU_IFUNC            ? kResolverAt
                         : is_data                          ? kVariableAt
                                                            : kFunctionAt;
    symbol.entry.size = text.is("big") ? 2 * word_ : word_;
    if (!text.version.empty()) {
      const auto position = std::ranges::find(text_.versions, text.version) - text_.versions.begin();
      symbol.version = static_cast<std::uint16_t>((2 + position) | (text.default_version ? 0 : 0x8000));
    }
    return symbol;
  }

  Symbol import(const SymbolText& text, std::size_t use) {
    Symbol symbol{&text};
    const unsigned type = is_tls(text.relocation)               ? STT_TLS
                          : text.relocation == Relocation::copy ? STT_OBJECT
                                                                : STT_FUNC;
    symbol.entry.info = static_cast<std::uint8_t>((text.is("weak") ? STB_WEAK : STB_GLOBAL) << 4U | type);
    if (text.relocation == Relocation::copy) {
      symbol.entry.section = 1;
      symbol.entry.value = slot_of(use);
      symbol.entry.size = word_;
    } else if (text.is("plt-address")) {
      symbol.entry.value = kFunctionAt;
    }
    symbol.version = text.file.empty() ? std::uint16_t{VER_NDX_GLOBAL} : need_index(text);
    return symbol;
  }

  void collect_symbols() {
    assign_slots();
    StringMap<std::size_t> known;
    const auto key = [](const SymbolText& text) { return text.name + "@" + text.version + "/" + text.file; };
    symbols_.emplace_back();
    known.emplace("@/", 0);
    for (const SymbolText& text : text_.definitions) {
      known.emplace(key(text), symbols_.size());
      symbols_.push_back(definition(text));
    }
    for (std::size_t use = 0; use < text_.uses.size(); ++use) {
      const auto [entry, is_new] = known.emplace(key(text_.uses[use]), symbols_.size());
      if (is_new) {
        symbols_.push_back(import(text_.uses[use], use));
      }
      used_symbols_.push_back(entry->second);
    }
  }

  void write_names() {
    for (const elf::Dependency& dependency : text_.dependencies) {
      tag(dependency.tag, string(dependency.name));
    }
    for (const auto& [name, value] :
         {std::pair(DT_SONAME, &text_.soname), {DT_RPATH, &text_.rpath}, {DT_RUNPATH, &text_.runpath}}) {
      if (*value) {
        tag(name, string(**value));
      }
    }
    const auto flag = [&](std::string_view word, std::uint64_t bit) { return text_.is(word) ? bit : 0; };
    tag(DT_FLAGS, flag("now", DF_BIND_NOW) | flag("symbolic", DF_SYMBOLIC));
    tag(DT_FLAGS_1, flag("nodefaultlib", DF_1_NODEFLIB) | flag("noopen", DF_1_NOOPEN) |
                        flag("nodelete", DF_1_NODELETE) |
                        (text_.is_program ? DF_1_PIE : flag("pie", DF_1_PIE)));
    tag(kGeneratedTag, 0);
  }

  // GNU's table covers the end of the symbol table, sorted by bucket, and leaves out plain imports.
  void write_hash() {
    const auto bucket_count = static_cast<std::uint32_t>(symbols_.size() / 2 + 1);
    std::uint32_t first = 0;
    for (Symbol& symbol : symbols_) {
      const bool hashed = symbol.entry.is_defined() || symbol.entry.value != 0;
      symbol.bucket = hashed ? 1 + elf::gnu_hash(symbol.text->name) % bucket_count : 0;
      first += hashed ? 0 : 1;
      table_.push_back(&symbol);
    }
    std::ranges::stable_sort(table_, {}, &Symbol::bucket);
    for (std::uint32_t index = 0; index < table_.size(); ++index) {
      table_[index]->index = index;
    }
    if (text_.is("sysv")) {
      write_sysv_hash(bucket_count);
    } else {
      write_gnu_hash(bucket_count, first);
    }
  }

  void write_sysv_hash(std::uint32_t bucket_count) {
    const std::size_t entry = machine_.number == EM_S390 ? 8 : 4;
    std::vector<std::uint32_t> words(bucket_count + table_.size());
    for (std::uint32_t index = 1; index < table_.size(); ++index) {
      words[bucket_count + index] =
          std::exchange(words[elf::sysv_hash(table_[index]->text->name) % bucket_count], index);
    }
    tag(DT_HASH, start());
    put(entry, {bucket_count, table_.size()});
    for (const std::uint32_t word : words) {
      put(entry, {word});
    }
  }

  void write_gnu_hash(std::uint32_t bucket_count, std::uint32_t first) {
    constexpr std::uint32_t kShift = 7;
    const std::size_t bits = 8 * word_;
    std::vector<std::uint64_t> bloom(std::bit_ceil(table_.size() / 8 + 1));
    std::vector<std::uint32_t> words(bucket_count);
    for (std::uint32_t index = first; index < table_.size(); ++index) {
      const std::uint32_t hash = elf::gnu_hash(table_[index]->text->name);
      const std::uint32_t bucket = table_[index]->bucket;
      bloom[hash / bits % bloom.size()] |= std::uint64_t{1} << hash % bits | std::uint64_t{1}
                                                                                 << (hash >> kShift) % bits;
      words[bucket - 1] = words[bucket - 1] == 0 ? index : words[bucket - 1];
      const bool is_last = index + 1 == table_.size() || table_[index + 1]->bucket != bucket;
      words.push_back((hash & ~1U) | (is_last ? 1 : 0));
    }
    tag(DT_GNU_HASH, start());
    put(4, {bucket_count, first, bloom.size(), kShift});
    for (const std::uint64_t word : bloom) {
      put(word_, {word});
    }
    for (const std::uint32_t word : words) {
      put(4, {word});
    }
  }

  void write_symbols() {
    tag(DT_SYMTAB, start());
    tag(DT_SYMENT, word_ == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
    for (const Symbol* symbol : table_) {
      const elf::Symbol& entry = symbol->entry;
      put(4, {symbol->text == nullptr ? 0 : string(symbol->text->name)});
      if (word_ == 4) {
        put(4, {entry.value, entry.size});
      }
      put(1, {entry.info, entry.other});
      put(2, {entry.section});
      if (word_ == 8) {
        put(8, {entry.value, entry.size});
      }
    }
  }

  void write_versions() {
    if (text_.versions.empty() && needs_.empty()) {
      return;
    }
    tag(DT_VERSYM, start());
    for (const Symbol* symbol : table_) {
      put(2, {symbol->text == nullptr ? 0U : symbol->version});
    }
    if (!text_.versions.empty()) {
      tag(DT_VERDEF, start());
      tag(DT_VERDEFNUM, text_.versions.size() + 1);
    }
    for (std::size_t index = 0; !text_.versions.empty() && index <= text_.versions.size(); ++index) {
      const std::string name = index == 0 ? text_.soname.value_or("base") : text_.versions[index - 1];
      put(2, {VER_DEF_CURRENT, index == 0 ? VER_FLG_BASE : 0U, index + 1, 1});
      put(4, {elf::sysv_hash(name), 20, index == text_.versions.size() ? 0U : 28, string(name), 0});
    }
    if (!needs_.empty()) {
      tag(DT_VERNEED, start());
      tag(DT_VERNEEDNUM, needs_.size());
    }
    for (const elf::VersionNeed& need : needs_) {
      put(2, {VER_NEED_CURRENT, need.versions.size()});
      put(4, {string(need.file), 16, &need == &needs_.back() ? 0 : 16 * (need.versions.size() + 1)});
      for (const elf::Version& version : need.versions) {
        put(4, {version.hash});
        put(2, {version.flags, version.index});
        put(4, {string(version.name), &version == &need.versions.back() ? 0U : 16});
      }
    }
  }

  void put_relocation(std::uint64_t place, std::uint64_t symbol, std::uint32_t type, std::uint64_t addend) {
    put(word_, {place, symbol << (word_ == 8 ? 32U : 8U) | type});
    if (has_addends_) {
      put(word_, {addend});
    }
  }

  // Linkers put the calls first in the PLT's table, and then the TLS descriptors.
  template <typename Select>
  void put_uses(Select&& select) {
    for (std::size_t use = 0; use < text_.uses.size(); ++use) {
      if (const Relocation relocation = text_.uses[use].relocation; select(relocation)) {
        put_at(slot_of(use), word_, is_tls(relocation) ? 0 : kUnboundAt);
        put_relocation(slot_of(use), symbols_[used_symbols_[use]].index, type_of(machine_, relocation), 0);
      }
    }
  }

  void write_relocations() {
    const bool has_descriptors = type_of(machine_, Relocation::tls_descriptor) != machine_.types.tls_module;
    const auto is_descriptor = [&](Relocation r) {
      return r == Relocation::tls_descriptor && has_descriptors;
    };
    const std::size_t eager = start();
    // The variable holds its own address, so that a copy of it tells where it came from.
    put_relocation(kVariableAt, 0, machine_.types.relative, kVariableAt);
    put_uses([&](Relocation r) { return r != Relocation::plt && !is_descriptor(r); });
    const std::size_t lazy = bytes_.size();
    put_uses([](Relocation r) { return r == Relocation::plt; });
    put_uses(is_descriptor);
    tag(has_addends_ ? DT_RELA : DT_REL, eager);
    tag(has_addends_ ? DT_RELASZ : DT_RELSZ, lazy - eager);
    tag(has_addends_ ? DT_RELAENT : DT_RELENT, word_ * (has_addends_ ? 3 : 2));
    tag(DT_PLTGOT, kSlotsAt);
    if (bytes_.size() != lazy) {
      tag(DT_JMPREL, lazy);
      tag(DT_PLTRELSZ, bytes_.size() - lazy);
      tag(DT_PLTREL, has_addends_ ? DT_RELA : DT_REL);
      // Old loaders send a lazy descriptor to this stub. The probe never uses one.
      tag(DT_TLSDESC_PLT, kFunctionAt);
      tag(DT_TLSDESC_GOT, kVariableAt + word_);
    }
    if (text_.is("relr")) {
      tag(kTagRelr, start());
      tag(kTagRelrSize, word_);
      tag(kTagRelrEntry, word_);
      put(word_, {kVariableAt + word_});
    }
  }

  void write_code() {
    const auto use = std::ranges::find(text_.uses, "probe_start", &SymbolText::name);
    const std::size_t probe =
        use == text_.uses.end() ? kSlotsAt : slot_of(static_cast<std::size_t>(use - text_.uses.begin()));
    const auto code = [&](std::size_t at, std::string_view bytes) {
      bytes_.replace(at, bytes.size(), bytes);
    };
    const auto instructions = [&](std::size_t at, std::initializer_list<std::uint64_t> words) {
      for (const std::uint64_t word : words) {
        put_at(std::exchange(at, at + 4), 4, word);
      }
    };
    if (machine_.is_x86_64()) {
      code(kEntryAt, "\x48\x89\xe7\x48\x83\xe4\xf0\xff\x15"sv);  // mov %rsp,%rdi; and $-16,%rsp; call *probe
      put_at(kEntryAt + 9, 4, probe - (kEntryAt + 13));
      code(kRelayAt, "\x50\xff\xd2\x59\xc3"sv);         // push %rax; call *%rdx; pop %rcx; ret
      code(kResolverAt, "\x48\x8d\x05\0\0\0\0\xc3"sv);  // lea (%rip),%rax; ret
      code(kFunctionAt, "\xc3"sv);                      // ret
    } else if (machine_.number == EM_AARCH64) {
      // mov x0,sp; ldr x1,probe; blr x1
      instructions(kEntryAt, {0x910003e0, 0x58000001 | (probe - (kEntryAt + 4)) << 3U, 0xd63f0020});
      instructions(kRelayAt, {0xa9bf7bfd, 0xd63f0040, 0xa8c17bfd, 0xd65f03c0});  // stp; blr x2; ldp; ret
      instructions(kResolverAt, {0x10000020, 0xd65f03c0});                       // adr x0,.+4; ret
      instructions(kFunctionAt, {0xd65f03c0});                                   // ret
    }
  }

  void add_property(std::vector<elf::Segment>& segments, std::uint32_t type, std::uint32_t value) {
    const std::size_t at = start();
    put(4, {4, 8 + word_, NT_GNU_PROPERTY_TYPE_0});
    bytes_.append("GNU\0"sv);
    put(4, {type, 4, value});
    bytes_.append(word_ - 4, '\0');
    for (const std::uint32_t segment : {PT_NOTE, PT_GNU_PROPERTY}) {
      segments.push_back({segment, PF_R, at, at, bytes_.size() - at, bytes_.size() - at, word_});
    }
  }

  std::vector<elf::Segment> write_segments(std::string_view interpreter) {
    std::vector<elf::Segment> segments;
    const auto add = [&](std::uint32_t type, std::size_t at, std::uint32_t flags, std::uint64_t alignment) {
      segments.push_back({type, flags, at, at, bytes_.size() - at, bytes_.size() - at, alignment});
    };
    if (!interpreter.empty()) {
      segments.push_back({PT_PHDR, PF_R, 64, 64, kEntryAt - 64, kEntryAt - 64, 8});
      const std::size_t at = start();
      bytes_.append(interpreter).push_back('\0');
      add(PT_INTERP, at, PF_R, 1);
    }
    if (text_.isa_level != 0 && machine_.is_x86()) {
      add_property(segments, GNU_PROPERTY_X86_ISA_1_NEEDED, 1U << (text_.isa_level - 1));
    } else if (text_.is("indirect-access")) {
      add_property(segments, GNU_PROPERTY_1_NEEDED, GNU_PROPERTY_1_NEEDED_INDIRECT_EXTERN_ACCESS);
    }
    if (text_.flaw == "other-system") {
      const std::size_t at = start();
      put(4, {4, 16, NT_GNU_ABI_TAG});
      bytes_.append("GNU\0"sv);
      put(4, {ELF_NOTE_OS_FREEBSD, 2, 6, 0});
      add(PT_NOTE, at, PF_R, 4);
    }
    const std::size_t dynamic = start();
    tag(DT_NULL, 0);
    for (const auto& [name, value] : tags_) {
      put(word_, {static_cast<std::uint64_t>(name), value});
    }
    if (text_.flaw != "no-segments") {
      add(PT_LOAD, 0, PF_R | PF_W | PF_X, 4096);
    }
    if (text_.flaw == "misaligned") {
      segments.push_back({PT_LOAD, PF_R, 8, 0x100000, 8, 8, 4096});
    }
    if (text_.flaw != "no-dynamic") {
      add(PT_DYNAMIC, dynamic, PF_R | PF_W, word_);
    }
    if (text_.tls_size != 0) {
      segments.push_back({PT_TLS, PF_R, 0, 0, 0, text_.tls_size, text_.tls_alignment});
    }
    if (!text_.is("nostack")) {
      segments.push_back({PT_GNU_STACK, PF_R | PF_W | (text_.is("execstack") ? PF_X : 0U)});
    }
    return segments;
  }

  void write_headers(const std::vector<elf::Segment>& segments) {
    std::string body = std::exchange(bytes_, ELFMAG);
    put(1, {machine_.elf_class, machine_.byte_order, EV_CURRENT});
    bytes_.resize(EI_NIDENT);
    put(2, {ET_DYN, machine_.number});
    put(4, {EV_CURRENT});
    put(word_, {text_.is_program ? kEntryAt : 0U, 64, 0});
    put(4, {abi_flags(machine_)});
    put(2, {word_ == 8 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr),
            word_ == 8 ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr), segments.size()});
    bytes_.resize(64);
    for (const elf::Segment& segment : segments) {
      put(4, {segment.type});
      if (word_ == 8) {
        put(4, {segment.flags});
      }
      put(word_, {segment.offset, segment.address, segment.address, segment.file_size, segment.memory_size});
      if (word_ == 4) {
        put(4, {segment.flags});
      }
      put(word_, {segment.alignment});
    }
    bytes_ = std::move(body.replace(0, bytes_.size(), bytes_));
    spoil_header();
  }

  void spoil_header() {
    struct Patch {
      std::string_view flaw;
      std::size_t offset;
      std::size_t size;
      std::uint64_t value;
    };
    const Patch patches[] = {{"magic", 1, 1, 'e'},
                             {"class", EI_CLASS, 1, 3U - machine_.elf_class},
                             {"byte-order", EI_DATA, 1, 3U - machine_.byte_order},
                             {"foreign", EI_DATA, 1, 3U - machine_.byte_order},
                             {"foreign", 18, 2, EM_SPARCV9},
                             {"ident-version", EI_VERSION, 1, 2},
                             {"os-abi", EI_OSABI, 1, ELFOSABI_FREEBSD},
                             {"abi-version", EI_ABIVERSION, 1, 1},
                             {"padding", EI_PAD, 1, 1},
                             {"relocatable", 16, 2, ET_REL},
                             {"executable", 16, 2, ET_EXEC},
                             {"machine", 18, 2, EM_SPARCV9},
                             {"version", 20, 4, 2},
                             {"header-size", word_ == 8 ? 54U : 42U, 2, 8}};
    bool known = text_.flaw.empty() ||
                 contains(" other-system no-segments misaligned no-dynamic ", " " + text_.flaw + " ");
    for (const Patch& patch : patches) {
      if (patch.flaw == text_.flaw) {
        put_at(patch.offset, patch.size, patch.value);
        known = true;
      }
    }
    if (text_.flaw == "short" || text_.flaw == "header-only") {
      bytes_.resize(text_.flaw == "short" ? 40 : 64);
    } else if (!known) {
      throw std::invalid_argument("not a flaw: " + text_.flaw);
    }
  }

  const ElfText& text_;
  const Machine& machine_;
  std::size_t word_;
  bool has_addends_;
  std::string bytes_;
  std::string strings_{'\0'};
  std::vector<std::pair<std::int64_t, std::uint64_t>> tags_;
  std::vector<Symbol> symbols_;
  std::vector<Symbol*> table_;
  std::vector<std::size_t> used_symbols_;
  std::vector<std::size_t> slots_;
  std::vector<elf::VersionNeed> needs_;
  std::size_t need_count_ = 0;
};

}  // namespace

std::string write_elf(const ElfText& text, const Machine& machine, std::string_view interpreter) {
  return Writer(text, machine).write(interpreter);
}

const Machine& machine_numbered(unsigned number) {
  const auto machines = loader::all_machines();
  return *std::ranges::find(machines, number, &Machine::number);
}

}  // namespace elfcheck::test
