// The traces of a CUDA library that was upgraded by hand. Only libraries that a run asks for are judged.
#include <fmt/core.h>

#include "diagnose/fault.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

using loader::kNoObject;
using loader::ObjectId;

/// Says whether it found one.
bool check_link(const Analysis& analysis, const Run& run, ObjectId id, Faults& faults) {
  const fs::View& view = run.process->system().view();
  const std::string link = run.path_of(id);
  const std::string soname = run.name_of(id);
  std::string newest = link;
  stack::Release release = analysis.releases->stated_by(view, link).release;
  if (fs::name_of(link) != soname || !release) {
    return false;
  }
  for (const std::string& path : view.glob(fs::parent_of(link), soname + ".*")) {
    const elf::Object* other = analysis.store().find(view, path);
    const stack::Release other_release = analysis.releases->stated_by(view, path).release;
    if (other != nullptr && other->dynamic.soname == soname && other_release.first(3) > release.first(3)) {
      newest = path;
      release = other_release;
    }
  }
  if (newest == link) {
    return false;
  }
  faults.push_back(make_fault(
      &run,
      {.code = "stale-link",
       .severity = Severity::warning,
       .message = fmt::format("{} still leads to release {}, although {} lies beside it", link,
                              analysis.releases->stated_by(view, link).release.text(), fs::name_of(newest)),
       .library = soname,
       .provider = newest},
      id));
  return true;
}

void check_header(const Analysis& analysis, const Run& run, ObjectId id, Faults& faults) {
  const fs::View& view = run.process->system().view();
  const std::string path = run.path_of(id);
  const stack::KnownRelease header = analysis.releases->in_header(view, path);
  const stack::Release library = header ? analysis.releases->of(view, path).release : stack::Release();
  // Two major versions can be installed side by side, with the header of one.
  if (!library || library[0] != header.release[0] || library.first(3) == header.release.first(3)) {
    return;
  }
  Fault fault = make_fault(
      &run, {.code = "header-mismatch",
             .severity = Severity::warning,
             .message = fmt::format("{} says {}, but the library that loads, {}, is {}", header.source,
                                    header.release.text(), path, library.first(3).text()),
             .object = header.source,
             .provider = std::string(fs::parent_of(path))});
  fault.finding.provider = path;
  fault.provider = id;
  fault.finding.fixes.push_back({.description = "Install the header and the libraries from one archive."});
  faults.push_back(std::move(fault));
}

void check_permissions(const Run& run, const std::string& path, Faults& faults) {
  const fs::View& view = run.process->system().view();
  const auto file = view.resolve(path);
  if (!file || (file->status.mode & 04U) != 0 || contains(path, "-packages/")) {
    return;
  }
  // In a private folder, a private file is as intended.
  if (const auto folder = view.resolve(fs::parent_of(file->real_path));
      folder && (folder->status.mode & 01U) != 0) {
    faults.push_back(make_fault(
        &run, {.code = "unreadable-library",
               .severity = Severity::warning,
               .message = fmt::format("{} has mode {:o}, so the loader passes over it for other users",
                                      file->real_path, file->status.mode & 0777U),
               .object = file->real_path}));
  }
}

void check_cache(const Analysis& analysis, const Run& run, const loader::Search& search,
                 const loader::Attempt& attempt, Faults& faults) {
  const fs::View& view = run.process->system().view();
  // A library in a default folder is found with or without an entry.
  if (attempt.outcome != loader::Attempt::Outcome::chosen && search.result != kNoObject) {
    return;
  }
  for (const loader::ConfiguredDirectory& folder : analysis.configured) {
    const std::string path = fs::join_path(folder.directory, search.name);
    const elf::Object* object = analysis.store().find(view, path);
    const elf::Object* asker = run.object(search.requester).file;
    if (object == nullptr || (asker != nullptr && !asker->header.same_machine(object->header))) {
      continue;
    }
    if (attempt.path.empty() || !view.same_file(path, attempt.path)) {
      faults.push_back(make_fault(
          &run, {.code = "stale-cache",
                 .severity = Severity::warning,
                 .message = fmt::format("{} lists {}, but ldconfig has not been run since {} was put there",
                                        folder.listed_in, folder.directory, search.name),
                 .object = "/etc/ld.so.cache",
                 .library = search.name,
                 .provider = path}));
    }
    return;
  }
}

}  // namespace

void add_install_faults(const Analysis& analysis, const Run& run, Faults& faults) {
  for (const loader::Search& search : run.process->searches()) {
    const stack::ComponentRule* rule =
        search.attempts.empty() ? nullptr : analysis.recipes.component_of(fs::name_of(search.name));
    if (rule == nullptr) {
      continue;
    }
    for (const loader::Attempt& attempt : search.attempts) {
      if (attempt.via == loader::Via::cache) {
        check_cache(analysis, run, search, attempt, faults);
      }
      if (!attempt.path.empty()) {
        check_permissions(run, attempt.path, faults);
      }
    }
    if (search.result != kNoObject && !search.reused && run.object(search.result).file != nullptr &&
        !check_link(analysis, run, search.result, faults) && rule->parts_must_match) {
      check_header(analysis, run, search.result, faults);
    }
  }
}

}  // namespace elfcheck::diagnose
