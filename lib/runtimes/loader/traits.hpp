// How one loader behaves. Distributions backport, so its own strings decide wherever a change left one,
// and its release number only for the rest.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "elf/object.hpp"
#include "fs/view.hpp"
#include "loader/machine.hpp"

namespace elfcheck::loader {

struct Traits {
  const Machine* machine = nullptr;
  bool musl = false;
  /// Such as "glibc 2.36".
  std::string name;
  /// The N of glibc 2.N.
  int release = 0;
  /// Without a closing slash. musl's path file replaces them.
  std::vector<std::string> default_directories;
  /// The value of $LIB.
  std::string lib_token;

  // Searching.
  bool tokens_end_at_any_punctuation = true;
  bool empty_entry_is_dot = false;
  bool passes_over_non_directories = false;
  bool hwcaps_directories = false;
  bool legacy_directories = false;
  /// "x86_64" is a capability as well as a platform, so legacy subfolders repeat it.
  bool x86_64_capability = false;

  // Candidates.
  bool skips_foreign_machine_first = false;
  int highest_gnu_abi_version = 3;
  bool checks_abi_note = false;
  bool aligns_segments_to_pages = false;
  bool names_executable_by_path = false;
  bool refuses_pie = false;
  bool refuses_executable_stack = false;
  bool explains_ignored_preload = true;

  // Checks before relocation.
  bool has_assertions = false;
  bool supports_relr = false;
  bool checks_isa_level = false;

  // Binding.
  bool sorts_depth_first = false;
  bool sorts_new_objects_alone = false;
  bool relocates_libc_first = false;
  bool stops_at_versioned_file = false;
  bool comma_before_version = false;
  bool asserts_on_unversioned_file = false;
  bool prefers_exact_version = false;
  bool ignores_hidden_definitions = true;
  bool accepts_absolute_zero = true;
  bool lazy_tls_descriptors = false;
  bool optional_static_tls = false;
  bool reserves_rseq_area = false;
  bool copies_protected_data = false;
  bool warns_of_protected_symbols = false;
  bool warns_of_early_ifunc = false;
  bool refuses_ifunc_in_program = false;
  bool aliases_large_file_functions = false;
};

/// Nothing if the file is neither glibc's loader nor musl's, or is for a machine that is not simulated.
std::optional<Traits> probe_traits(const fs::View& view, const std::string& path, const elf::Object& file);

}  // namespace elfcheck::loader
