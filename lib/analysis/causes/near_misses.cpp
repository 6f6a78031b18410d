// What came close to answering, and only if it exists on the target.
#include <algorithm>

#include "causes/causes.hpp"
#include "elf/demangle.hpp"
#include "facts/symbols.hpp"
#include "fs/path.hpp"
#include "simulate/host_candidates.hpp"
#include "support/failure.hpp"

namespace elfcheck::causes {
namespace {

using Kind = Clue::Kind;
using Part = Involved::Part;

constexpr std::size_t kMaxShown = 3;

/// The provider, or without one the object's own dependencies.
std::vector<std::string> suspects_of(const Fault& fault) {
  if (!fault.provider.empty() || fault.run == nullptr) {
    return {fault.provider};
  }
  std::vector<std::string> paths;
  for (const loader::Search& search : fault.run->process->searches()) {
    if (search.requester == fault.object_id && search.result != loader::kNoObject) {
      add_once(paths, fault.run->path_of(search.result));
    }
  }
  return paths;
}

Kind how_twins_differ(const MissingSymbol& wanted, const std::string& twin) {
  const std::string readable = elf::demangle(twin);
  if (readable.empty() != wanted.demangled.empty()) {
    return Kind::other_linkage;
  }
  const std::string& older = facts::uses_new_string_abi(twin) ? wanted.demangled : readable;
  const bool in_abi =
      facts::uses_new_string_abi(twin) != facts::uses_new_string_abi(wanted.name) &&
      (contains(older, "string") || contains(older, "list<") || contains(twin + wanted.name, "B5cxx11"));
  return in_abi ? Kind::other_string_abi : Kind::other_signature;
}

/// As a plug-in that builds on another lacks its symbols, until that one is loaded.
std::string neighbour_that_has_it(const Facts& facts, const Fault& fault) {
  const auto find = [&] { return simulate::host_candidates(facts, fault.object, {}).files; };
  for (const simulate::HostCandidate& each : if_recorded(find, std::vector<simulate::HostCandidate>())) {
    if (!each.file->is_program() && std::ranges::all_of(fault.symbols, [&](const MissingSymbol& symbol) {
          return facts::defines(*each.file, symbol);
        })) {
      return each.path;
    }
  }
  return {};
}

void note_other_majors(const Facts& facts, Cause& cause) {
  const std::string_view name = fs::name_of(cause.fault.library);
  const std::size_t so = name.find(".so");
  if (so == std::string_view::npos) {
    return;
  }
  StringSet shown;
  for (const std::string& path : facts.catalog->starting_with(name.substr(0, so + 3))) {
    const elf::Object* other = facts.file(path);
    if (other != nullptr && other->dynamic.soname == fs::name_of(path) && fs::name_of(path) != name &&
        shown.emplace(fs::name_of(path)).second && shown.size() <= kMaxShown) {
      cause.clues.push_back({Kind::other_major, path});
    }
  }
}

/// Says whether there was one.
bool note_lost_link(const Facts& facts, Cause& cause) {
  const std::string name(fs::name_of(cause.fault.library));
  for (const std::string& path : facts.catalog->starting_with(name.substr(0, name.find(".so")) + ".so.")) {
    const elf::Object* object = facts.file(path);
    const std::string link = fs::join_path(fs::parent_of(path), name);
    if (object != nullptr && object->dynamic.soname == cause.fault.library && facts.file(link) == nullptr) {
      cause.clues.push_back({facts.view().exists(link) ? Kind::flattened_link : Kind::lost_link, path});
      cause.files.push_back(describe_file(facts, Part::has, path));
      return true;
    }
  }
  return false;
}

void note_attempt(const Facts& facts, const loader::Attempt& attempt, Cause& cause) {
  const fs::View& view = facts.view();
  const std::string path = view.tidy(attempt.path);
  if (std::ranges::count(cause.clues, path, &Clue::path) != 0) {
    return;
  }
  const elf::Object* asker = facts.file(cause.fault.object);
  const elf::Object* object = facts.file(path);
  if (const auto lookalike = facts::lookalike_at(view, path)) {
    cause.clues.push_back({Kind::lookalike, path, to_string(*lookalike)});
  } else if (attempt.outcome == loader::Attempt::Outcome::skipped) {
    const bool is_foreign =
        object != nullptr && (asker == nullptr || !asker->header.same_machine(object->header));
    cause.clues.push_back(is_foreign ? Clue{Kind::other_machine, path, elf::machine_name(object->header)}
                                     : Clue{Kind::passed_over, path, attempt.reason});
  }
  // A layer may have removed the link, or the file that it leads to.
  const auto target = view.read_link(path);
  const std::string gone = target ? fs::normalise(fs::join_path(fs::parent_of(path), *target)) : path;
  if (facts.subject.layer_of && !view.exists(gone) &&
      std::ranges::count(cause.files, Part::removed, &Involved::part) == 0) {
    if (Involved file = describe_file(facts, Part::removed, gone); file.layer && file.layer->removed) {
      cause.files.push_back(std::move(file));
    }
  }
}

}  // namespace

void add_symbol_near_misses(const Facts& facts, Cause& cause) {
  const MissingSymbol& wanted = cause.fault.symbols[0];
  const std::string qualified =
      wanted.demangled.empty() ? wanted.name : facts::qualified_name(wanted.demangled);
  std::vector<Clue> clues;
  for (const std::string& path : suspects_of(cause.fault)) {
    const elf::Object* object = facts.file(path);
    if (object == nullptr) {
      continue;
    }
    for (const std::string& version : facts::versions_defined(*object, wanted.name)) {
      clues.push_back({Kind::other_version, path, version});
    }
    for (const std::string& twin : facts::symbols_named(*object, qualified, true)) {
      if (twin != wanted.name) {
        clues.push_back({how_twins_differ(wanted, twin), path, twin});
      }
    }
    if (clues.empty() && facts.hides(path, wanted.name)) {
      clues.push_back({Kind::hidden, path});
    }
  }
  const Fault& fault = cause.fault;
  for (const loader::ObjectId id :
       fault.run != nullptr && clues.empty() ? fault.run->live_objects() : std::vector<loader::ObjectId>()) {
    if (fault.object_id != loader::kNoObject && id < fault.object_id &&
        facts::defines(*fault.run->object(id).file, wanted)) {
      clues.push_back({Kind::out_of_scope, fault.run->path_of(id)});
    }
  }
  if (clues.empty() && cause.suspects.empty() && fault.provider.empty() && fault.library.empty() &&
      facts.file(fault.object) != nullptr) {
    if (std::string neighbour = neighbour_that_has_it(facts, fault); !neighbour.empty()) {
      clues.push_back({Kind::not_loaded_first, std::move(neighbour)});
    }
  }
  std::ranges::stable_partition(clues, [](const Clue& clue) { return clue.kind == Kind::other_string_abi; });
  std::copy_n(clues.begin(), std::min(clues.size(), kMaxShown), std::back_inserter(cause.clues));
}

void add_version_near_misses(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  const elf::Object* provider = facts.file(fault.provider);
  const std::string family = fault.version.substr(0, fault.version.rfind('_') + 1);
  if (provider == nullptr || family.empty()) {
    return;
  }
  Release newest;
  for (const elf::Version& version : provider->version_definitions) {
    if (version.name.starts_with(family)) {
      newest = std::max(newest, Release(std::string_view(version.name).substr(family.size())));
    }
  }
  if (newest) {
    cause.clues.push_back({Kind::newest_version, fault.provider, family + newest.text()});
  }
}

void add_library_near_misses(const Facts& facts, Cause& cause) {
  const Fault& fault = cause.fault;
  for (const loader::Attempt& attempt : fault.failed_search()->attempts) {
    if (!attempt.path.empty()) {
      note_attempt(facts, attempt, cause);
    }
  }
  std::vector<std::string> copies = usable_copies(facts, fault.object, fault.library);
  std::erase_if(copies, [&](const std::string& copy) {
    return !fault.provider.empty() && facts.view().same_file(copy, fault.provider);
  });
  copies.resize(std::min(copies.size(), kMaxShown));
  for (const std::string& copy : copies) {
    cause.files.push_back(describe_file(facts, Part::has, copy));
  }
  if (!copies.empty() && fault.provider.empty()) {
    cause.clues.push_back({Kind::off_path, copies[0]});
  } else if (!note_lost_link(facts, cause) && copies.empty()) {
    note_other_majors(facts, cause);
  }
}

}  // namespace elfcheck::causes
