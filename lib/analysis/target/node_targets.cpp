#include "target/node_targets.hpp"

#include "fs/path.hpp"

namespace elfcheck::target {

void add_node_modules(Subject& subject, const fs::View& view, const container::StartedProgram& program) {
  if (const std::string_view name = fs::name_of(program.path); name != "node" && name != "nodejs") {
    return;
  }
  // `npm start` and its like go on to run the project in the working folder.
  std::vector<std::string> starts{view.real_path(view.working_directory())};
  for (const std::string& argument : program.arguments) {
    if (!argument.starts_with('-') && shell::is_known(argument) && view.is_file(argument)) {
      starts.emplace_back(fs::parent_of(view.real_path(argument)));
      break;
    }
  }
  const auto add = [&](const std::string& folder) {
    if (view.is_directory(folder)) {
      add_once(subject.targets, Target{Target::Kind::node_modules, view.real_path(folder), program.path});
    }
  };
  // Node looks in the folder of the script, in each folder above it, and then along NODE_PATH.
  for (std::string folder : starts) {
    for (; folder.size() > 1; folder = fs::parent_of(folder)) {
      add(folder + "/node_modules");
    }
  }
  add("/node_modules");
  const std::string node_path = value_of(program.variables, "NODE_PATH");
  for (const std::string_view folder : split(node_path, ":")) {
    if (!folder.empty()) {
      add(std::string(folder));
    }
  }
}

}  // namespace elfcheck::target
