// What to do where no change could be tried and no command is known.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fixes/harm.hpp"
#include "fs/path.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

std::string advice_on_symbols(const Facts& facts, const Fault& fault) {
  const std::string_view object = fs::name_of(fault.object);
  if (fault.version.starts_with("GLIBC_")) {
    return fmt::format("Use a system with glibc {} or later, or a build of {} for an older one.",
                       fault.version.substr(fault.version.find('_') + 1), object);
  }
  if (fault.provider.empty()) {
    const installed::Owner* owner = facts.owners->of(fault.object);
    return fmt::format("Rebuild or reinstall {} against the libraries that are installed now.",
                       owner != nullptr ? owner->name : std::string(object));
  }
  // Some libraries have the release in their symbols' names.
  const std::vector<std::string_view> pieces =
      split(fault.symbols.empty() ? std::string_view() : fault.symbols[0].name, "_");
  const recipes::ComponentRule* rule = facts.recipes->component_of(fs::name_of(fault.provider));
  if (rule != nullptr && pieces.size() > 2 && Release(pieces.back()) && Release(pieces.end()[-2])) {
    return fmt::format("Install {} {}.{} or later.", rule->name, pieces.end()[-2], pieces.back());
  }
  return fmt::format("Install the {} that {} was built with, or keep only one copy on the search path.",
                     fs::name_of(fault.provider), object);
}

/// Empty unless a clue says more than the code does.
std::string advice_on_clue(const Fault& fault, const causes::Clue& clue) {
  using Kind = causes::Clue::Kind;
  const std::string_view object = fs::name_of(fault.object);
  switch (clue.kind) {
    case Kind::other_libc:
      return fmt::format("Use a build of {} for {}, or a system with {}.", object,
                         clue.detail == "musl" ? "glibc" : "musl", clue.detail);
    case Kind::not_loaded_first:
    case Kind::out_of_scope:
      return fault.provider.empty()
                 ? fmt::format("Have {} opened first, with RTLD_GLOBAL, or link {} against it.",
                               fs::name_of(clue.path), object)
                 : "";
    case Kind::secure_mode:
      return fmt::format(
          "Link {} with an absolute RUNPATH, or list the library's folder in /etc/ld.so.conf and run "
          "ldconfig.",
          object);
    case Kind::other_major:
      return release_in_file_name(fs::name_of(clue.path)) > release_in_file_name(fs::name_of(fault.library))
                 ? fmt::format(
                       "The system has moved on to {}. Rebuild {} against it, or reinstall a build for this "
                       "system.",
                       fs::name_of(clue.path), object)
                 : fmt::format("Upgrade to a release that has {}, or rebuild {} against {}.", fault.library,
                               object, fs::name_of(clue.path));
    default:
      return {};
  }
}

std::string advice_on_library(const causes::Cause& cause) {
  const auto copy = std::ranges::find(cause.files, causes::Involved::Part::has, &causes::Involved::part);
  return copy != cause.files.end()
             ? fmt::format("Give {} a RUNPATH that leads to {}.", fs::name_of(cause.fault.object),
                           fs::parent_of(copy->path))
             : fmt::format("Install the package that provides {}.", cause.fault.library);
}

}  // namespace

