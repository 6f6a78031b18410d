#include "loader/linkage.hpp"

#include <elf.h>

#include <algorithm>

namespace elfcheck::loader {
namespace {

constexpr std::uint16_t kHidden = elf::SymbolTable::kHiddenVersion;
constexpr std::uint16_t kIndexMask = kHidden - 1;
// The first version after the base. An unversioned reference was linked before there were any, so it wants
// the oldest.
constexpr std::uint16_t kOldestVersion = 2;
constexpr std::uint8_t kVariantCallingConvention = 0x80;

bool is_tls(Relocation kind) {
  return kind == Relocation::tls_dynamic || kind == Relocation::tls_descriptor ||
         kind == Relocation::tls_static;
}

bool is_hidden(const elf::Symbol& symbol) {
  return symbol.visibility() == STV_HIDDEN || symbol.visibility() == STV_INTERNAL;
}

}  // namespace

Linkage::Linkage(const elf::Object& file, const Traits& traits)
    : table_(file.symbols().table), traits_(traits) {
  if (!traits.musl && !table_.versions.empty()) {
    index_versions(file);
  }
  for (std::uint32_t reference = 0; reference < table_.references.size(); ++reference) {
    const Relocation kind = kind_of(reference);
    if (kind == Relocation::none || (kind == Relocation::indirect && !traits.musl)) {
      continue;
    }
    const elf::Symbol& symbol = symbol_of(reference);
    const bool takes_plt_address = kind == Relocation::plt && !symbol.is_defined() && symbol.value != 0;
    if (kind == Relocation::tls_static || kind == Relocation::tls_descriptor || kind == Relocation::copy ||
        kind == Relocation::indirect || takes_plt_address) {
      sensitive_.push_back(reference);
    } else if (!is_internal(reference) && !defines_for_itself(reference)) {
      imports_.push_back(reference);
    }
  }
}

void Linkage::index_versions(const elf::Object& file) {
  const auto put = [&](const elf::Version& version, VersionSlot slot) {
    const std::size_t index = version.index & kIndexMask;
    versions_.resize(std::max(versions_.size(), index + 1));
    versions_[index] = version.hash == 0 ? VersionSlot{} : slot;
  };
  for (const elf::VersionNeed& need : file.version_needs) {
    for (const elf::Version& version : need.versions) {
      put(version, {&version, &need.file});
    }
  }
  for (const elf::Version& version : file.version_definitions) {
    // The base definition names the file, and stands for "no version".
    put(version, {(version.flags & VER_FLG_BASE) != 0 ? nullptr : &version});
  }
}

Linkage::VersionSlot Linkage::version_of(std::uint32_t symbol) const {
  if (versions_.empty()) {
    return {};
  }
  const std::size_t index = table_.versions[symbol] & kIndexMask;
  return index < versions_.size() ? versions_[index] : VersionSlot{};
}

Relocation Linkage::kind_of(std::uint32_t reference) const {
  return traits_.machine->classify(table_.references[reference].type);
}

bool Linkage::is_internal(std::uint32_t reference) const {
  const elf::Symbol& symbol = symbol_of(reference);
  return table_.references[reference].symbol == 0 || symbol.binding() == STB_LOCAL ||
         (traits_.ignores_hidden_definitions && !traits_.musl && is_hidden(symbol));
}

bool Linkage::can_be_lazy(std::uint32_t reference) const {
  if (!table_.references[reference].in_plt) {
    return false;
  }
  const Relocation kind = kind_of(reference);
  // The lazy stub would clobber the registers that such a function is entitled to keep.
  const bool keeps_registers = traits_.machine->number == EM_AARCH64 && traits_.release >= 30 &&
                               (symbol_of(reference).other & kVariantCallingConvention) != 0;
  return (kind == Relocation::plt && !keeps_registers) ||
         (kind == Relocation::tls_descriptor && traits_.lazy_tls_descriptors);
}

Request Linkage::request_of(std::uint32_t reference) const {
  const std::uint32_t index = table_.references[reference].symbol;
  const elf::Symbol& symbol = table_.symbols[index];
  const std::string_view name = table_.name_of(index);
  const VersionSlot slot = version_of(index);
  return {.name = name,
          .hash = elf::gnu_hash(name),
          .kind = kind_of(reference),
          .weak = symbol.binding() == STB_WEAK && !(traits_.musl && symbol.is_defined()),
          .version = slot.version,
          .version_file = slot.file};
}

bool Linkage::is_usable(const elf::Symbol& symbol, Relocation kind) const {
  const unsigned type = symbol.type();
  const bool zero_is_a_value =
      type == STT_TLS || (symbol.section == SHN_ABS && traits_.accepts_absolute_zero && !traits_.musl);
  // An undefined symbol with a value is a program's PLT entry, which stands for the function's address.
  const bool needs_definition = kind == Relocation::plt || (traits_.musl ? type == STT_TLS : is_tls(kind));
  if ((symbol.value == 0 && !zero_is_a_value) || (needs_definition && !symbol.is_defined())) {
    return false;
  }
  return type == STT_NOTYPE || type == STT_OBJECT || type == STT_FUNC || type == STT_COMMON ||
         type == STT_TLS || (type == STT_GNU_IFUNC && !traits_.musl);
}

bool Linkage::is_exported(const elf::Symbol& symbol) const {
  const unsigned binding = symbol.binding();
  if (traits_.ignores_hidden_definitions && !traits_.musl && is_hidden(symbol)) {
    return false;
  }
  return binding == STB_GLOBAL || binding == STB_WEAK || binding == STB_GNU_UNIQUE;
}

// Most references of a C++ library are to its own symbols, and this spares hashing their long names.
bool Linkage::defines_for_itself(std::uint32_t reference) const {
  const std::uint32_t index = table_.references[reference].symbol;
  const elf::Symbol& symbol = table_.symbols[index];
  const bool hashed = !table_.gnu.buckets.empty() && index >= table_.gnu.first_symbol &&
                      index - table_.gnu.first_symbol < table_.gnu.chain.size();
  const bool hidden_version = !table_.versions.empty() && (table_.versions[index] & kHidden) != 0;
  return hashed && symbol.is_defined() && !hidden_version && version_of(index).file == nullptr &&
         is_usable(symbol, kind_of(reference)) && is_exported(symbol);
}

const elf::Symbol* Linkage::match(const Request& request) const {
  const elf::Symbol* symbol = traits_.musl ? match_as_musl(request) : match_as_glibc(request);
  return symbol != nullptr && is_exported(*symbol) ? symbol : nullptr;
}

const elf::Symbol* Linkage::match_as_glibc(const Request& request) const {
  const elf::Symbol* chosen = nullptr;
  const elf::Symbol* default_version = nullptr;
  int default_versions = 0;
  table_.find(request.name, request.hash, [&](std::uint32_t index) {
    const elf::Symbol& symbol = table_.symbols[index];
    if (!is_usable(symbol, request.kind)) {
      return false;
    }
    const std::uint16_t stored = has_versions() ? table_.versions[index] : 0;
    if (!has_versions() || (request.version == nullptr && (stored & kIndexMask) <= kOldestVersion)) {
      chosen = &symbol;
      return true;
    }
    if (request.version == nullptr) {
      if ((stored & kHidden) == 0 && default_versions++ == 0) {
        default_version = &symbol;
      }
      return false;
    }
    if (const elf::Version* offered = version_of(index).version) {
      const bool same = offered->hash == request.version->hash && offered->name == request.version->name;
      chosen = same ? &symbol : chosen;
      return same;
    }
    const bool exact_only = request.version_file != nullptr && (request.version->index & kHidden) != 0;
    if (chosen == nullptr && !exact_only && (stored & kHidden) == 0) {
      chosen = &symbol;
      return !traits_.prefers_exact_version;
    }
    return false;
  });
  return chosen == nullptr && default_versions == 1 ? default_version : chosen;
}

// musl judges only the first symbol of that name whose version is not hidden.
const elf::Symbol* Linkage::match_as_musl(const Request& request) const {
  const elf::Symbol* first = nullptr;
  table_.find(request.name, request.hash, [&](std::uint32_t index) {
    if (table_.versions.empty() || (table_.versions[index] & kHidden) == 0) {
      first = &table_.symbols[index];
    }
    return first != nullptr;
  });
  return first != nullptr && is_usable(*first, request.kind) ? first : nullptr;
}

bool Linkage::copies(std::string_view name) const {
  return std::ranges::any_of(sensitive_, [&](std::uint32_t reference) {
    return kind_of(reference) == Relocation::copy &&
           table_.name_of(table_.references[reference].symbol) == name;
  });
}

bool Linkage::exports_ifunc() const {
  std::call_once(scanned_, [this] {
    exports_ifunc_ = std::ranges::any_of(table_.symbols, [](const elf::Symbol& symbol) {
      return symbol.type() == STT_GNU_IFUNC && symbol.is_defined();
    });
  });
  return exports_ifunc_;
}

}  // namespace elfcheck::loader
