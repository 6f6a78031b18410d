// What a fault knows beyond its files and names. Each is named after the code that has it.
#pragma once

#include <variant>

#include "container/entry_point.hpp"
#include "cuda/container_runtime.hpp"
#include "cuda/gpus.hpp"
#include "elf/dlopen_notes.hpp"
#include "facts/packages.hpp"
#include "simulate/step.hpp"

namespace elfcheck::rules {

/// Anything that the loader itself reports.
struct LoadProblem {
  /// The first of those that have this cause.
  loader::Problem problem;
  /// Null for a lazy call.
  const simulate::Event* event = nullptr;
  /// The real loader stops at it.
  bool comes_first = false;
  std::vector<std::string> other_versions;
  /// What the same import would miss next.
  std::vector<std::string> other_libraries;
  /// It is Python source that asks for the library or the symbol.
  bool is_sources_own = false;
};

/// Also the details of an import that runs into a module for another Python.
struct ModuleNotFound {
  const simulate::Event* event;
};

/// For module-not-found, name-not-found, version-refused and numpy-mismatch.
struct Unlinked {
  const simulate::Event* event;
  const python::LinkError* error;
};

struct DriverTooOld {
  cuda::KnownRelease driver;
  Release needed;
  /// The runtime is linked into the fault's object.
  bool is_static = false;
};

struct ReleaseMismatch {
  const recipes::Framework* framework;
  const recipes::BuildSource* source;
  Release loaded;
};

/// The releases of the fault's object and of its provider.
struct TwoReleases {
  Release object;
  Release provider;
};

struct WrongCudaMajor {
  unsigned long major;
};

struct UnreadableLibrary {
  std::uint32_t mode;
};

struct BrokenLinks {
  std::vector<facts::BrokenLink> links;
  /// What stands in the place of the first.
  std::optional<facts::Lookalike> occupant;
};

struct IncompatibleCopies {
  /// Set if the loader stops at a version, before it gets to the symbols.
  std::string lacking_version;
};

struct OtherPython {
  std::string package;
  Release python;
};

struct FilesMissing {
  std::vector<facts::Gutted> packages;
};

struct EmptyDriverFiles {
  std::vector<std::string> paths;
};

/// The files of one package that have the same trouble on some GPUs. The fault's object is the first.
struct GpuTrouble {
  std::vector<std::string> paths;
  std::vector<cuda::Gpu> gpus;
  /// Set if the first is a framework's main GPU library.
  const recipes::Framework* framework = nullptr;
  /// For a driver that is too old: that driver, the one needed, and for PTX the CUDA that wrote it.
  DriverTooOld driver;
  Release cuda;
};

struct CpuFallback {
  const recipes::Framework* framework;
  /// The distribution whose files have replaced its own, if one has.
  const installed::Distribution* overwritten_by = nullptr;
  /// It is built for the GPUs of another maker.
  bool is_for_other_maker = false;
};

/// The references of the fault's object bind to its provider.
struct CapturedSymbols {
  enum class Way { global_scope, local_scope, unique_objects };
  Way way = Way::global_scope;
  /// The object itself, or the dependency that has them.
  loader::ObjectId intended = loader::kNoObject;
  std::vector<std::string> symbols;
};

struct UnmetRequirements {
  std::vector<facts::Unmet> all;
};

/// The two values of NODE_MODULE_VERSION.
struct OtherNode {
  std::string addon;
  std::string node;
};

struct GconvMissing {
  /// A family of character sets that the object names; empty if it names none.
  std::string charset;
};

struct ForeignPlugIn {
  const recipes::Host* host;
  std::string folder;
};

/// A driver or a component that is too new for some GPUs.
struct GpuDropped {
  std::vector<cuda::Gpu> gpus;
  /// As "driver 590.44.01" or "cuDNN 9.13.0", and the last that serves.
  std::string label;
  std::string remedy;
};

struct UnmetTool {
  const recipes::Tool* tool;
  /// These are the recipe's, with their fields filled in.
  std::string what;
  std::string message;
  std::string debian;
  /// What is there in its place; empty if nothing is.
  std::string found;
  /// Where it was sought.
  std::vector<std::string> places;
};

struct FirstUseUnmet {
  const recipes::FirstUse* use;
  std::vector<UnmetTool> tools;
  /// The distribution that is known to get this far; null if none is.
  const installed::Distribution* user = nullptr;
};

/// For not-analysed.
struct CutShort {
  gaps::Gap gap;
  /// The user named the scenario, or it is an image's command.
  bool is_asked_for = false;
};

struct UnknownUser {
  std::string name;
};

using Details =
    std::variant<std::monostate, LoadProblem, ModuleNotFound, DriverTooOld, ReleaseMismatch, TwoReleases,
                 WrongCudaMajor, UnreadableLibrary, BrokenLinks, IncompatibleCopies, OtherPython,
                 facts::PathConflict, FilesMissing, EmptyDriverFiles, facts::Unusable, facts::DeadScripts,
                 installed::Defect, elf::DlopenNote, loader::ConfiguredDirectory, container::StartFailure,
                 shell::Stop, UnknownUser, cuda::UnmetRequirement, cuda::CompatDriver, GpuTrouble,
                 CpuFallback, CutShort, Unlinked, CapturedSymbols, facts::Unmet, UnmetRequirements, OtherNode,
                 GconvMissing, ForeignPlugIn, GpuDropped, FirstUseUnmet>;

}  // namespace elfcheck::rules
