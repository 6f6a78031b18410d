#include "target/system_targets.hpp"

#include "container/entry_point.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"
#include "target/python_search.hpp"

namespace elfcheck::target {
namespace {

// Reaches /home/USER/.local/share/virtualenvs/NAME/bin and /root/.cache/pypoetry/virtualenvs/NAME/bin.
constexpr int kPythonSearchDepth = 8;

std::vector<std::string> program_folders(const fs::View& view) {
  std::vector<std::string> folders;
  for (const std::string_view folder : split(container::kDefaultPath, ":")) {
    if (const auto entries = view.list(folder); entries && !entries->empty()) {
      add_once(folders, view.real_path(folder));
    }
  }
  return folders;
}

void add_programs(Subject& subject, const fs::View& view) {
  std::vector<std::string> folders = program_folders(view);
  if (folders.empty()) {
    folders.emplace_back("/");
  } else {
    subject.assumptions.push_back("There is no entry point that starts, so the programs in " +
                                  join(folders, ", ") +
                                  " were checked. --all checks every program and library.");
  }
  for (std::string& folder : folders) {
    subject.targets.push_back({.kind = Target::Kind::whole_tree, .path = std::move(folder)});
  }
}

}  // namespace

std::optional<std::string> main_python(const fs::View& view, const Variables& variables,
                                       const Control& control) {
  Variables with_path = variables;
  with_path.try_emplace("PATH", container::kDefaultPath);
  if (auto active = active_python(view, with_path)) {
    return active;
  }
  const std::vector<std::string> installed = installed_pythons(view, kPythonSearchDepth, control);
  return installed.size() == 1 ? std::optional(installed.front()) : std::nullopt;
}

void add_system_targets(Subject& subject, const std::string& name, const Variables& variables,
                        const Options& options, const Control& control) {
  const fs::View view(subject.files, subject.working_directory);
  if (!options.imports.empty()) {
    const std::optional<std::string> python = main_python(view, variables, control);
    if (!python) {
      throw Failure(name +
                    ": no Python on its PATH to import with; name an environment inside it as a target");
    }
    subject.targets = {{.kind = Target::Kind::python_environment, .path = *python, .is_named = true}};
  } else if (!options.dlopen.empty()) {
    subject.targets.clear();
  } else {
    if (subject.targets.empty() && !options.all) {
      add_programs(subject, view);
    }
    for (std::string& python : installed_pythons(view, kPythonSearchDepth, control)) {
      subject.targets.push_back({.kind = Target::Kind::python_environment, .path = std::move(python)});
    }
  }
  if (options.all) {
    subject.targets.push_back({.kind = Target::Kind::whole_tree, .path = "/"});
  }
}

}  // namespace elfcheck::target
