// One file's symbols under one loader's rules: what it asks for, and whether it answers a request. Nothing
// here depends on a process, so all processes share it.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "elf/object.hpp"
#include "loader/traits.hpp"

namespace elfcheck::loader {

/// What a reference asks of each object in scope.
struct Request {
  std::string_view name;
  std::uint32_t hash = 0;
  Relocation kind = Relocation::none;
  /// It may stay unresolved.
  bool weak = false;
  const elf::Version* version = nullptr;
  /// The file that the version's Verneed names.
  const std::string* version_file = nullptr;
};

/// Which files satisfied an object's imports in the first process that loaded it. A later process with the
/// same files in scope knows that those imports resolve, without looking one up.
struct Satisfaction {
  struct Source {
    const elf::Object* file = nullptr;
    /// The Verneed that names `file`, for a loader that insists on the named file.
    const std::string* version_file = nullptr;
    std::vector<std::uint32_t> references;
  };
  std::vector<Source> sources;
  std::vector<std::uint32_t> unsatisfied;
};

/// References are numbered as in SymbolTable::references.
class Linkage {
 public:
  Linkage(const elf::Object& file, const Traits& traits);

  const elf::SymbolTable& table() const { return table_; }
  const elf::Symbol& symbol_of(std::uint32_t reference) const {
    return table_.symbols[table_.references[reference].symbol];
  }
  Relocation kind_of(std::uint32_t reference) const;
  /// It names no symbol, or one that is local, so there is no lookup.
  bool is_internal(std::uint32_t reference) const;
  /// glibc would leave it until its first use, in an object that is bound lazily.
  bool can_be_lazy(std::uint32_t reference) const;
  Request request_of(std::uint32_t reference) const;

  /// The definition that the loader takes from this file, or null.
  const elf::Symbol* match(const Request& request) const;
  /// glibc: there is a match, but it is local or hidden.
  bool withholds(const Request& request) const {
    return match_as_glibc(request) != nullptr && match(request) == nullptr;
  }
  bool copies(std::string_view name) const;
  bool has_versions() const { return !versions_.empty(); }
  bool exports_ifunc() const;

  /// The references that another object must satisfy. The rest cannot fail, as the file defines them.
  const std::vector<std::uint32_t>& imports() const { return imports_; }
  /// Those where it matters which definition is found, and not only that there is one.
  const std::vector<std::uint32_t>& sensitive() const { return sensitive_; }

  template <typename Compute>
  const Satisfaction& satisfaction(Compute&& compute) const {
    std::call_once(satisfied_, [&] { satisfaction_ = compute(); });
    return satisfaction_;
  }

 private:
  struct VersionSlot {
    const elf::Version* version = nullptr;
    const std::string* file = nullptr;
  };

  void index_versions(const elf::Object& file);
  VersionSlot version_of(std::uint32_t symbol) const;
  bool is_usable(const elf::Symbol& symbol, Relocation kind) const;
  bool is_exported(const elf::Symbol& symbol) const;
  bool defines_for_itself(std::uint32_t reference) const;
  const elf::Symbol* match_as_glibc(const Request& request) const;
  const elf::Symbol* match_as_musl(const Request& request) const;

  const elf::SymbolTable& table_;
  const Traits& traits_;
  std::vector<VersionSlot> versions_;
  std::vector<std::uint32_t> imports_;
  std::vector<std::uint32_t> sensitive_;
  mutable std::once_flag satisfied_;
  mutable Satisfaction satisfaction_;
  mutable std::once_flag scanned_;
  mutable bool exports_ifunc_ = false;
};

}  // namespace elfcheck::loader
