// What `conda activate` does to the variables, read from the environment's files.
#include <nlohmann/json.hpp>

#include "fs/path.hpp"
#include "shell/shell.hpp"

namespace elfcheck::shell {
namespace {

nlohmann::json read_json(const fs::View& view, const std::string& path) {
  const auto text = view.read(path, std::size_t{256} << 10);
  return nlohmann::json::parse(text ? *text : "", nullptr, false);
}

void add_strings(const nlohmann::json& object, Variables& variables) {
  for (const auto& [name, value] : object.items()) {
    if (object.is_object() && value.is_string()) {
      variables[name] = value;
    }
  }
}

}  // namespace

void Shell::activate_conda(const std::string& environment) {
  Words candidates{path_of(environment)};
  if (!contains(environment, "/")) {
    candidates.clear();
    const auto above = [&](const std::string& program) {
      return program.empty() ? "" : std::string(fs::parent_of(fs::parent_of(program)));
    };
    for (const std::string& base : {above(value_of(values_, "CONDA_EXE")),
                                    value_of(values_, "MAMBA_ROOT_PREFIX"), above(find_program("conda")),
                                    above(find_program("mamba")), value_of(values_, "HOME") + "/.conda"}) {
      candidates.push_back(base.empty() || environment == "base" ? base : base + "/envs/" + environment);
    }
  }
  const auto found = std::ranges::find_if(candidates, [&](const std::string& folder) {
    return !folder.empty() && view_.is_directory(folder + "/conda-meta");
  });
  if (found == candidates.end()) {
    give_up(gaps::Reason::unfollowed_command);
    return;
  }
  const std::string prefix = view_.tidy(*found);
  Variables configured{{"PATH", prefix + "/bin:" + value_of(values_, "PATH")}, {"CONDA_PREFIX", prefix}};
  for (const std::string& path : view_.glob(prefix, "etc/conda/env_vars.d/*")) {
    add_strings(read_json(view_, path), configured);
  }
  if (const nlohmann::json state = read_json(view_, prefix + "/conda-meta/state");
      state.contains("env_vars")) {
    add_strings(state["env_vars"], configured);
  }
  for (const auto& [name, value] : configured) {
    // `conda env config vars unset` leaves this mark.
    if (value != "***unset***") {
      assign(name, value);
      exported_.insert(name);
    }
  }
  for (const std::string& path : view_.glob(prefix, "etc/conda/activate.d/*.sh")) {
    source(path);
  }
}

}  // namespace elfcheck::shell
