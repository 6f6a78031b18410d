#include "facts/overlap.hpp"

#include <elf.h>

#include <algorithm>

#include "facts/facts.hpp"

namespace elfcheck::facts {
namespace {

/// C reserves these names for functions on strings, which keep no state. A library supplies one, such as
/// strlcpy, where the C library may lack it.
bool is_string_function(std::string_view name) {
  return (name.starts_with("str") || name.starts_with("mem") || name.starts_with("wcs")) &&
         std::ranges::all_of(name, [](char letter) { return letter >= 'a' && letter <= 'z'; });
}

bool is_meant_to_be_replaced(std::string_view name) {
  static const StringSet allocators{"malloc", "calloc", "realloc", "reallocarray", "free", "cfree",
                                    "memalign", "posix_memalign", "aligned_alloc", "valloc", "pvalloc",
                                    "malloc_usable_size", "mmap", "mmap64", "munmap", "sbrk",
                                    // What linkers and start files define in every file.
                                    "_init", "_fini", "_end", "_edata", "__bss_start", "__gmon_start__"};
  // operator new and delete; the namespaces std, __gnu_cxx and __cxxabiv1, with their tables; and the
  // unwinder.
  static constexpr auto kPrefixes = std::to_array<std::string_view>({"_Znw",
                                                                     "_Zna",
                                                                     "_Zdl",
                                                                     "_Zda",
                                                                     "_ZSt",
                                                                     "_ZNS",
                                                                     "_ZNKS",
                                                                     "_ZTVS",
                                                                     "_ZTIS",
                                                                     "_ZTSS",
                                                                     "_ZTTS",
                                                                     "_ZTVNS",
                                                                     "_ZTINS",
                                                                     "_ZTSNS",
                                                                     "_ZTTNS",
                                                                     "_ZGVNS",
                                                                     "_ZZNS",
                                                                     "_ZZNKS",
                                                                     "_ZGVZNS",
                                                                     "_ZN9__gnu_cxx",
                                                                     "_ZNK9__gnu_cxx",
                                                                     "_ZTVN10__cxxabiv1",
                                                                     "_ZN10__cxxabiv1",
                                                                     "_ZNK10__cxxabiv1",
                                                                     "_ZGTt",
                                                                     "__cxa_",
                                                                     "__gxx_",
                                                                     "__dynamic_cast",
                                                                     "__once_",
                                                                     "_Unwind_"});
  return allocators.contains(name) || is_string_function(name) ||
         std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

const HashedReferences& references_of(const Facts& facts, const elf::Object& file) {
  return facts.learnt->references.get(&file, [&] {
    const elf::SymbolTable& table = file.symbols().table;
    HashedReferences hashed;
    std::vector<bool> is_seen(table.symbols.size());
    for (const elf::Reference& reference : table.references) {
      if (reference.symbol == 0 || is_seen[reference.symbol]) {
        continue;
      }
      is_seen[reference.symbol] = true;
      const elf::Symbol& symbol = table.symbols[reference.symbol];
      if (symbol.binding() != STB_GLOBAL || symbol.visibility() != STV_DEFAULT) {
        continue;
      }
      if (const std::string_view name = table.name_of(reference.symbol); !is_meant_to_be_replaced(name)) {
        hashed.emplace_back(reference.symbol, elf::gnu_hash(name));
      }
    }
    return hashed;
  });
}

bool has_version(const elf::SymbolTable& table, std::uint32_t index) {
  return !table.versions.empty() &&
         (table.versions[index] & ~elf::SymbolTable::kHiddenVersion) > VER_NDX_GLOBAL;
}

// One or two small functions may be as long by chance.
constexpr std::size_t kLeastTelling = 3;

/// They have several definitions in common, all with the same sizes, as Wayland's client and server do.
bool share_code(const elf::Object& first, const elf::Object& second) {
  const elf::SymbolTable& table = first.symbols().table;
  std::size_t alike = 0;
  for (std::uint32_t index = 0; index < table.symbols.size(); ++index) {
    const elf::Symbol& symbol = table.symbols[index];
    const bool is_telling = symbol.is_defined() && symbol.binding() == STB_GLOBAL && symbol.size != 0 &&
                            !is_meant_to_be_replaced(table.name_of(index));
    if (const elf::Symbol* other =
            is_telling ? second.symbols().table.definition_of(table.name_of(index)) : nullptr) {
      if (other->size != symbol.size) {
        return false;
      }
      ++alike;
    }
  }
  return alike >= kLeastTelling;
}

}  // namespace

const std::vector<std::uint32_t>& overlap_of(const Facts& facts, const elf::Object& user,
                                             const elf::Object& captor) {
  return facts.learnt->overlaps.get(FilePair(&user, &captor), [&] {
    const elf::SymbolTable& own = user.symbols().table;
    const elf::SymbolTable& other = captor.symbols().table;
    std::vector<std::uint32_t> found;
    for (const auto& [index, hash] : references_of(facts, user)) {
      const auto captures = [&, index = index](std::uint32_t candidate) {
        // Under another version it does not match, and under the same it promises the same interface.
        return other.symbols[candidate].is_defined() &&
               !(has_version(own, index) && has_version(other, candidate));
      };
      if (other.may_have(hash) && other.find(own.name_of(index), hash, captures)) {
        found.push_back(index);
      }
    }
    return found;
  });
}

bool are_of_one_release(const elf::Object& user, const std::vector<std::uint32_t>& symbols,
                        const elf::Object& intended, const elf::Object& captor) {
  return std::ranges::all_of(symbols,
                             [&](std::uint32_t index) {
                               const char* name = user.symbols().table.name_of(index);
                               const elf::Symbol* first = intended.symbols().table.definition_of(name);
                               const elf::Symbol* second = captor.symbols().table.definition_of(name);
                               return first == nullptr || second == nullptr || first->size == second->size;
                             }) &&
         (symbols.size() >= kLeastTelling || intended.size == captor.size || share_code(intended, captor));
}

bool has_own_locales(const elf::Object& file) {
  const elf::SymbolTable& table = file.symbols().table;
  const elf::Symbol* number = table.definition_of(kFacetNumber);
  return number != nullptr && number->binding() == STB_GNU_UNIQUE &&
         table.definition_of(kFacetNumbering) != nullptr;
}

}  // namespace elfcheck::facts
