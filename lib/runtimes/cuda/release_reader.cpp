#include "cuda/release_reader.hpp"

#include <elf.h>
#include <fmt/core.h>

#include "elf/reader.hpp"
#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "fs/release_in_file.hpp"
#include "support/failure.hpp"

namespace elfcheck::cuda {
namespace {

std::uint32_t number_at(std::string_view bytes, bool little_endian) {
  std::uint32_t number = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    number = number << 8U | static_cast<unsigned char>(bytes[little_endian ? 3 - i : i]);
  }
  return number;
}

Release dotted(std::uint32_t major, std::uint32_t minor, std::uint32_t patch) {
  return major == 0 || major > 99 ? Release() : Release(fmt::format("{}.{}.{}", major, minor, patch));
}

/// A version function that is just `mov $N, %eax; ret`, with or without a frame and a landing pad.
Release returned_by(std::string_view code) {
  for (const std::string_view prologue : {"\xF3\x0F\x1E\xFA", "\x55\x48\x89\xE5"}) {
    code.remove_prefix(code.starts_with(prologue) ? prologue.size() : 0);
  }
  if (code.size() < 6 || code[0] != '\xB8' || (code[5] != '\xC3' && code[5] != '\x5D')) {
    return {};
  }
  const std::uint32_t number = number_at(code.substr(1), true);
  // Release 9 made room for a second digit of the minor version.
  const std::uint32_t major_unit = number >= 90000 ? 10000 : 1000;
  return dotted(number / major_unit, number % major_unit / 100, number % 100);
}

/// "libcudnn_ops_infer" has "cudnn_ops_infer_version", and release 9 kept those names for its shorter ones.
std::vector<std::string> version_symbols_of(std::string_view file_name) {
  const std::string part(library_stem(file_name).substr(3));
  return {part + "_version", part + "_infer_version", "cudnnGetVersion"};
}

/// `movl $12010, (%rdi); xor %eax, %eax` for release 12.1.
std::optional<std::string> summarise_runtime(const File& file) {
  constexpr std::size_t kMaxRuntimeSize = std::size_t{2} << 20;
  const std::string soname =
      file.size() <= kMaxRuntimeSize ? elf::read_in_place(file, {})->dynamic.soname.value_or("") : "";
  const auto bytes = library_stem(soname) == "libcudart" ? fs::read_range(file, 0, file.size())
                                                         : std::errc::invalid_argument;
  const std::string_view code = bytes ? *bytes : std::string_view();
  for (std::size_t at = code.find("\xC7\x07"); at != std::string_view::npos && at + 8 <= code.size();
       at = code.find("\xC7\x07", at + 1)) {
    const std::uint32_t number = number_at(code.substr(at + 2), true);
    if (code.substr(at + 6, 2) == "\x31\xC0" && number / 1000 == release_in_file_name(soname)[0] &&
        number % 10 == 0 && number != 0) {
      return fmt::format("{}.{}", number / 1000, number % 1000 / 10);
    }
  }
  return std::nullopt;
}

}  // namespace

const fs::Summariser& runtime_release_summariser() {
  static const fs::Summariser summariser{"runtime-release", summarise_runtime};
  return summariser;
}

KnownRelease ReleaseReader::in_symbols(const fs::View& view, const std::string& path) const {
  const elf::Object* object =
      glob_matches(kFilesWithVersionSymbols, fs::name_of(path)) ? store_.find(view, path) : nullptr;
  if (object == nullptr) {
    return {};
  }
  for (const std::string& name : version_symbols_of(fs::name_of(path))) {
    const elf::Symbol* symbol = object->symbols().table.definition_of(name);
    const auto offset = symbol != nullptr ? object->file_offset(symbol->value) : std::nullopt;
    if (!offset) {
      continue;
    }
    const bool is_code = symbol->type() == STT_FUNC;
    const auto file = view.open(path);
    const auto bytes =
        file ? fs::read_range(**file, *offset, is_code ? kVersionSymbolBytes : 4) : file.error();
    if (!bytes || bytes->size() < 4 || (is_code && object->header.machine != EM_X86_64)) {
      continue;
    }
    const std::uint32_t packed = number_at(*bytes, object->header.byte_order == ELFDATA2LSB);
    if (const Release release =
            is_code ? returned_by(*bytes) : dotted(packed >> 16U, (packed >> 8U) & 0xffU, packed & 0xffU)) {
      return {release, "symbol " + name};
    }
  }
  return {};
}

