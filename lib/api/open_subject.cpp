#include "api/open_subject.hpp"

#include "api/targets/detect.hpp"
#include "api/targets/python_search.hpp"
#include "api/targets/system_targets.hpp"
#include "api/targets/variables.hpp"
#include "fs/host.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::api {

using diagnose::Subject;
using diagnose::Target;

Subject open_subject(const Options& options, const Control& control) {
  Subject subject{.files = options.filesystem, .place = Subject::Place::root};
  std::vector<std::string> paths = options.targets;
  std::string name = options.root.empty() ? "/" : options.root;
  if (!subject.files) {
    const std::string here = fs::host_working_directory();
    const fs::View host(fs::host_filesystem(), here);
    if (!options.root.empty()) {
      if (const auto entries = host.list(options.root); !entries) {
        throw Failure(options.root + ": " + describe(entries.error()));
      }
      subject.files = fs::host_filesystem(host.real_path(options.root));
    } else if (!paths.empty() && host.is_directory(paths[0]) && host.real_path(paths[0]) != "/" &&
               is_root_filesystem(fs::View(fs::host_filesystem(host.real_path(paths[0]))))) {
      name = paths[0];
      subject.files = fs::host_filesystem(host.real_path(name));
      paths.erase(paths.begin());
    } else {
      subject = {.files = host.filesystem(), .working_directory = here};
    }
  }
  subject.working_directory = fs::join_path(subject.working_directory, options.working_directory);
  const bool on_host = subject.place == Subject::Place::host;
  const Variables inherited = on_host ? options.environment : Variables();
  subject.variables = used_variables(inherited, subject.place, options);

  const fs::View view(subject.files, subject.working_directory);
  if (paths.empty() && on_host) {
    if (options.dlopen.empty() || !options.imports.empty()) {
      const std::optional<std::string> python = active_python(view, inherited);
      if (!python) {
        throw Failure("no target was given, and there is no Python on PATH");
      }
      subject.targets.push_back({.kind = Target::Kind::python_environment, .path = *python});
    }
  } else if (paths.empty() || (paths.size() == 1 && view.real_path(paths[0]) == "/")) {
    add_system_targets(subject, name, inherited, options, control);
  } else {
    for (const std::string& path : paths) {
      const std::vector<Target> targets = detect_targets(view, path, options);
      subject.targets.insert(subject.targets.end(), targets.begin(), targets.end());
    }
  }
  return subject;
}

}  // namespace elfcheck::api
