#include "causes/scenario.hpp"

#include <array>
#include <set>

#include "fs/path.hpp"

namespace elfcheck::causes {

using loader::kNoObject;
using loader::ObjectId;
using simulate::Run;

// Where each of many packages bundles a library, listing all copies for each would take their square.
constexpr std::size_t kMaxCopiesShown = 64;

std::vector<std::string> other_copies(const Facts& facts, const std::string& name, const std::string& path) {
  std::vector<std::string> copies =
      facts.catalog->copies_of(facts.view(), fs::name_of(name), kMaxCopiesShown);
  std::erase_if(copies, [&](const std::string& copy) {
    if (path.empty() || facts.view().same_file(copy, path)) {
      return !path.empty();
    }
    // A library for another machine was never a rival.
    const elf::Object* chosen = facts.store().find(facts.view(), path);
    const elf::Object* other = facts.store().find(facts.view(), copy);
    return chosen != nullptr && other != nullptr && !chosen->header.same_machine(other->header);
  });
  return copies;
}

Scenario graph_of(const Run& run, bool on_use) {
  const Run::Boundary end = run.use_begins && !on_use ? *run.use_begins
                                                      : Run::Boundary{run.process->objects().size(),
                                                                      run.process->searches().size()};
  Scenario scenario{.name = run.scenario_name(on_use), .is_asked_for = run.plan.is_asked_for()};
  for (ObjectId id = 0; id < end.objects; ++id) {
    const loader::LoadedObject& object = run.object(id);
    scenario.loaded.push_back({.name = object.name,
                               .path = run.path_of(id),
                               .via = std::string(loader::to_string(object.via)),
                               .by = object.loaded_by < id ? scenario.loaded[object.loaded_by].path : "",
                               .rolled_back = object.rolled_back,
                               .rule = object.via,
                               .is_driver = run.facts->releases->is_driver(fs::name_of(object.name))});
  }
  for (std::size_t i = 0; i < end.searches; ++i) {
    if (const loader::Search& search = run.process->searches()[i]; search.requester != kNoObject) {
      scenario.edges.push_back(
          {search.requester,
           search.result == kNoObject ? std::nullopt : std::optional<std::size_t>(search.result), search.name,
           search.cause == loader::Search::Cause::dlopen});
    }
  }
  return scenario;
}

Scenario scenario_of(const Facts& facts, const Run& run, bool on_use) {
  Scenario scenario = graph_of(run, on_use);
  for (LoadedFile& file : scenario.loaded) {
    file.owner = facts.owners->label_of(file.path);
    file.package = facts.owners->package_of(file.path);
    // Modules of one name in two packages have nothing to do with each other.
    if (!contains(file.name, "/") || fs::name_of(file.name).starts_with("lib")) {
      file.shadowed = other_copies(facts, file.name, file.path);
    }
  }
  return scenario;
}

std::vector<LoadedFile> possible_files(const Facts& facts, const Run& run, const Run& with_calls) {
  std::vector<LoadedFile> files = graph_of(with_calls, true).loaded;
  files.erase(files.begin(), files.begin() + std::min(std::ssize(files), std::ssize(run.process->objects())));
  for (LoadedFile& file : files) {
    file.owner = facts.owners->label_of(file.path);
    file.package = facts.owners->package_of(file.path);
  }
  return files;
}

std::vector<DlopenCall> calls_of(const Run& run, bool with_use) {
  // In the order of the origins.
  constexpr std::array kOrigins{"", "option", "recipe", "python", "code", "note"};
  std::vector<DlopenCall> calls;
  std::set<DlopenCall> seen;
  for (const simulate::Call& call : run.calls) {
    DlopenCall shown{run.path_of(call.caller), call.name, kOrigins.at(static_cast<std::size_t>(call.origin)),
                     call.path, call.origin};
    if ((with_use || !call.is_on_use) && seen.insert(shown).second) {
      calls.push_back(std::move(shown));
    }
  }
  return calls;
}

std::vector<std::string> chain_of(const Run& run, ObjectId object) {
  std::vector<std::string> chain;
  for (ObjectId id = object; id != kNoObject;) {
    if (std::string path = run.path_of(id); !path.empty()) {
      chain.push_back(std::move(path));
    }
    // An interpreter and a preload have no file that asked for them, and hang from the program.
    const ObjectId asker = run.object(id).loaded_by;
    id = id == loader::kProgram ? kNoObject : asker < id ? asker : loader::kProgram;
  }
  std::ranges::reverse(chain);
  return chain;
}

}  // namespace elfcheck::causes
