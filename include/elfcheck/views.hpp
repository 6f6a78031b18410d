// What one file offers and asks for, and where a process binds each reference.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "elfcheck/filesystem.hpp"
#include "elfcheck/report.hpp"

namespace elfcheck {

struct SymbolView {
  enum class Type { none, object, function, thread_local_object, indirect_function, other };

  std::string name;
  /// Empty for none.
  std::string version;
  /// For a needed symbol, the library that its version belongs to.
  std::string library;
  bool weak = false;
  Type type = Type::none;
  std::uint64_t size = 0;
  /// A program has a copy of this variable of a library's, through a copy relocation.
  bool is_copied = false;
};

struct NeededVersion {
  std::string library;
  std::string version;
};

/// An ELF file as the loader reads it. Strings are as the file has them, and empty where it has none.
struct FileView {
  std::string path;
  /// Such as "x86-64".
  std::string machine;
  std::string interpreter;
  std::string soname;
  std::vector<std::string> needed;
  std::string rpath;
  std::string runpath;
  std::vector<std::string> defined_versions;
  std::vector<NeededVersion> needed_versions;
  std::vector<SymbolView> defined_symbols;
  std::vector<SymbolView> needed_symbols;
  /// The names that its code may pass to dlopen, as in DlopenCall. Absent if the code cannot be searched.
  std::optional<std::vector<std::string>> dlopen_names;
  /// Absent if that cannot be told.
  std::optional<GpuCode> gpu_code;
  std::uint64_t size = 0;
  /// In hexadecimal.
  std::string build_id;
  bool is_program = false;
  /// Such as "x86-64-v3", if the file says that it needs more than the baseline.
  std::string least_cpu;
  /// For a file that is or holds a CUDA runtime, the oldest NVIDIA driver that runs it.
  std::string least_driver;
};

struct Link {
  /// With no link before its last name.
  std::string path;
  std::string text;
};

/// What a path leads to.
struct Entry {
  /// Absolute, and free of links.
  std::string real_path;
  FileStatus status;
  /// Those on the way, in order.
  std::vector<Link> links;
};

/// One file's reference to a symbol.
struct Binding {
  std::string object;
  std::string symbol;
  std::string version;
  /// The file that won; empty if none did.
  std::string provider;
  /// The other loaded files that define it, in load order. `object` may be one of them.
  std::vector<std::string> losers;
  /// It is bound at the first call.
  bool lazy = false;
  bool weak = false;
};

}  // namespace elfcheck
