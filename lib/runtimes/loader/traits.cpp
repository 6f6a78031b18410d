#include "loader/traits.hpp"

#include <elf.h>

#include <algorithm>
#include <charconv>
#include <cstring>

#include "elf/reader.hpp"
#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::loader {
namespace {

using namespace std::string_view_literals;

// Far above any loader with its debug information, whose strings lie near the start anyway.
constexpr std::size_t kMaxLoaderSize = std::size_t{8} << 20;

// Several times as fast as string_view::find on machine code.
std::size_t position_of(std::string_view bytes, std::string_view text) {
  const void* found = ::memmem(bytes.data(), bytes.size(), text.data(), text.size());
  return found == nullptr ? std::string_view::npos
                          : static_cast<std::size_t>(static_cast<const char*>(found) - bytes.data());
}

bool holds(std::string_view bytes, std::string_view text) {
  return position_of(bytes, text) != std::string_view::npos;
}

int number_after(std::string_view bytes, std::string_view prefix) {
  int number = 0;
  if (const std::size_t at = position_of(bytes, prefix); at != std::string_view::npos) {
    std::from_chars(bytes.data() + at + prefix.size(), bytes.data() + bytes.size(), number);
  }
  return number;
}

int newest_version(const elf::Object& file) {
  int newest = 0;
  for (const elf::Version& version : file.version_definitions) {
    newest = std::max(newest, number_after(version.name, "GLIBC_2."));
  }
  return newest;
}

// The loader states its release from 2.33 on. Older ones are named after it, unless a copy lost the link.
int glibc_release(const fs::View& view, const std::string& path, std::string_view bytes,
                  const elf::Object& file) {
  if (const int stated = number_after(bytes, " release version 2."); stated != 0) {
    return stated;
  }
  const std::string real_path = view.real_path(path);
  if (const int named = number_after(fs::name_of(real_path), "ld-2."); named != 0) {
    return named;
  }
  if (const auto libc = view.open(fs::join_path(fs::parent_of(real_path), "libc.so.6"))) {
    return std::max(newest_version(file), newest_version(*elf::read_in_place(**libc, {})));
  }
  return std::max(newest_version(file), 17);
}

bool is_path_character(char c) { return is_identifier_character(c) || contains("/.+-", {&c, 1}); }

// They are one array of strings that each begin and end with a slash. Code may hold a part of it as well.
std::vector<std::string> built_in_directories(std::string_view bytes) {
  std::vector<std::string> longest;
  for (std::size_t from = 0, found = 0;
       (found = position_of(bytes.substr(from), "/lib")) != std::string_view::npos;) {
    std::size_t start = from + found;
    for (std::size_t before = start; before > from && is_path_character(bytes[before - 1]); --before) {
      start = bytes[before - 1] == '/' ? before - 1 : start;
    }
    from += found + 1;
    std::vector<std::string> run;
    while (start < bytes.size() && bytes[start] == '/') {
      std::size_t end = start;
      while (end < bytes.size() && is_path_character(bytes[end])) {
        ++end;
      }
      from = std::max(from, end);
      if (end - start < 3 || !bytes.substr(end - 1).starts_with("/\0"sv)) {
        break;
      }
      run.emplace_back(bytes.substr(start, end - start - 1));
      start = end + 1;
    }
    if (run.size() > longest.size()) {
      longest = std::move(run);
    }
  }
  return longest;
}

// Every build makes $LIB the end of its first directory: lib64, lib, or lib/TRIPLET.
std::string lib_token_of(const std::vector<std::string>& directories) {
  const std::size_t at = directories.empty() ? std::string::npos : directories[0].rfind("/lib");
  return at == std::string::npos ? "lib" : directories[0].substr(at + 1);
}

void probe_glibc(Traits& traits, std::string_view bytes) {
  const int release = traits.release;
  const Machine& machine = *traits.machine;
  traits.name = "glibc 2." + std::to_string(release);
  traits.default_directories = built_in_directories(bytes);
  traits.lib_token = lib_token_of(traits.default_directories);

  traits.hwcaps_directories = holds(bytes, "glibc-hwcaps");
  traits.x86_64_capability = holds(bytes, "avx512_1");
  traits.aligns_segments_to_pages = holds(bytes, "address/offset not page-aligned");
  traits.refuses_pie = holds(bytes, "position-independent");
  traits.refuses_executable_stack = release >= 41;
  traits.explains_ignored_preload = holds(bytes, "preloaded (%s)");
  traits.has_assertions = holds(bytes, "needed != NULL");
  traits.supports_relr = holds(bytes, "GLIBC_ABI_DT_RELR");
  traits.checks_isa_level = holds(bytes, "CPU ISA level is lower than required");
  traits.sorts_depth_first = holds(bytes, "glibc.rtld.dynamic_sort");
  traits.stops_at_versioned_file = holds(bytes, "with link time");
  traits.comma_before_version = traits.stops_at_versioned_file && !holds(bytes, "symbol %s version %s");
  traits.asserts_on_unversioned_file = holds(bytes, "version->filename");
  traits.optional_static_tls = holds(bytes, "glibc.rtld.optional_static_tls");
  traits.warns_of_protected_symbols = holds(bytes, "warning: copy relocation against non-copyable");
  traits.warns_of_early_ifunc = holds(bytes, "Relink `%s' with");
  traits.refuses_ifunc_in_program = holds(bytes, "unsatisfiable circular dependency");

  // These changes left no string of their own. Red Hat backported some: its release 7 is the one build
  // without assertions, and its releases 8 and 9 are the ones that sort depth first before 2.35.
  const bool red_hat_7 = release == 17 && !traits.has_assertions;
  traits.tokens_end_at_any_punctuation = release >= 28 || red_hat_7;
  traits.empty_entry_is_dot = release < 27 && !red_hat_7;
  traits.passes_over_non_directories = release >= 39;
  traits.legacy_directories = release <= 36;
  traits.skips_foreign_machine_first = holds(bytes, "debian.org/Bugs") || holds(bytes, "launchpad.net");
  traits.highest_gnu_abi_version = release >= 28 ? 3 : 2;
  traits.checks_abi_note = release < 36;
  traits.names_executable_by_path =
      (release >= 20 || red_hat_7) && release <= 30 && !traits.sorts_depth_first;
  traits.sorts_new_objects_alone = release < 32 && !traits.sorts_depth_first;
  traits.relocates_libc_first = release >= 39;
  traits.prefers_exact_version = release >= 42;
  traits.ignores_hidden_definitions = release >= 24;
  traits.accepts_absolute_zero = release >= 28;
  traits.lazy_tls_descriptors =
      !traits.sorts_depth_first && release < (machine.number == EM_AARCH64 ? 27 : 34);
  traits.copies_protected_data =
      release >= 22 && !traits.warns_of_protected_symbols &&
      (machine.is_x86() || machine.number == EM_AARCH64 || machine.number == EM_ARM);
  traits.reserves_rseq_area = release >= 41;
}

void probe_musl(Traits& traits, std::string_view bytes) {
  traits.musl = true;
  traits.name = "musl";
  traits.default_directories = {"/lib", "/usr/local/lib", "/usr/lib"};
  const bool from_1_2_4 = number_after(bytes, "\0001.2."sv) >= 4;
  traits.supports_relr = from_1_2_4;
  traits.aliases_large_file_functions = from_1_2_4;
}

}  // namespace

std::optional<Traits> probe_traits(const fs::View& view, const std::string& path, const elf::Object& file) {
  Traits traits{.machine = find_machine(file.header)};
  const auto bytes = view.read_start(path, kMaxLoaderSize);
  if (traits.machine == nullptr || !bytes) {
    return std::nullopt;
  }
  if (newest_version(file) != 0 && holds(*bytes, "cannot open shared object file")) {
    traits.release = glibc_release(view, path, *bytes, file);
    probe_glibc(traits, *bytes);
  } else if (holds(*bytes, "Error relocating %s: %s: symbol not found")) {
    probe_musl(traits, *bytes);
  } else {
    return std::nullopt;
  }
  return traits;
}

}  // namespace elfcheck::loader
