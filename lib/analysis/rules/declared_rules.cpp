// Libraries that a file declares in .note.dlopen and will not find. The loader ignores these notes.

#include <algorithm>

#include "elf/dlopen_notes.hpp"
#include "rules/fault.hpp"

namespace elfcheck::rules {

void add_declared_faults(const Facts& /*facts*/, const Run& run, Faults& faults) {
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
      faults.push_back(in_run(
          run,
          {.code = Code::declared_library_missing,
           .evidence = {.reach = note.priority == Priority::required ? Reach::conditional : Reach::optional},
           .library = note.sonames[0],
           .object_id = id,
           .details = note}));
    }
  }
}

}  // namespace elfcheck::rules
