// Constants do not say what they are used for, or when. Each rule here takes a kind of constant that, in
// real wheels, names a module almost only if that module is imported at the start.
#include "python/embedded_imports.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "elf/read_only_data.hpp"
#include "fs/excerpt.hpp"
#include "python/embedded/cython_strings.hpp"
#include "support/text.hpp"

namespace elfcheck::python {
namespace {

using Names = std::vector<std::string_view>;

constexpr std::size_t kMaxNameSize = 200;

/// Binding tools put these into every module, and import them late or never.
constexpr auto kBoilerplate =
    std::to_array<std::string_view>({"asyncio.coroutines", "backports_abc", "cython_runtime", "numpy._core",
                                     "numpy.core", "numpy.core.multiarray", "numpy.lib"});

/// Far more often the name of a variable than of the module or folder that shares it.
constexpr auto kEverydayWords = std::to_array<std::string_view>(
    {"builtins", "chunk", "cmd", "code", "doctest", "html", "http", "lib", "main", "profile", "setup", "test",
     "testing", "tests", "token", "trace", "xml"});

/// The names without a dot that C code rarely holds for another purpose, and whose modules load libraries.
constexpr auto kTellingWords = std::to_array<std::string_view>({"_cffi_backend", "decimal", "ssl", "uuid"});

bool is_among(const auto& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool is_name_or_dot(char c) { return is_identifier_character(c) || c == '.'; }

bool could_be_module(std::string_view text) {
  return text.size() > 1 && text.size() <= kMaxNameSize && text.front() != '.' && text.back() != '.' &&
         !text.starts_with("__") && std::ranges::all_of(text, is_name_or_dot) && !contains(text, "..");
}

bool is_dotted(std::string_view name) { return contains(name, "."); }

bool is_inside(std::string_view name, std::string_view package) {
  return name.starts_with(package) && name.substr(package.size()).starts_with('.');
}

std::string_view top_package(std::string_view module) { return module.substr(0, module.find('.')); }

/// A linker may store a string as the tail of a longer one, and then it is missed.
Names names_in_c_strings(std::string_view data) {
  Names names;
  for (std::size_t end = 0; end < data.size(); ++end) {
    const std::size_t start = end;
    while (end < data.size() && data[end] >= ' ' && data[end] <= '~') {
      ++end;
    }
    if (const std::string_view text = data.substr(start, end - start);
        end < data.size() && data[end] == '\0' && could_be_module(text)) {
      names.push_back(text);
    }
  }
  return names;
}

class Candidates {
 public:
  explicit Candidates(std::string_view module) : module_(module) {}

  /// The first mention of a name decides whether it is required.
  void add(std::string_view name, bool is_required = false) {
    if (name != module_ && seen_.emplace(name).second) {
      imports_.push_back({std::string(name), is_required});
    }
  }

  void add_dotted(std::string_view name) {
    if (name == "numpy._core._multiarray_umath" || name == "numpy.core._multiarray_umath") {
      // import_array tries both for the sake of NumPy 1 and 2, and importing numpy loads the right one.
      add("numpy");
    } else if (name.ends_with("_C_API") || name.ends_with("_CAPI")) {
      // PyCapsule_Import imports the module that holds the capsule.
      add(name.substr(0, name.rfind('.')));
    } else if (!is_among(kBoilerplate, name)) {
      add(name);
    }
  }

  /// Cython stores `import a`, `from . import a` and the variable `a` alike.
  void add_cython_name(std::string_view name) {
    if (is_dotted(name)) {
      // The module's own functions are listed for tracebacks.
      if (!is_inside(name, module_)) {
        add_dotted(name);
      }
    } else if (!is_among(kEverydayWords, name) && !is_among(kBoilerplate, name) && name == to_lower(name)) {
      add(name);
      if (is_dotted(module_) && name != module_.substr(module_.rfind('.') + 1)) {
        add("." + std::string(name));
      }
    }
  }

  std::string_view module() const { return module_; }
  std::vector<EmbeddedImport> take() { return std::move(imports_); }

 private:
  std::string_view module_;
  StringSet seen_;
  std::vector<EmbeddedImport> imports_;
};

/// Without lengths, a name shows only by starting with the module's own package. It may end wherever the
/// next one could start: they are sorted, so that starts with the same letter or a later one.
void add_from_joined(Candidates& candidates, std::string_view joined) {
  constexpr int kMaxStarts = 32;
  constexpr std::size_t kMaxRestSize = 64;
  const std::string prefix = std::string(top_package(candidates.module())) + ".";
  std::size_t start = joined.find(prefix);
  for (int count = 0; count < kMaxStarts && start != std::string_view::npos; ++count) {
    const std::string_view text = joined.substr(start, prefix.size() + kMaxRestSize);
    for (std::size_t size = prefix.size() + 1; size < text.size() && is_name_or_dot(text[size - 1]); ++size) {
      if ((text[size] >= prefix[0] || !is_name_or_dot(text[size])) && could_be_module(text.substr(0, size))) {
        candidates.add_cython_name(text.substr(0, size));
      }
    }
    start = joined.find(prefix, start + 1);
  }
}

void add_for_cython(Candidates& candidates, std::string_view data, const Names& c_names) {
  const CythonStrings table = cython_strings(data);
  if (table.needs_zlib) {
    candidates.add("zlib", true);
  }
  // What `cimport` names is fetched before the module's own code runs, so nothing can catch a failure.
  const bool imports_types = contains(data, "size changed, may indicate binary incompatibility");
  const bool has_cimports = imports_types || contains(data, "does not export expected C ");
  if (imports_types && has(c_names, "flatiter") && has(c_names, "broadcast")) {
    candidates.add("numpy", true);
  }
  for (const std::string_view name : c_names) {
    if (table.joined.empty()) {
      candidates.add_cython_name(name);
    } else if (is_dotted(name) && !is_inside(name, candidates.module())) {
      // With the Python strings in their table, a C string that names a module is from a cimport, unless
      // hand-written C is linked in. That has no reason to name the package, NumPy's own aside.
      const std::string_view package = top_package(candidates.module());
      if (has_cimports && is_inside(name, package) && !name.ends_with("._multiarray_umath")) {
        candidates.add(name, true);
      } else {
        candidates.add_dotted(name);
      }
    }
  }
  for (const std::string& name : table.each) {
    if (could_be_module(name)) {
      candidates.add_cython_name(name);
    }
  }
  if (table.each.empty()) {
    add_from_joined(candidates, table.joined);
  }
}

void add_for_others(Candidates& candidates, const Names& names) {
  if (has(names, "_init_cffi_1_0_external_module")) {
    candidates.add("_cffi_backend", true);
  }
  // SIP and Shiboken list the modules whose types this one uses, and import them all before anything else.
  const bool lists_its_bases = std::ranges::any_of(names, [](std::string_view name) {
    return name.ends_with(".sip._C_API") || name.starts_with("PySide");
  });
  for (const std::string_view name : names) {
    if (lists_its_bases && std::ranges::count(name, '.') == 1 && contains(name, ".Qt") &&
        is_inside(name, top_package(candidates.module()))) {
      candidates.add(name, true);
    } else if (is_dotted(name)) {
      candidates.add_dotted(name);
    } else if (is_among(kTellingWords, name)) {
      candidates.add(name);
    }
  }
}

/// mypyc leaves a stub for each module, which takes its `init_` function from a library that they share.
std::optional<std::string_view> mypyc_library(const Names& names) {
  constexpr std::string_view kSuffix = "__mypyc";
  for (const std::string_view name : names) {
    if (const std::size_t at = name.find("__mypyc.init_"); at != std::string_view::npos) {
      return name.substr(0, at + kSuffix.size());
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<EmbeddedImports> embedded_imports(const File& file, const std::string& module) {
  if (module.ends_with("__mypyc")) {
    return EmbeddedImports();
  }
  const std::optional<std::string> data =
      file.size() <= kMaxSearchedExtension ? elf::read_only_data(file) : std::nullopt;
  if (!data) {
    return std::nullopt;
  }
  const Names names = names_in_c_strings(*data);
  Candidates candidates(module);
  if (const std::optional<std::string_view> library = mypyc_library(names)) {
    candidates.add(*library, true);
  } else if (has(names, "cython_runtime")) {
    add_for_cython(candidates, *data, names);
  } else {
    add_for_others(candidates, names);
    return EmbeddedImports{candidates.take()};
  }
  return EmbeddedImports{candidates.take(), true};
}

std::optional<EmbeddedImports> read_embedded_imports(const File& file, const std::string& module) {
  const auto take = [&](const File& whole) -> IoResult<std::string> {
    const std::optional<EmbeddedImports> found = embedded_imports(whole, module);
    if (!found) {
      return std::errc::no_message_available;
    }
    std::string lines = found->is_compiled_python ? "compiled-python" : "other";
    for (const EmbeddedImport& each : found->modules) {
      lines.append(each.is_required ? "\nrequired " : "\npossible ").append(each.name);
    }
    return lines;
  };
  const IoResult<std::string> text = fs::excerpt_of(file, {std::string(kEmbeddedImportsKind) + module, take});
  if (!text) {
    return std::nullopt;
  }
  EmbeddedImports imports{.is_compiled_python = text->starts_with("compiled-python")};
  for (const std::string_view line : split(*text, "\n")) {
    if (const std::size_t space = line.find(' '); space != std::string_view::npos) {
      imports.modules.push_back({std::string(line.substr(space + 1)), line.starts_with("required")});
    }
  }
  return imports;
}

bool is_sure_to_lack(const File& extension, std::string_view name) {
  const auto take = [&](const File& whole) -> IoResult<std::string> {
    const std::optional<std::string> data =
        whole.size() <= kMaxSearchedExtension ? elf::read_only_data(whole) : std::nullopt;
    const bool imports_all = data && contains(*data, "from-import-* object has no __dict__");
    if (!data || imports_all || !contains(*data, "cython_runtime")) {
      return std::string();
    }
    const CythonStrings table = cython_strings(*data);
    const std::string_view strings = table.joined.empty() ? *data : table.joined;
    // Every module has this name, so without it the strings are packed in a way that was not read.
    const bool is_read = contains(strings, "__test__");
    // A linker may store a C string as the tail of a longer one.
    const bool is_spelt =
        contains(strings, table.joined.empty() ? std::string(name) + '\0' : std::string(name));
    const bool is_only_a_part =
        !has(table.each, name) &&
        std::ranges::any_of(table.each, [&](const std::string& each) { return contains(each, name); });
    const bool has_name = is_spelt && !is_only_a_part;
    return std::string(is_read && !has_name ? "lacks" : "");
  };
  const IoResult<std::string> answer = fs::excerpt_of(extension, {"python-name:" + std::string(name), take});
  return answer && !answer->empty();
}

}  // namespace elfcheck::python
