// Finds modules in folders as importlib's FileFinder does, and parses each source file once.
#pragma once

#include <memory>
#include <optional>
#include <set>

#include "fs/memo.hpp"
#include "fs/memory.hpp"
#include "python/coverage.hpp"
#include "python/effects.hpp"
#include "python/embedded_imports.hpp"
#include "python/environment.hpp"
#include "python/numpy_use.hpp"
#include "python/syntax/tree.hpp"

namespace elfcheck::python {

/// The kind of the excerpt that holds a source file's code.
inline constexpr const char* kSourceKind = "python-code";
/// In that excerpt, it stands before the syntax error of a file whose text is not held. No source has a NUL.
inline constexpr std::string_view kBrokenSourceMark{"\0broken: ", 9};
/// In that excerpt, the name that stands for a value which is not held.
inline constexpr std::string_view kWithheldName = "__withheld__";

struct Source {
  std::string path;
  /// Null if the file cannot be read.
  std::unique_ptr<const Tree> tree;
  /// Why there is no tree, or no module in it.
  std::string problem;
  bool is_unrecorded = false;
  /// Null unless a snapshot is being taken.
  Coverage::Lines* lines_run = nullptr;
  std::unique_ptr<const EffectIndex> index = std::make_unique<EffectIndex>();

  const Effects& effects_of(const Node& definition) const { return index->of(definition, *tree); }
};

struct FoundModule {
  enum class Kind {
    source,
    extension,
    /// Bytecode alone, or something that a snapshot does not hold.
    opaque,
    namespace_package,
  };
  Kind kind = Kind::source;
  std::string file;
  /// __path__; empty unless it is a package.
  std::vector<std::string> folders;
};

inline std::string_view top_of(std::string_view module) { return module.substr(0, module.find('.')); }

/// Safe for several threads.
class Modules {
 public:
  static constexpr std::size_t kMaxSourceSize = std::size_t{16} << 20;

  /// `coverage` may be null.
  Modules(const fs::View& view, const Environment& environment, Coverage* coverage = nullptr)
      : view_(view), environment_(environment), coverage_(coverage) {}

  /// Takes what `earlier` makes of a file, wherever both have the very same one. Call it before any question.
  void borrow_from(const Modules& earlier) { earlier_ = &earlier; }

  const Environment& environment() const { return environment_; }
  Coverage* coverage() const { return coverage_; }

  std::optional<FoundModule> find(const std::vector<std::string>& folders, const std::string& name) const;

  /// What may be the names of modules in the folders, sorted.
  std::set<std::string> names_in(const std::vector<std::string>& folders) const;

  /// The file that was meant to be the module, if it is deleted or built for another Python; else empty.
  std::string lost_file(const std::vector<std::string>& folders, const std::string& name) const;

  const Source& source(const std::string& path) const;
  /// The .py file that an extension module was compiled from, or the top-level imports of its .pyx file.
  const Source* source_beside(const std::string& extension) const;
  const Source& source_of_line(const StartUpCode& line) const;

  const std::optional<EmbeddedImports>& imports_of_extension(const std::string& path,
                                                             const std::string& module) const;

  const NumpyUse& numpy_use_of(const std::string& extension) const;
  /// Whether an extension module, or a source file whose functions are not followed, may bind the name.
  bool may_bind(const std::string& path, std::string_view name) const;
  /// The source files in the folder whose text has the word.
  std::vector<std::string> files_that_mention(const std::string& folder, std::string_view word) const;

  /// For two different top-level modules, as cupy and cupyx.
  bool are_of_one_distribution(std::string_view first, std::string_view second) const;
  /// Whether an entry of sys.path is a zip file that cannot be read, or lies in one.
  bool is_unread_archive(const std::string& entry) const;
  bool is_in_standard_library(std::string_view path) const;

 private:
  struct Zipped {
    /// Null if the zip file cannot be read.
    const fs::MemoryFileSystem* files = nullptr;
    std::string path;
  };

  /// Nothing unless the path is a file or leads through one, which is then taken for a zip file.
  std::optional<Zipped> zipped_at(std::string_view path) const;
  /// Nothing if a snapshot does not hold it.
  const std::optional<std::vector<DirectoryEntry>>& listing(const std::string& folder) const;
  /// The earliest that has the very same file.
  const Modules& reader_of(const std::string& path) const;
  Source read_source(const std::string& path) const;
  std::optional<FoundModule> search(const std::vector<std::string>& folders, const std::string& name) const;
  std::optional<FoundModule> find_file(const std::string& folder, const std::string& stem) const;

  const fs::View& view_;
  const Environment& environment_;
  Coverage* coverage_;
  const Modules* earlier_ = nullptr;
  fs::Memo<std::string, const Modules*, StringHash> readers_;
  fs::Memo<std::string, std::optional<std::vector<DirectoryEntry>>, StringHash> listings_;
  fs::Memo<std::string, Source, StringHash> sources_;
  fs::Memo<std::string, std::optional<EmbeddedImports>, StringHash> embedded_;
  fs::Memo<std::string, std::unique_ptr<const fs::MemoryFileSystem>, StringHash> zips_;
  fs::Memo<std::string, NumpyUse, StringHash> numpy_uses_;
  /// By the path and the name, with a line end between them.
  fs::Memo<std::string, bool, StringHash> possible_names_;
  /// By the name of a top-level module.
  fs::Memo<std::string, StringMap<const installed::Distribution*>, StringHash> owners_;
  /// What RECORD files list, by the path without its suffixes.
  fs::Memo<std::string, StringMap<std::string>, StringHash> recorded_;
};

/// Whether some release of CPython for Linux has such a top-level module, as a file or built in.
bool is_standard_module(std::string_view name);

/// For a standard module that has no file: whether it is likely to be built into the interpreter.
bool is_built_in(std::string_view name);

}  // namespace elfcheck::python
