#include "target/open_files.hpp"

#include <elf.h>

#include <utility>

#include "fs/view.hpp"
#include "support/failure.hpp"
#include "target/open_subject.hpp"

namespace elfcheck::target {

Subject open_bare_system(Options options, const Control& control) {
  // With a dlopen step to make, no default target is looked for.
  options.dlopen.resize(1);
  options.imports.clear();
  options.all = false;
  return open_subject(options, control);
}

OpenedFiles open_files(Options& options, const Control& control) {
  if (options.targets.empty()) {
    throw Failure("no file was given");
  }
  const std::vector<std::string> paths = std::exchange(options.targets, {});
  Options outer = options;
  outer.tag.clear();
  outer.platform.clear();
  OpenedFiles opened{open_bare_system(outer, control), paths};
  const auto start =
      fs::View(opened.subject.files, opened.subject.working_directory).read_start(paths[0], SELFMAG);
  if (start && (*start == ELFMAG || start->starts_with("#!"))) {
    return opened;
  }
  options.targets = {paths[0]};
  if (paths.size() > 1) {
    Subject inner = open_bare_system(options, control);
    // A plain folder holds no system, and is then just a file that cannot be read.
    if (inner.place != Subject::Place::host || inner.targets.empty()) {
      opened = {std::move(inner), {paths.begin() + 1, paths.end()}};
    }
    return opened;
  }
  opened = {open_subject(options, control), {}};
  for (const Target& target : opened.subject.targets) {
    if (target.kind == Target::Kind::elf_file) {
      opened.paths.push_back(target.path);
    }
  }
  if (opened.paths.empty()) {
    throw Failure(paths[0] + ": not an ELF file; for one inside an image, give its path after the image");
  }
  return opened;
}

}  // namespace elfcheck::target
