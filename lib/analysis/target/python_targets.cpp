#include "target/python_targets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fs/path.hpp"
#include "python/package.hpp"
#include "shell/shell.hpp"
#include "target/detect.hpp"
#include "target/variables.hpp"

namespace elfcheck::target {
namespace {

struct PythonCommand {
  std::string script;
  std::string module;
  /// The letters of the options that change sys.path.
  std::string isolating;
};

PythonCommand parse_python_arguments(const std::vector<std::string>& arguments) {
  PythonCommand command;
  auto next = arguments.begin();
  const auto take = [&] { return next == arguments.end() ? std::string() : *next++; };
  while (next != arguments.end() && next->starts_with('-')) {
    const std::string option = take();
    if (option == "--") {
      break;
    }
    if (option == "--check-hash-based-pycs") {
      take();
      continue;
    }
    // Options run together up to the first that takes a value.
    const std::size_t last = std::min(option.find_first_of("cmWX"), option.size());
    const std::string_view letters = std::string_view(option).substr(1, last - 1);
    if (option == "-" || letters.find_first_of("-hV?") != std::string_view::npos || option[last] == 'c') {
      return {};
    }
    std::ranges::copy_if(letters, std::back_inserter(command.isolating),
                         [](char letter) { return contains("EIPSs", {&letter, 1}); });
    if (last < option.size()) {
      std::string value = last + 1 < option.size() ? option.substr(last + 1) : take();
      if (option[last] == 'm') {
        command.module = std::move(value);
        return command;
      }
    }
  }
  command.script = take();
  return command;
}

/// The same for a prefix and for each way to start its interpreter.
std::string environment_of(const fs::View& view, const std::string& path) {
  const std::string prefix(fs::parent_of(fs::parent_of(path)));
  const bool is_in_venv = !view.is_directory(path) && view.is_file(fs::join_path(prefix, "pyvenv.cfg"));
  return view.real_path(is_in_venv ? prefix : path);
}

/// The names of the variables that differ, but for those that every activation sets.
std::vector<std::string> differences(const Variables& before, const Variables& after) {
  std::vector<std::string> names;
  for (const Variables* each : {&before, &after}) {
    for (const auto& [name, value] : *each) {
      if (name != "PATH" && name != "CONDA_PREFIX" && value_of(before, name) != value_of(after, name)) {
        add_once(names, name);
      }
    }
  }
  return names;
}

}  // namespace

void add_python_command(Subject& subject, const fs::View& view, const container::StartedProgram& program) {
  if (!is_python_name(fs::name_of(program.path)) &&
      !is_python_name(fs::name_of(view.real_path(program.path)))) {
    return;
  }
  const PythonCommand command = parse_python_arguments(program.arguments);
  if (command.script.empty() && command.module.empty()) {
    return;
  }
  if (command.script.empty() ? !std::ranges::all_of(split(command.module, "."), python::is_identifier)
                             : !view.is_file(command.script)) {
    const std::string name = command.script + command.module;
    subject.gaps.push_back({.reason = gaps::Reason::missing_script,
                            .file = shell::is_known(name) ? name : "",
                            .cuts_short = true});
    return;
  }
  const std::string environment = environment_of(view, program.path);
  auto target = std::ranges::find_if(subject.targets, [&](const Target& each) {
    return each.kind == Target::Kind::python_environment && environment_of(view, each.path) == environment;
  });
  if (target == subject.targets.end()) {
    target = subject.targets.insert(target, {.kind = Target::Kind::python_environment, .path = program.path});
  }
  target->script = command.script.empty() ? "" : view.tidy(command.script);
  target->main_module = command.module;
  if (!command.isolating.empty()) {
    subject.assumptions.push_back("The command starts Python with -" + command.isolating +
                                  ", which was taken to leave sys.path as it is.");
  }
}

void apply_conda_activation(Subject& subject, const Variables& inherited, const Options& options) {
  const fs::View view(subject.files, subject.working_directory);
  const Variables before = subject.variables;
  for (const Target& target : subject.targets) {
    const bool is_prefix = view.is_directory(target.path);
    const std::string prefix =
        is_prefix ? target.path : std::string(fs::parent_of(fs::parent_of(target.path)));
    if (target.kind != Target::Kind::python_environment || !view.is_directory(prefix + "/conda-meta") ||
        (inherited.contains("CONDA_PREFIX") && view.same_file(inherited.at("CONDA_PREFIX"), prefix))) {
      continue;
    }
    shell::Context start{inherited, subject.working_directory};
    start.variables.try_emplace("PATH", container::kDefaultPath);
    shell::Shell shell(view, start);
    shell.activate_conda(prefix);
    const shell::Outcome outcome = shell.finish();
    shell::Context activation = outcome.context;
    Variables after = used_variables(activation.variables, subject.place, options);
    std::erase_if(activation.uncertain, [](const std::string& name) { return !is_used_variable(name); });
    std::vector<std::string> changed = differences(before, after);
    std::ranges::for_each(activation.uncertain, [&](const std::string& name) { add_once(changed, name); });
    const bool is_applied = is_prefix && std::ranges::all_of(subject.targets, [&](const Target& each) {
                              return each.path == target.path;
                            });
    if (is_applied) {
      subject.variables = std::move(after);
      subject.other_variables = other_variables(activation.variables);
    }
    if (!changed.empty()) {
      add_once(subject.assumptions,
               is_applied
                   ? fmt::format("{} was taken to be activated, which sets {}.", prefix, join(changed, ", "))
                   : fmt::format("{} was taken not to be activated, which would set {}. Give that "
                                 "folder as the only target to check it activated.",
                                 prefix, join(changed, ", ")));
    }
    if (is_applied) {
      for (const std::string& name : activation.uncertain) {
        add_once(subject.gaps,
                 gaps::Gap{.reason = gaps::Reason::computed_variable, .file = prefix, .detail = name});
      }
      for (gaps::Gap gap : outcome.gaps) {
        // The environment is checked all the same.
        gap.cuts_short = false;
        add_once(subject.gaps, std::move(gap));
      }
    }
  }
}

}  // namespace elfcheck::target
