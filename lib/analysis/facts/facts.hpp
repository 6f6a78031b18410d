// All that is known about a target before anything is simulated.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "cuda/gpus.hpp"
#include "cuda/release_reader.hpp"
#include "facts/catalog.hpp"
#include "facts/contents.hpp"
#include "facts/overlap.hpp"
#include "loader/ldconfig.hpp"
#include "machine_code/dlopen_calls.hpp"

namespace elfcheck {

/// Constant once gathered, and cheap to copy. A what-if view is a copy with a change laid over it, and must
/// not outlive the original. The subject, options and control must outlive both.
struct Facts {
  const Subject& subject;
  const Options& options;
  const Control& control;
  std::shared_ptr<const recipes::Recipes> recipes;

  // What a change can alter.
  std::shared_ptr<const loader::System> system;
  std::string library_path;
  std::string preload;
  std::vector<std::string> imports;

  std::vector<loader::ConfiguredDirectory> configured;
  std::shared_ptr<const facts::Contents> contents;
  std::vector<std::string> toolkits;
  std::shared_ptr<const facts::Catalog> catalog;
  std::shared_ptr<const installed::Owners> owners;
  std::shared_ptr<const cuda::ReleaseReader> releases;
  /// Globs for the driver's libraries, which count as there if they are not found.
  std::vector<std::string> assumed_libraries;
  /// Sonames that count as there and as defining anything, to learn what would be missed next.
  std::vector<std::string> awaited_libraries;
  /// Names that a log shows to have been asked for in vain, so that a call in code for one is known to be
  /// made.
  std::vector<std::string> logged_libraries;
  std::vector<std::string> assumptions;

  /// Those that --gpu names.
  std::vector<cuda::Gpu> gpus;

  /// What has been learnt from the bulk of each file.
  struct Learnt {
    fs::Memo<const elf::Object*, std::optional<std::vector<machine_code::DlopenCall>>> calls;
    fs::Memo<const elf::Object*, std::string> private_symbols;
    fs::Memo<const elf::Object*, std::optional<std::vector<elf::Kernels>>> kernels;
    fs::Memo<const elf::Object*, std::optional<std::string>> static_runtimes;
    fs::Memo<const elf::Object*, facts::HashedReferences> references;
    fs::Memo<facts::FilePair, std::vector<std::uint32_t>, facts::FilePairHash> overlaps;
    /// For a folder, the paths of its entries that are not named as libraries are.
    fs::Memo<std::string, std::vector<std::string>> possible_programs;
    /// For a folder, the paths of its executable scripts.
    fs::Memo<std::string, std::vector<std::string>> scripts;
  };
  std::shared_ptr<const Learnt> learnt = std::make_shared<Learnt>();

  /// Whether the file defines the symbol and does not export it. False where that cannot be told.
  bool hides(const std::string& path, const std::string& symbol) const;
  /// Those in the code of the readable file at `path`; nothing if that code cannot be searched.
  const std::optional<std::vector<machine_code::DlopenCall>>& dlopen_calls(const std::string& path) const;
  /// The GPU code of the readable file at `path`; nothing if that cannot be told.
  const std::optional<std::vector<elf::Kernels>>& kernels(const std::string& path) const;
  /// The release of the CUDA runtime that is linked into the readable file. Empty if it has none, and nothing
  /// if that cannot be told.
  const std::optional<std::string>& static_runtime(const std::string& path) const;
  /// Nothing if there is none, or an old snapshot lacks it.
  std::optional<std::string> summary(const std::string& path, const fs::Summariser& summariser) const;
  bool must_use_gpu() const { return !options.gpus.empty(); }

  const fs::View& view() const { return system->view(); }
  const elf::Store& store() const { return system->store(); }
  /// Null unless the path leads to a readable ELF file.
  const elf::Object* file(const std::string& path) const {
    return path.empty() ? nullptr : store().find(view(), path);
  }
  bool is_image() const { return subject.place == Subject::Place::image; }
  loader::Settings settings() const;
};

namespace facts {

/// Throws Failure for a target or an option that cannot be used. What `earlier` has read of the same target,
/// or of one that it was changed from, is not read again; it must then outlive the result.
Facts gather(const Subject& subject, const Options& options, const Control& control,
             const Facts* earlier = nullptr);

/// The same, with these folders in the catalog too.
Facts with_folders(Facts facts, const std::vector<std::string>& folders);

/// Whether a real driver is installed, as opposed to a stub or one that a runtime will mount.
bool has_own_driver(const Facts& facts);

/// What the subject's processes inherit, with nothing assumed.
loader::Settings settings_of(const Subject& subject, const Options& options);

/// The non-empty entries of a search path.
std::vector<std::string> entries_of(std::string_view library_path);

/// The folders that ld.so.conf lists, and those that loaders have built in.
std::vector<std::string> system_library_folders(const Facts& facts);

}  // namespace facts
}  // namespace elfcheck
