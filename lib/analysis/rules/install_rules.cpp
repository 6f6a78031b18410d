// The traces of a CUDA library that was upgraded by hand. Only libraries that a run asks for are judged.

#include "fs/path.hpp"
#include "rules/fault.hpp"

namespace elfcheck::rules {
namespace {

using loader::kNoObject;
using loader::ObjectId;

/// Says whether it found one.
bool check_link(const Facts& facts, const Run& run, ObjectId id, Faults& faults) {
  const fs::View& view = run.view();
  const std::string link = run.path_of(id);
  const std::string soname = run.name_of(id);
  std::string newest = link;
  Release release = facts.releases->stated_by(view, link).release;
  if (fs::name_of(link) != soname || !release) {
    return false;
  }
  for (const std::string& path : view.glob(fs::parent_of(link), soname + ".*")) {
    const elf::Object* other = facts.store().find(view, path);
    const Release other_release = facts.releases->stated_by(view, path).release;
    if (other != nullptr && other->dynamic.soname == soname && other_release.first(3) > release.first(3)) {
      newest = path;
      release = other_release;
    }
  }
  if (newest == link) {
    return false;
  }
  faults.push_back(
      in_run(run, {.code = Code::stale_link,
                   .library = soname,
                   .provider = newest,
                   .object_id = id,
                   .details = TwoReleases{facts.releases->stated_by(view, link).release, release}}));
  return true;
}

void check_header(const Facts& facts, const Run& run, ObjectId id, Faults& faults) {
  const fs::View& view = run.view();
  const std::string path = run.path_of(id);
  const cuda::KnownRelease header = facts.releases->in_header(view, path);
  const Release library = header ? facts.releases->of(view, path).release : Release();
  // Two major versions can be installed side by side, with the header of one.
  if (!library || library[0] != header.release[0] || library.first(3) == header.release.first(3)) {
    return;
  }
  faults.push_back(in_run(run, {.code = Code::header_mismatch,
                                .object = header.source,
                                .provider_id = id,
                                .details = TwoReleases{header.release, library}}));
}

void check_permissions(const Run& run, const std::string& path, Faults& faults) {
  const fs::View& view = run.view();
  const auto file = view.resolve(path);
  if (!file || (file->status.mode & 04U) != 0 || contains(path, "-packages/")) {
    return;
  }
  // In a private folder, a private file is as intended.
  if (const auto folder = view.resolve(fs::parent_of(file->real_path));
      folder && (folder->status.mode & 01U) != 0) {
    faults.push_back(in_run(run, {.code = Code::unreadable_library,
                                  .object = file->real_path,
                                  .details = UnreadableLibrary{file->status.mode}}));
  }
}

void check_cache(const Facts& facts, const Run& run, const loader::Search& search,
                 const loader::Attempt& attempt, Faults& faults) {
  const fs::View& view = run.view();
  // A library in a default folder is found with or without an entry.
  if (attempt.outcome != loader::Attempt::Outcome::chosen && search.result != kNoObject) {
    return;
  }
  for (const loader::ConfiguredDirectory& folder : facts.configured) {
    const std::string path = fs::join_path(folder.directory, search.name);
    const elf::Object* object = facts.store().find(view, path);
    const elf::Object* asker = run.object(search.requester).file;
    if (object == nullptr || (asker != nullptr && !asker->header.same_machine(object->header))) {
      continue;
    }
    if (attempt.path.empty() || !view.same_file(path, attempt.path)) {
      faults.push_back(in_run(run, {.code = Code::stale_cache,
                                    .object = "/etc/ld.so.cache",
                                    .library = search.name,
                                    .provider = path,
                                    .details = folder}));
    }
    return;
  }
}

}  // namespace

void add_install_faults(const Facts& facts, const Run& run, Faults& faults) {
  for (const loader::Search& search : run.process->searches()) {
    const recipes::ComponentRule* rule =
        search.attempts.empty() ? nullptr : facts.recipes->component_of(fs::name_of(search.name));
    if (rule == nullptr) {
      continue;
    }
    for (const loader::Attempt& attempt : search.attempts) {
      if (attempt.via == loader::Via::cache) {
        check_cache(facts, run, search, attempt, faults);
      }
      if (!attempt.path.empty()) {
        check_permissions(run, attempt.path, faults);
      }
    }
    if (search.result != kNoObject && !search.reused && run.object(search.result).file != nullptr &&
        !check_link(facts, run, search.result, faults) && rule->parts_must_match) {
      check_header(facts, run, search.result, faults);
    }
  }
}

}  // namespace elfcheck::rules