KnownRelease ReleaseReader::stated_by(const fs::View& view, const std::string& path) const {
  if (KnownRelease known = in_symbols(view, path)) {
    return known;
  }
  const std::string real = view.real_path(path);
  const std::string_view name = fs::name_of(real);
  const Release release = release_in_file_name(name);
  // Two numbers may be just a soname, but are a whole version for a driver.
  if (release.size() >= 3 || (release.size() == 2 && is_driver(name))) {
    return {release, "file name"};
  }
  // Copying a folder without its links leaves the same file under its short and its full name.
  const auto node = view.resolve(path);
  for (const std::string& twin :
       view.glob(fs::parent_of(real), std::string(library_stem(name)) + ".so.*.*.*")) {
    if (const auto other = view.resolve(twin); node && other && other->status.size == node->status.size) {
      return {release_in_file_name(fs::name_of(twin)),
              fmt::format("the name of its copy {}", fs::name_of(twin))};
    }
  }
  return {};
}

KnownRelease ReleaseReader::of_neighbours(const fs::View& view, const std::string& path,
                                          const recipes::ComponentRule& rule) const {
  const Release major = release_in_file_name(fs::name_of(path)).first(1);
  KnownRelease agreed;
  for (const std::string& neighbour : view.glob(fs::parent_of(path), "lib*.so." + major.text())) {
    if (recipes_.component_of(fs::name_of(neighbour)) != &rule) {
      continue;
    }
    const KnownRelease known = in_symbols(view, neighbour);
    if (known && agreed && known.release != agreed.release) {
      return {};
    }
    if (known && !agreed) {
      agreed = {known.release, "its parts' version symbols"};
    }
  }
  return agreed;
}

KnownRelease ReleaseReader::in_header(const fs::View& view, const std::string& path) const {
  const recipes::ComponentRule* rule = recipes_.component_of(fs::name_of(path));
  if (rule == nullptr) {
    return {};
  }
  const std::string folder(fs::parent_of(path));
  // Debian's layout has the machine's name as one more level.
  const std::string include = contains(fs::name_of(folder), "-linux-")
                                  ? "/usr/include"
                                  : fs::join_path(fs::parent_of(folder), "include");
  for (const std::string& pattern : rule->headers) {
    for (const std::string& header : view.glob(include, pattern)) {
      std::vector<std::string> numbers;
      numbers.reserve(rule->header_macros.size());
      for (const std::string& macro : rule->header_macros) {
        numbers.push_back(fs::release_in_file(view, header, macro, std::size_t{4} << 20).text());
      }
      if (const Release release(join(numbers, ".")); release && release.size() == numbers.size()) {
        return {release, header};
      }
    }
  }
  return {};
}

