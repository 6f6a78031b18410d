#include "explain/matching.hpp"

#include <algorithm>

#include "fs/path.hpp"

namespace elfcheck::commands {
namespace {

using logs::LoggedError;

/// A framework words any failure to load a library as its absence, so this takes every kind of failure.
bool fails_to_load(const rules::Fault& fault, const std::string& name) {
  const rules::LoadProblem& load = *fault.load();
  const auto is_it = [&](const std::string& library) {
    return fs::name_of(library) == name || fs::name_of(library).starts_with(name + ".");
  };
  return is_it(fault.library) || std::ranges::any_of(load.other_libraries, is_it) ||
         (load.comes_first && (contains(load.event->program_message, name + ":") ||
                               contains(load.event->program_message, name + " ") ||
                               contains(load.event->program_message, name + ".") ||
                               std::ranges::any_of(load.event->missing_gpu_libraries, is_it)));
}

/// The first word, as vllm of vllm/_C.so, and numpy of numpy.libs/libopenblas.so.
std::string_view package_of(std::string_view path) {
  const std::string_view inside = within_site(path);
  return inside.substr(0, inside.find_first_of("/."));
}

bool is_same_failure(const LoggedError& error, const rules::Fault& fault) {
  if (const auto* unlinked = std::get_if<rules::Unlinked>(&fault.details)) {
    return fault.code == error.code && (error.library.empty() || error.library == fault.library) &&
           (error.symbol.empty() || error.symbol == unlinked->error->name);
  }
  if (const auto* unmet = std::get_if<rules::FirstUseUnmet>(&fault.details)) {
    return (error.code == Code::first_use && error.library == fault.library) ||
           is_blamed_in_place(*unmet->use, error);
  }
  if (error.code == Code::module_not_found && !error.library.empty()) {
    return fault.library == error.library &&
           (fault.code == Code::module_not_found || fault.code == Code::other_python);
  }
  if (error.code == Code::bad_module) {
    return !fault.symbols.empty() && fault.symbols[0].name == error.symbol;
  }
  if (!error.symbol.empty()) {
    return std::ranges::any_of(fault.symbols, [&](const MissingSymbol& symbol) {
      return (is_damaged_copy(error.symbol, symbol.name) ||
              is_damaged_copy(error.symbol_if_wrapped, symbol.name)) &&
             (symbol.version.starts_with(error.version) || is_damaged_copy(error.version, symbol.version));
    });
  }
  if (error.code == Code::version_not_found) {
    return fault.is_load_failure() && fault.symbols.empty() &&
           (fault.version == error.version || has(fault.load()->other_versions, error.version));
  }
  const std::string name(fs::name_of(error.library));
  if (error.code == Code::library_not_found && !name.empty()) {
    return fault.is_load_failure() && fails_to_load(fault, name);
  }
  return fault.code == error.code &&
         (name.empty() ||
          (error.code == Code::release_mismatch && library_stem(fault.library) == library_stem(name)) ||
          (fault.load() != nullptr && contains(fault.load()->problem.message, name)));
}

/// Whether the package's files or source had a part in the failing request.
bool involves(const causes::Cause& cause, std::string_view package) {
  const auto is_its = [&](const std::string& path) { return package_of(path) == package; };
  const rules::LoadProblem* load = cause.fault.load();
  if (const auto* unlinked = std::get_if<rules::Unlinked>(&cause.fault.details)) {
    // A hook or a check may raise in the provider's code, and an extension module has no frame of its own.
    return is_its(cause.fault.object) || is_its(cause.fault.provider) ||
           std::ranges::any_of(unlinked->error->imports,
                               [&](const std::string& module) { return python::top_of(module) == package; });
  }
  return is_its(cause.fault.object) || std::ranges::any_of(cause.chain, is_its) ||
         (load != nullptr && load->event != nullptr && is_its(load->event->site.file));
}

bool is_other_program(const LoggedError& error, const causes::Cause& cause) {
  return !error.program.empty() && !cause.runs.empty() &&
         std::ranges::all_of(cause.runs, [&](const simulate::Run* run) {
           const std::string_view name = fs::name_of(error.program);
           return run->plan.kind == simulate::Plan::Kind::program && fs::name_of(run->plan.path) != name &&
                  fs::name_of(run->plan.request) != name &&
                  fs::name_of(run->view().real_path(run->plan.path)) != name;
         });
}

/// A host may give the name that it was told, or the one that this leads to.
bool has_opened(const causes::Cause& cause, std::string_view path) {
  return std::ranges::any_of(cause.runs, [&](const simulate::Run* run) {
    return run != nullptr && run->process &&
           std::ranges::any_of(run->process->objects(), [&](const loader::LoadedObject& object) {
             return library_stem(fs::name_of(object.path)) == library_stem(fs::name_of(path));
           });
  });
}

}  // namespace

bool is_damaged_copy(std::string_view logged, std::string_view real) {
  constexpr std::size_t kLeastPrefix = 24;
  constexpr std::size_t kLeastLength = 12;
  if (logged.size() > real.size() || logged.size() < kLeastLength) {
    return logged == real;
  }
  std::size_t matched = 0;
  for (std::size_t i = 0; i < real.size() && matched < logged.size(); ++i) {
    matched += real[i] == logged[matched] ? 1 : 0;
  }
  return (logged.size() >= kLeastPrefix && real.starts_with(logged)) ||
         (matched == logged.size() && real.size() - logged.size() <= 2 + real.size() / 8);
}

std::string_view within_site(std::string_view path) {
  constexpr std::string_view kMark = "-packages/";
  const std::size_t at = path.rfind(kMark);
  return at == std::string_view::npos ? std::string_view() : path.substr(at + kMark.size());
}

bool is_same_file(std::string_view logged, std::string_view real) {
  const std::string plain = fs::normalise("/" + std::string(logged));
  return fs::name_of(logged) == fs::name_of(real) &&
         (within_site(plain).empty() || within_site(real).empty() || within_site(plain) == within_site(real));
}

bool is_blamed_in_place(const recipes::FirstUse& use, const LoggedError& error) {
  return any_glob_matches(use.blamed_files, fs::name_of(error.object));
}

int agreement(const LoggedError& error, const causes::Cause& cause) {
  const rules::Fault& fault = cause.fault;
  // These have no one file or frame that a log would name.
  if (fault.code == Code::first_use || fault.code == Code::gpu_dropped || fault.code == Code::compat_driver ||
      fault.code == Code::foreign_plug_in) {
    return fault.severity() != Severity::note && is_same_failure(error, fault) ? 1 : 0;
  }
  if (!error.package.empty()) {
    return (fault.is_load_failure() || fault.code == Code::broken_pin) &&
                   package_of(fault.object) == error.package
               ? 1
               : 0;
  }
  const auto is_logged = [&](const std::string& path) { return is_same_file(error.object, path); };
  // ctypes blames the library for a name that the source asks of it.
  const bool names_its_file = error.object.empty() || is_logged(fault.object) ||
                              std::ranges::any_of(cause.other_paths, is_logged) ||
                              (fault.load() != nullptr && fault.load()->is_sources_own &&
                               fault.load()->problem.message.starts_with(error.object + ":"));
  if (!is_same_failure(error, fault) || !names_its_file || is_other_program(error, cause) ||
      (!error.opened.empty() && !has_opened(cause, error.opened))) {
    return 0;
  }
  // The innermost frames may be the standard library's, as with importlib and ctypes.
  const auto frame = std::find_if(error.frames.rbegin(), error.frames.rend(),
                                  [](const std::string& each) { return !within_site(each).empty(); });
  const std::string_view package = frame == error.frames.rend() ? "" : package_of(*frame);
  const bool is_in_traceback = !package.empty() && involves(cause, package);
  const rules::LoadProblem* load = fault.load();
  const bool is_same_frame = is_in_traceback && load != nullptr && load->event != nullptr &&
                             is_same_file(*frame, load->event->site.file);
  if (error.object.empty() && !package.empty() && !is_in_traceback) {
    return 0;
  }
  const bool is_exact = fault.symbols.empty() ? fs::name_of(fault.library) == fs::name_of(error.library)
                                              : fault.symbols[0].name == error.symbol;
  const bool is_same_path = fs::normalise("/" + error.object) == fault.object;
  return 1 + (is_same_frame ? 1 : 0) + (is_exact ? 2 : 0) + (is_same_path ? 4 : 0);
}

std::string on_target(const Facts& facts, const std::string& logged) {
  const std::string inside(within_site(logged));
  for (const Python& python : facts.contents->pythons) {
    for (const std::string& folder : python.environment.site_folders) {
      if (const std::string path = fs::join_path(folder, inside);
          !inside.empty() && facts.view().is_file(path)) {
        return facts.view().tidy(path);
      }
    }
  }
  // Some hosts name a plug-in without its folder.
  if (is_library_name(logged) && !contains(logged, "/")) {
    const std::vector<std::string> copies = facts.catalog->copies_of(facts.view(), logged);
    return copies.empty() ? "" : copies[0];
  }
  const bool may_be_here = inside.empty() ? logged.starts_with('/') : facts.contents->pythons.empty();
  return may_be_here && facts.view().is_file(logged) ? facts.view().tidy(logged) : "";
}

}  // namespace elfcheck::commands
