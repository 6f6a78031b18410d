// What `conda activate` does to the variables, read from the environment's files.
#include <nlohmann/json.hpp>

#include "fs/path.hpp"
#include "shell/interpreter.hpp"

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

bool Interpreter::run_conda(const Words& words) {
  const std::string_view program = fs::name_of(words[0]);
  if (words.size() < 2 || !is_among(program, "conda mamba micromamba")) {
    return false;
  }
  if (words[1] == "activate" || words[1] == "deactivate") {
    words[1] == "deactivate" ? lose_track() : activate_conda(words.size() > 2 ? words.back() : "base");
    return true;
  }
  // These print code for `eval`, for which the command that is understood above stands in.
  const std::string path = words[1].starts_with("shell") ? find_program(words[0]) : "";
  const std::string environment =
      has(words, "activate") && words.back() != "activate" ? words.back() : "base";
  if (path.empty() || !is_known(path + environment) || contains(path + environment, "'") ||
      (!has(words, "hook") && !has(words, "activate"))) {
    return false;
  }
  const bool activates = program == "conda" || has(words, "activate");
  print("CONDA_EXE='" + view_.real_path(path_of(path)) + "'\n" +
        (activates ? "conda activate '" + environment + "'\n" : ""));
  state_.status = 0;
  return true;
}

void Interpreter::activate_conda(const std::string& environment) {
  const auto value = [&](const char* name) { return look_up(name).value_or(""); };
  Words candidates{path_of(environment)};
  if (!contains(environment, "/")) {
    candidates.clear();
    const auto above = [&](const std::string& program) {
      return program.empty() ? "" : std::string(fs::parent_of(fs::parent_of(program)));
    };
    for (const std::string& base :
         {above(value("CONDA_EXE")), value("MAMBA_ROOT_PREFIX"), above(find_program("conda")),
          above(find_program("mamba")), value("HOME") + "/.conda"}) {
      candidates.push_back(base.empty() || environment == "base" ? base : base + "/envs/" + environment);
    }
  }
  const auto found = std::ranges::find_if(candidates, [&](const std::string& folder) {
    return !folder.empty() && is_known(folder) && view_.is_directory(folder + "/conda-meta");
  });
  if (found == candidates.end()) {
    lose_track();
    return;
  }
  const std::string prefix = view_.tidy(*found);
  Variables configured{{"PATH", prefix + "/bin:" + value("PATH")}, {"CONDA_PREFIX", prefix}};
  for (const std::string& path : view_.glob(prefix, "etc/conda/env_vars.d/*")) {
    add_strings(read_json(view_, path), configured);
  }
  if (const nlohmann::json state = read_json(view_, prefix + "/conda-meta/state");
      state.contains("env_vars")) {
    add_strings(state["env_vars"], configured);
  }
  for (const auto& [name, text] : configured) {
    // `conda env config vars unset` leaves this mark.
    if (text != "***unset***") {
      assign(name, text);
      state_.variables[name].is_exported = true;
    }
  }
  for (const std::string& path : view_.glob(prefix, "etc/conda/activate.d/*.sh")) {
    run_file(path);
  }
  state_.status = 0;
}

}  // namespace elfcheck::shell
