// What the evaluator asks of the process that it runs in, and what it tells of an import.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fs/view.hpp"
#include "support/gap.hpp"

namespace elfcheck::python {

/// A line of a package's source.
struct Site {
  std::string file;
  std::uint32_t line = 0;
};

/// The host's number for something that went wrong.
using FailureId = std::size_t;
/// Its number for an open library.
using Handle = std::uint32_t;

struct Load {
  enum class Way { extension, ctypes, cffi };
  Way way = Way::extension;
  /// Empty for the program itself.
  std::string name;
  /// As dlopen takes them.
  std::int64_t flags = 0;
  /// A `try` or `with` around it may catch its failure.
  bool is_guarded = false;
};

struct Answer {
  std::optional<FailureId> failure;
  /// False if something that could not be followed may prevent the failure.
  bool is_certain = true;
  Handle handle = 0;
  /// What dlerror() says; or for a search, what it found.
  std::string text;

  bool operator==(const Answer&) const = default;
};

/// What one package needs of another at import, and does not get. It is to Python what an undefined symbol is
/// to the loader.
struct LinkError {
  enum class Kind {
    module,
    name,
    /// A function is called with a keyword that it does not take.
    parameter,
    /// The user's own check of the provider's release raises.
    version,
    /// An extension module was built for another NumPy.
    numpy,
  };

  Kind kind = Kind::module;
  /// The module that is missing, that lacks `name`, or whose release is refused.
  std::string module;
  std::string name;
  /// For a parameter, whose name is `name`: its function, as Python's message has it.
  std::string function;
  /// A file of the provider; empty if there is none.
  std::string provider;
  /// The file that asks. Its line is zero for an extension module.
  Site user;
  /// The modules that were being imported, the outermost first.
  std::vector<std::string> imports;
  /// A name of the provider that is spelt much like the missing one; empty if there is none.
  std::string like_name;
  /// Another module of the provider that has the name; empty if none is known.
  std::string new_home;
  /// It lies under a condition that is not known.
  bool is_in_branch = false;
  /// Set if those conditions are unknown only for want of following a call. Any other is taken for one of the
  /// platform or of an extra.
  std::optional<gaps::Gap> gap;
};

/// A question about the target's files. Each but `entries` has one string for an answer.
enum class Look {
  /// "folder", "file", or empty if there is none.
  kind,
  /// Empty if it is no link.
  link_target,
  real_path,
  entries,
  working_directory,
};

std::vector<std::string> look_in(const fs::View& view, Look what, const std::string& path);

/// Beside its Modules, this is all that the evaluator depends on.
class Host {
 public:
  virtual ~Host() = default;

  virtual std::vector<std::string> look(Look what, const std::string& path) = 0;
  /// Absent if it is unset, and kWithheldValue if it is set to something that is not known.
  virtual std::optional<std::string> variable(const std::string& name) = 0;
  /// Empty if it is unset, or may be anything.
  virtual void set_variable(const std::string& name, const std::string& value) = 0;
  /// The text of /proc/self/maps, as far as it names files.
  virtual std::string mapped_files() = 0;

  virtual Answer open(const Load& load, const Site& site) = 0;
  virtual Answer find_symbol(Handle library, const std::string& name, const Site& site) = 0;
  virtual Answer find_library(const std::string& name, const std::string& library_path, const Site& site) = 0;
  /// The paths of the libraries that it names in DT_NEEDED.
  virtual std::vector<std::string> files_needed_by(Handle library) = 0;
  /// `file` was meant to be the module; it is empty for one that is simply not installed.
  virtual FailureId miss_module(const std::string& name, const std::string& file, const Site& site) = 0;
  virtual FailureId note_link_error(LinkError error) = 0;
  /// These come before and after a top-level package's own code.
  virtual Answer begin_package(const std::string& name, const Site& site) = 0;
  virtual Answer end_package(const std::string& name, const Site& site) = 0;

  /// Whether it wants to be told the file of each module that is being imported.
  virtual bool lists_modules() { return false; }
  virtual void note_module(const std::string& /*file*/, bool /*is_certain*/) {}

  virtual void give_up(gaps::Gap gap) = 0;
};

/// An exception that ends an import, and that loads or link errors are the cause of.
struct Uncaught {
  std::vector<FailureId> causes;
  /// The last line of the traceback, with … for what is not known.
  std::string text;
};

struct ImportResult {
  /// No path gets to the end.
  bool fails = false;
  std::vector<Uncaught> exceptions;
};

}  // namespace elfcheck::python