std::optional<Fix> patch_for(const Facts& facts, const causes::Cause& cause) {
  using What = fixes::PatchFile::What;
  const Fault& fault = cause.fault;
  const bool is_stack = fault.code == Code::executable_stack;
  const std::string& path = is_stack && !fault.provider.empty() ? fault.provider : fault.object;
  const auto copy = std::ranges::find(cause.clues, causes::Clue::Kind::off_path, &causes::Clue::kind);
  const elf::Object* file = is_stack || copy != cause.clues.end() ? facts.file(path) : nullptr;
  if (file == nullptr || facts.is_image() || facts.owners->of(path) != nullptr) {
    return std::nullopt;
  }
  fixes::PatchFile change{What::clear_executable_stack, path};
  if (!is_stack) {
    // Only a library that was shipped along is meant to be found from the file.
    const std::string own(fs::parent_of(facts.view().real_path(path)));
    const auto places = std::to_array<std::string>({"", "/lib", "/../lib", "/../lib64"});
    const auto* const place =
        std::ranges::find(places, facts.view().real_path(fs::parent_of(copy->path)),
                          [&](const std::string& each) { return fs::normalise(own + each); });
    if (place == places.end() || file->dynamic.rpath || file->dynamic.runpath) {
      return std::nullopt;
    }
    change = {What::set_runpath, path, "$ORIGIN" + *place};
  }
  // A RUNPATH opens the folder to the file just as the variable would.
  if (fixes::harm_of(facts, change, nullptr) ||
      (!is_stack &&
       fixes::harm_of(facts, fixes::path_with(facts, {std::string(fs::parent_of(copy->path))}), fault.run))) {
    return std::nullopt;
  }
  return Fix{
      is_stack
          ? "Clear the flag, with patchelf 0.18 or later. That is safe unless the code has nested functions."
          : fmt::format("Give {} a RUNPATH, so that it needs no variable.", fs::name_of(path)),
      command_for(facts, change)};
}

std::string advice_for(const Facts& facts, const causes::Cause& cause) {
  const Fault& fault = cause.fault;
  if (fault.load() != nullptr && fault.load()->problem.kind == loader::Problem::Kind::interpreter_is_stub) {
    return fmt::format(
        "Use a build of {} for this system, or give it the system's real loader with patchelf "
        "--set-interpreter. On "
        "NixOS, programs.nix-ld lets such programs start as they are.",
        fs::name_of(fault.object));
  }
  for (const causes::Clue& clue : cause.clues) {
    if (std::string advice = advice_on_clue(fault, clue); !advice.empty()) {
      return advice;
    }
  }
  const std::string_view object = fs::name_of(fault.object);
  switch (fault.code) {
    case Code::undefined_symbol:
    case Code::version_not_found:
    case Code::incompatible_copies:
    case Code::no_version_information:
    case Code::loader_assertion:
      return advice_on_symbols(facts, fault);
    case Code::library_not_found:
    case Code::interpreter_not_found:
    case Code::declared_library_missing:
      return advice_on_library(cause);
    case Code::bad_library:
    case Code::damaged_file:
      return fmt::format("Reinstall {}, or copy it again with its symlinks (cp -a).",
                         fault.provider.empty() ? fault.object : fault.provider);
    case Code::module_not_found:
      return fmt::format("Install the package that has the module {}.", fault.library);
    case Code::other_python:
      return "Install the package again, with this environment's own Python.";
    case Code::release_mismatch:
      return fmt::format("Install a {} of release {} or a later one of that major version.", fault.library,
                         fault.version);
    case Code::mixed_releases:
      return "Keep the parts of one release only on the search path.";
    case Code::wrong_cuda_major:
      return fmt::format("Use the {} for CUDA {}.", facts.recipes->component_of(fault.library)->name,
                         fault.run->frameworks[0]->cuda().first(1).text());
    case Code::executable_stack:
      return "Clear the flag with patchelf --clear-execstack, or install a newer build.";
    case Code::static_tls:
      return "Load it before other libraries, or raise glibc.rtld.optional_static_tls in GLIBC_TUNABLES.";
    case Code::isa_level:
      return fmt::format("Use a build of {} for an older CPU, or a newer machine.", object);
    case Code::preload_ignored:
      return fmt::format("Put {} back, or stop preloading it.", fault.library);
    case Code::loader_warning:
      return object.starts_with("libc.so") ? "Run the program with a loader and a libc of one glibc release."
                                           : fmt::format("Link {} again on this system.", object);
    case Code::stub_driver:
      return "Take the stubs folder off the search path.";
    case Code::duplicate_soname:
      return fmt::format("Open {} by its soname, or keep only one of the two files.", fault.library);
    case Code::captured_symbols:
      return fmt::format(
          "Keep the two out of one process, or link {} with -Bsymbolic-functions or {} with hidden symbols.",
          object, fs::name_of(fault.provider));
    case Code::duplicate_runtime:
      return "Install builds of both packages that share one runtime.";
    default:
      return {};
  }
}

}  // namespace elfcheck::report
