// elfcheck predicts what the dynamic loader will do with a target, without running or changing any of it.
//
//   const auto report = elfcheck::check({.targets = {"/opt/venv"}});
//   std::cout << (report ? elfcheck::render(*report) : report.error().message);
//
// Every function may be called from several threads at once. None prints, exits, reads the process's
// environment or keeps state between calls.
#pragma once

#include <optional>
#include <string>

#include "elfcheck/export.h"
#include "elfcheck/finding_codes.hpp"
#include "elfcheck/options.hpp"
#include "elfcheck/process.hpp"
#include "elfcheck/report.hpp"
#include "elfcheck/result.hpp"
#include "elfcheck/session.hpp"

namespace elfcheck {

/// Will it load, why not, and what change makes it load. Fills `scenarios` and `findings`.
ELFCHECK_API Result<Report> check(const Options& options);

/// For a library, or a symbol whether mangled or not: who asks, what was tried, what won. Fills `lookups`.
ELFCHECK_API Result<Report> why(const std::string& name, const Options& options);

/// Diagnoses the errors in the text of a log, and looks for them in the target if the options name one.
ELFCHECK_API Result<Report> explain(const std::string& log, const Options& options = {});

/// The NVIDIA driver, the toolkits and each copy of a CUDA library. Fills `inventory`.
ELFCHECK_API Result<Report> inventory(const Options& options);

/// What ldd would print for each target. Fills `listings`.
ELFCHECK_API Result<Report> ldd(const Options& options, const LddMode& mode = {});

/// The files that must go along with the targets, and what the other machine needs. Fills `files`, `least`
/// and `stray_paths`.
ELFCHECK_API Result<Report> needs(const Options& options, const NeedsMode& mode = {});

/// One ELF file in full. Fills `tables`. Needs a build with LIEF.
ELFCHECK_API Result<Report> inspect(const Options& options);

/// The targets are OLD, NEW, and packages to install over NEW; or OLD and packages to install over it. Fills
/// `changes`, and `findings` with their `status`.
ELFCHECK_API Result<Report> diff(const Options& options);

/// Writes what a check reads of the target to one file, which can be the target of a later call.
ELFCHECK_API Result<Report> snapshot(const Options& options, const std::string& output_path);

/// Writes a rendered report whole or not at all, and refuses a file that is part of what `options` name.
ELFCHECK_API std::optional<Error> save(const std::string& text, const std::string& output_path,
                                       const Options& options);

/// Such as "0.1.0".
ELFCHECK_API std::string version();

}  // namespace elfcheck
