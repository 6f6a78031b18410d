// Libraries that a file declares in .note.dlopen and will not find. The loader ignores these notes.
#include <fmt/core.h>

#include <algorithm>

#include "diagnose/fault.hpp"
#include "elf/dlopen_notes.hpp"

namespace elfcheck::diagnose {

void add_declared_library_faults(const Run& run, Faults& faults) {
  using Priority = elf::DlopenNote::Priority;
  for (const loader::ObjectId id : run.live_objects()) {
    if (id < run.first_own) {
      continue;
    }
    const auto is_found = [&](const std::string& soname) {
      const loader::Search search = run.process->probe(soname, id);
      return search.result != loader::kNoObject ||
             (!search.attempts.empty() && search.attempts.back().outcome == loader::Attempt::Outcome::chosen);
    };
    for (const elf::DlopenNote& note : elf::dlopen_notes(*run.object(id).file)) {
      if (note.priority == Priority::suggested || std::ranges::any_of(note.sonames, is_found)) {
        continue;
      }
      const bool is_required = note.priority == Priority::required;
      faults.push_back(make_fault(
          &run,
          {.code = "declared-library-missing",
           .severity = is_required ? Severity::warning : Severity::note,
           .message = fmt::format("{} {} {}{}, which it will not find", run.name_of(id),
                                  is_required ? "requires" : "recommends", join(note.sonames, " or "),
                                  note.feature.empty() ? "" : " for " + note.feature),
           .when = "when it opens that library",
           .library = note.sonames[0]},
          id));
    }
  }
}

}  // namespace elfcheck::diagnose