/// These give no patch level, so they come last.
KnownRelease ReleaseReader::by_traces(const fs::View& view, const std::string& path) const {
  const std::string_view stem = library_stem(fs::name_of(path));
  const Release major = release_in_file_name(fs::name_of(path)).first(1);
  if (stem == "libnvrtc") {
    const std::vector<std::string> builtins =
        view.glob(fs::parent_of(path), "libnvrtc-builtins.so." + major.text() + ".*");
    if (builtins.size() == 1) {
      return {release_in_file_name(fs::name_of(builtins[0])).first(2),
              fmt::format("the name of {}", fs::name_of(builtins[0]))};
    }
  } else if (const elf::Object* object = stem == "libnvJitLink" ? store_.find(view, path) : nullptr) {
    // Each release keeps the entry points of the earlier ones.
    constexpr int kMaxMinor = 20;
    for (int minor = kMaxMinor; minor >= 0; --minor) {
      if (const std::string name = fmt::format("__nvJitLinkCreate_{}_{}", major.text(), minor);
          object->symbols().table.definition_of(name) != nullptr) {
        return {Release(fmt::format("{}.{}", major.text(), minor)), "symbol " + name};
      }
    }
  } else if (const auto file = stem == "libcudart" ? view.open(path) : std::errc::invalid_argument) {
    return {Release(fs::summary_of(**file, runtime_release_summariser()).value_or("")),
            "the code of cudaRuntimeGetVersion"};
  } else if (stem == "libcupti") {
    return {major, "its soname"};
  }
  return {};
}

KnownRelease ReleaseReader::find(const fs::View& view, const std::string& path) const {
  const recipes::ComponentRule* rule = recipes_.component_of(fs::name_of(path));
  if (rule == nullptr && !is_driver(fs::name_of(path))) {
    return {};
  }
  if (KnownRelease known = stated_by(view, path); known || rule == nullptr) {
    return known;
  }
  if (KnownRelease known = rule->parts_must_match ? of_neighbours(view, path, *rule) : KnownRelease()) {
    return known;
  }
  if (const installed::Owner* owner = owners_.of(path);
      owner != nullptr && any_glob_matches(rule->packages, owner->name)) {
    return {Release(owner->version), owner->manager == "pip"     ? "dist-info"
                                     : owner->manager == "conda" ? "conda-meta"
                                     : owner->manager == "dpkg"  ? "dpkg's status"
                                                                 : owner->manager + "'s database"};
  }
  const std::string real = view.real_path(path);
  if (KnownRelease known = release_in_manifest(view, std::string(fs::parent_of(real)), rule->toolkit_key)) {
    return known;
  }
  // A header of another major version belongs to another copy.
  KnownRelease known = in_header(view, path);
  if (known && known.release[0] == release_in_file_name(fs::name_of(real))[0]) {
    return known;
  }
  return if_recorded([&] { return by_traces(view, path); }, KnownRelease());
}

KnownRelease ReleaseReader::of(const fs::View& view, const std::string& path) const {
  const std::string real = view.real_path(path);
  // A link into a package cache may lead to a name that tells nothing.
  const bool keeps_name = library_stem(fs::name_of(real)) == library_stem(fs::name_of(path));
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = by_path_.try_emplace(keeps_name ? real : view.tidy(path));
  if (is_new) {
    entry->second = find(view, entry->first);
  }
  return entry->second;
}

std::string ReleaseReader::label_of(const fs::View& view, const std::string& path) const {
  const recipes::ComponentRule* rule = recipes_.component_of(fs::name_of(path));
  const KnownRelease known = of(view, path);
  return known ? (rule != nullptr ? rule->name : "driver") + " " + known.release.text() : "";
}

bool ReleaseReader::is_driver(std::string_view name) const {
  return library_stem(name) == library_stem(recipes_.driver.library);
}

bool ReleaseReader::is_stub_driver(const fs::View& view, const std::string& path) const {
  if (!is_driver(fs::name_of(path))) {
    return false;
  }
  const auto classify = [&](std::string_view bytes) -> std::string {
    if (!bytes.starts_with(ELFMAG)) {
      return "not-elf";
    }
    return contains(bytes, recipes_.driver.stub_marker) ? "marked" : "unmarked";
  };
  const auto kind = fs::read_excerpt(view, path, "stub-driver", classify, kMaxStubSize);
  return kind && (*kind == "marked" || (*kind == "unmarked" && contains(view.real_path(path), "/stubs/")));
}

}  // namespace elfcheck::cuda
