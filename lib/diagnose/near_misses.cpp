// What came close to answering: stated as evidence, and only if it exists on the target.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/causes.hpp"
#include "diagnose/symbols.hpp"
#include "elf/demangle.hpp"
#include "elf/lief_inspect.hpp"
#include "fs/path.hpp"
#include "stack/lookalike.hpp"

namespace elfcheck::diagnose {
namespace {

constexpr std::size_t kMaxShown = 3;

/// The provider, or without one the object's own dependencies.
std::vector<std::string> suspects_of(const Fault& fault) {
  if (!fault.finding.provider.empty() || fault.run == nullptr) {
    return {fault.finding.provider};
  }
  std::vector<std::string> paths;
  for (const loader::Search& search : fault.run->process->searches()) {
    if (search.requester == fault.object && search.result != loader::kNoObject) {
      add_once(paths, fault.run->path_of(search.result));
    }
  }
  return paths;
}

bool uses_new_string_abi(std::string_view symbol) { return contains(symbol, "cxx11"); }

std::string describe_twin(const MissingSymbol& wanted, const std::string& twin, std::string_view file) {
  const std::string readable = elf::demangle(twin);
  if (readable.empty() != wanted.demangled.empty()) {
    return fmt::format("{} defines {} with {} linkage, so one side lacks an extern \"C\".", file,
                       readable.empty() ? twin : readable, readable.empty() ? "C" : "C++");
  }
  const std::string& other = uses_new_string_abi(twin) ? wanted.demangled : readable;
  if (uses_new_string_abi(twin) != uses_new_string_abi(wanted.name) &&
      (contains(other, "string") || contains(other, "list<") || contains(twin + wanted.name, "B5cxx11"))) {
    return fmt::format(
        "{} defines it for the other C++ string ABI, as {}. It was built with _GLIBCXX_USE_CXX11_ABI={:d}, "
        "and the "
        "file that needs it with {:d}.",
        file, twin, uses_new_string_abi(twin), uses_new_string_abi(wanted.name));
  }
  constexpr std::size_t kMaxMangled = 80;
  return fmt::format("{} defines it with another signature: {}{}.", file, readable,
                     twin.size() > kMaxMangled ? "" : " (" + twin + ")");
}

void note_other_majors(const Analysis& analysis, Finding& finding) {
  const std::string_view name = fs::name_of(finding.library);
  const std::size_t so = name.find(".so");
  if (so == std::string_view::npos) {
    return;
  }
  StringSet shown;
  for (const std::string& path : analysis.catalog.starting_with(name.substr(0, so + 3))) {
    const elf::Object* other = analysis.store().find(analysis.view(), path);
    if (other == nullptr || other->dynamic.soname != fs::name_of(path) || fs::name_of(path) == name ||
        !shown.insert(std::string(fs::name_of(path))).second || shown.size() > kMaxShown) {
      continue;
    }
    const stack::ComponentRule* rule = analysis.recipes.component_of(name);
    finding.evidence.push_back(fmt::format("{} is there, but is {} and cannot stand in for it.", path,
                                           rule != nullptr && rule->named_after_cuda
                                               ? "for another CUDA major version"
                                               : "of another major version"));
  }
}

/// Says whether there was one.
bool note_lost_link(const Analysis& analysis, Finding& finding) {
  for (const std::string& path :
       analysis.catalog.starting_with(std::string(fs::name_of(finding.library)) + ".")) {
    const elf::Object* object = analysis.store().find(analysis.view(), path);
    const std::string link = fs::join_path(fs::parent_of(path), fs::name_of(finding.library));
    if (object != nullptr && object->dynamic.soname == finding.library &&
        analysis.store().find(analysis.view(), link) == nullptr) {
      finding.evidence.push_back(fmt::format("The library is there as {}, but the symlink {} to it was {}.",
                                             path, finding.library,
                                             analysis.view().exists(link) ? "flattened" : "lost"));
      finding.files.push_back(describe_file(analysis, "has it", path));
      return true;
    }
  }
  return false;
}

void note_attempts(const Analysis& analysis, const loader::Search& search, Finding& finding) {
  const elf::Object* asker = analysis.store().find(analysis.view(), finding.object);
  for (const loader::Attempt& attempt : search.attempts) {
    if (attempt.path.empty()) {
      continue;
    }
    const std::string path = analysis.view().tidy(attempt.path);
    const elf::Object* object = analysis.store().find(analysis.view(), path);
    if (const std::string what = stack::describe_lookalike(analysis.view(), path); !what.empty()) {
      add_once(finding.evidence, fmt::format("{} is {}.", path, what));
    } else if (object != nullptr && (asker == nullptr || !asker->header.same_machine(object->header)) &&
               attempt.outcome == loader::Attempt::Outcome::skipped) {
      add_once(finding.evidence,
               fmt::format("{} is for another machine: {}.", path, elf::machine_name(object->header)));
    } else if (attempt.outcome == loader::Attempt::Outcome::skipped) {
      add_once(finding.evidence, fmt::format("{} is passed over: {}.", path, attempt.reason));
    }
    // A layer may have removed the link, or the file that it leads to.
    const auto target = analysis.view().read_link(path);
    const std::string gone = target ? fs::normalise(fs::join_path(fs::parent_of(path), *target)) : path;
    if (analysis.subject.layer_of && !analysis.view().exists(gone) &&
        std::ranges::count(finding.files, "removed", &InvolvedFile::role) == 0) {
      if (InvolvedFile file = describe_file(analysis, "removed", gone); file.layer.starts_with("removed")) {
        finding.files.push_back(std::move(file));
      }
    }
  }
}

}  // namespace

void add_symbol_near_misses(const Analysis& analysis, Fault& fault) {
  Finding& finding = fault.finding;
  const MissingSymbol& wanted = finding.symbols[0];
  const std::string qualified = wanted.demangled.empty() ? wanted.name : qualified_name(wanted.demangled);
  std::vector<std::string> evidence;
  for (const std::string& path : suspects_of(fault)) {
    const elf::Object* object = analysis.store().find(analysis.view(), path);
    if (object == nullptr) {
      continue;
    }
    const std::string file = "The loaded " + std::string(fs::name_of(path));
    for (const std::string& version : versions_defined(*object, wanted.name)) {
      evidence.push_back(
          fmt::format("{} defines it under version {}, not {}.", file, version, wanted.version));
    }
    for (const std::string& twin : symbols_named(*object, qualified, true)) {
      if (twin != wanted.name) {
        evidence.push_back(describe_twin(wanted, twin, file));
      }
    }
    if (const auto opened = analysis.view().open(path);
        opened && evidence.empty() && elf::has_private_definition(**opened, *object, wanted.name)) {
      evidence.push_back(file +
                         " defines it, but as a hidden or local symbol, which other files cannot use.");
    }
  }
  std::ranges::stable_partition(evidence,
                                [](const std::string& line) { return contains(line, "string ABI"); });
  evidence.resize(std::min(evidence.size(), kMaxShown));
  finding.evidence.insert(finding.evidence.end(), evidence.begin(), evidence.end());
}

void add_version_near_misses(const Analysis& analysis, Fault& fault) {
  Finding& finding = fault.finding;
  const elf::Object* provider = analysis.store().find(analysis.view(), finding.provider);
  const std::size_t number = finding.version.rfind('_') + 1;
  if (provider == nullptr || number == 0) {
    return;
  }
  const std::string family = finding.version.substr(0, number);
  stack::Release newest;
  for (const elf::Version& version : provider->version_definitions) {
    if (version.name.starts_with(family)) {
      newest = std::max(newest, stack::Release(std::string_view(version.name).substr(number)));
    }
  }
  if (newest) {
    finding.evidence.push_back(fmt::format("The newest that the loaded {} offers is {}{}, and {} is needed.",
                                           fs::name_of(finding.provider), family, newest.text(),
                                           finding.version));
  }
}

void add_library_near_misses(const Analysis& analysis, Fault& fault) {
  Finding& finding = fault.finding;
  note_attempts(analysis, fault.run->process->searches()[fault.search], finding);
  std::vector<std::string> copies = usable_copies(analysis, fault, finding.library);
  std::erase_if(copies, [&](const std::string& copy) {
    return !finding.provider.empty() && analysis.view().same_file(copy, finding.provider);
  });
  copies.resize(std::min(copies.size(), kMaxShown));
  for (const std::string& copy : copies) {
    finding.files.push_back(describe_file(analysis, "has it", copy));
  }
  if (!copies.empty() && finding.provider.empty()) {
    finding.evidence.push_back(fmt::format(
        "The file is there, in {}, but the loader does not search that folder.", fs::parent_of(copies[0])));
  } else if (!note_lost_link(analysis, finding) && copies.empty()) {
    note_other_majors(analysis, finding);
  }
}

}  // namespace elfcheck::diagnose
