#include "target/open_subject.hpp"

#include <algorithm>
#include <utility>

#include "fs/host.hpp"
#include "fs/overlay.hpp"
#include "fs/path.hpp"
#include "fs/shortage.hpp"
#include "support/failure.hpp"
#include "support/release.hpp"
#include "target/additions.hpp"
#include "target/bundles.hpp"
#include "target/detect.hpp"
#include "target/image_subject.hpp"
#include "target/input.hpp"
#include "target/node_targets.hpp"
#include "target/package_targets.hpp"
#include "target/python_search.hpp"
#include "target/python_targets.hpp"
#include "target/snapshot_subject.hpp"
#include "target/system_targets.hpp"
#include "target/variables.hpp"
#include "target/wheel_targets.hpp"

namespace elfcheck::target {
namespace {

using Paths = std::vector<std::string>;

/// The host, or the root that the options give: where the targets' own paths are looked up.
OpenedSystem open_outer_system(const Options& options) {
  if (options.filesystem) {
    return {
        .name = "/",
        .subject = {.files = fs::throwing_on_shortage(options.filesystem), .place = Subject::Place::root}};
  }
  const fs::View host(fs::host_filesystem(), fs::host_working_directory());
  if (options.root.empty()) {
    return {.name = "/",
            .subject = {.files = host.filesystem(), .working_directory = host.working_directory()},
            .inherited = options.environment};
  }
  if (const auto entries = host.list(options.root); !entries) {
    throw Failure(options.root + ": " + describe(entries.error()));
  }
  return {.name = options.root,
          .subject = {.files = fs::host_filesystem(host.real_path(options.root)),
                      .place = Subject::Place::root,
                      .root_folder = host.real_path(options.root)}};
}

std::optional<OpenedSystem> open_unpacked_root(const fs::View& host, const std::string& path) {
  if (!host.is_directory(path) || host.real_path(path) == "/") {
    return std::nullopt;
  }
  auto files = fs::host_filesystem(host.real_path(path));
  if (!is_root_filesystem(fs::View(files))) {
    return std::nullopt;
  }
  return OpenedSystem{
      .name = path,
      .subject = {
          .files = std::move(files), .place = Subject::Place::root, .root_folder = host.real_path(path)}};
}

bool is_python(const Target& target) {
  return target.kind == Target::Kind::python_environment || target.kind == Target::Kind::site_packages;
}

/// For a file that needs a Python, a program with Python's name is one.
void take_pythons_as_environments(std::vector<Target>& targets) {
  for (Target& target : targets) {
    if (target.kind == Target::Kind::elf_file && is_python_name(fs::name_of(target.path))) {
      target = {.kind = Target::Kind::python_environment, .path = target.path, .is_named = true};
    }
  }
}

/// Each script is run in each environment that is named, or else in the active one.
void add_scripts(OpenedSystem& system, const fs::View& view, const Paths& scripts, const Control& control) {
  std::vector<Target>& targets = system.subject.targets;
  take_pythons_as_environments(targets);
  if (std::ranges::none_of(targets, is_python)) {
    const std::optional<std::string> python = system.subject.place == Subject::Place::host
                                                  ? active_python(view, system.inherited)
                                                  : main_python(view, system.inherited, control);
    if (!python) {
      throw Failure(scripts[0] + ": no Python on PATH to run it with; name an environment beside it");
    }
    targets.push_back({.kind = Target::Kind::python_environment, .path = *python, .is_named = true});
  }
  for (Target& target : std::exchange(targets, {})) {
    if (!is_python(target)) {
      targets.push_back(target);
      continue;
    }
    for (const std::string& script : scripts) {
      target.script = script;
      targets.push_back(target);
    }
  }
}

void add_started_programs(Subject& subject, const std::vector<container::StartedProgram>& started) {
  for (const container::StartedProgram& program : started) {
    const fs::View at_start(subject.files, subject.working_directory);
    add_python_command(subject, at_start, program);
    add_node_modules(subject, at_start, program);
  }
}

/// A script, or a name on PATH, is followed as an image's command is.
void add_command(OpenedSystem& system, const std::string& name, const Options& options) {
  system.command = {name};
  system.inherited.try_emplace("PATH", container::kDefaultPath);
  std::vector<std::string> earlier = std::move(system.subject.start_files);
  add_started_programs(system.subject, add_entry_point(system, options));
  if (system.subject.start_files.empty()) {
    throw Failure(name + ": not a file that can be run, nor a program on PATH");
  }
  std::ranges::move(earlier, std::back_inserter(system.subject.start_files));
}

void add_named_targets(OpenedSystem& system, const Paths& paths, const Options& options,
                       const Control& control) {
  Subject& subject = system.subject;
  const fs::View view(subject.files, subject.working_directory);
  Paths scripts;
  for (const std::string& path : paths) {
    if (is_python_script(view, path)) {
      add_once(scripts, view.tidy(path));
      continue;
    }
    if (const auto start = view.read_start(path, 2);
        options.list_used_files && (start ? *start == "#!" : !contains(path, "/") && !view.exists(path))) {
      add_command(system, start ? view.tidy(path) : path, options);
      continue;
    }
    for (Target& target : detect_targets(view, path, options)) {
      target.is_named = true;
      subject.targets.push_back(std::move(target));
    }
  }
  if (!scripts.empty()) {
    add_scripts(system, view, scripts, control);
  }
}

void add_targets(OpenedSystem& system, const Paths& paths, const Options& options, const Control& control) {
  Subject& subject = system.subject;
  const fs::View view(subject.files, subject.working_directory);
  if (paths.empty() && subject.place == Subject::Place::host) {
    if (options.dlopen.empty() || !options.imports.empty()) {
      const std::optional<std::string> python = active_python(view, system.inherited);
      if (!python) {
        throw Failure("no target was given, and there is no Python on PATH");
      }
      subject.targets.push_back(
          {.kind = Target::Kind::python_environment, .path = *python, .is_named = true});
    }
  } else if (paths.empty() ||
             (paths.size() == 1 && view.is_directory(paths[0]) && view.real_path(paths[0]) == "/")) {
    std::vector<container::StartedProgram> started;
    if (options.dlopen.empty() && options.imports.empty()) {
      started = add_entry_point(system, options);
    }
    add_system_targets(subject, system.name, system.inherited, options, control);
    add_started_programs(subject, started);
  } else {
    add_named_targets(system, paths, options, control);
  }
}

/// Returns the targets that the packages bring.
std::vector<Target> add_packages(OpenedSystem& system, const Paths& paths, const PackageFiles& packages,
                                 const Options& options, const Control& control) {
  const fs::View view(system.subject.files, system.subject.working_directory);
  Paths prefixes = paths;
  if (const auto python = paths.empty() && system.subject.place != Subject::Place::host
                              ? main_python(view, system.inherited, control)
                              : std::nullopt) {
    prefixes.emplace_back(fs::parent_of(fs::parent_of(*python)));
  }
  const auto prefix = std::ranges::find_if(
      prefixes, [&](const std::string& path) { return view.is_directory(path + "/conda-meta"); });
  return install_packages(system.subject, packages, prefix != prefixes.end() ? view.tidy(*prefix) : "",
                          options, control);
}

void add_wheels(OpenedSystem& system, const Paths& paths, const std::vector<WheelFile>& wheels,
                const Options& options, const Control& control) {
  Subject& subject = system.subject;
  add_named_targets(system, paths, options, control);
  take_pythons_as_environments(subject.targets);
  for (Target& target : subject.targets) {
    if (is_python(target)) {
      target = install_wheels(subject, wheels, target, options, control);
      return;
    }
  }
  std::optional<Target> environment;
  if (subject.place != Subject::Place::host) {
    const fs::View view(subject.files, subject.working_directory);
    if (const auto python = main_python(view, system.inherited, control)) {
      environment = Target{.kind = Target::Kind::python_environment, .path = *python};
    }
  }
  Target installed = install_wheels(subject, wheels, environment, options, control);
  subject.targets.push_back(std::move(installed));
}

}  // namespace

Opened open_target(const Options& options, const Control& control) {
  OpenedSystem system = open_outer_system(options);
  const bool on_host = system.subject.place == Subject::Place::host;
  const fs::View outer(system.subject.files,
                       fs::join_path(system.subject.working_directory, options.working_directory));
  Paths paths = options.targets;
  const PackageFiles packages = take_packages(outer, paths, control);
  const auto input = paths.empty() ? std::nullopt : open_archive(outer, paths[0], on_host, control);
  const bool is_snapshot = input && input->kind == ArchiveInput::Kind::snapshot;
  if ((!input || is_snapshot) && (!options.tag.empty() || !options.platform.empty())) {
    throw Failure(std::string(options.tag.empty() ? "--platform" : "--tag") +
                  ": the first target is not an image");
  }
  if (is_snapshot) {
    if (options.targets.size() > 1 || !options.additions.empty()) {
      throw Failure(input->name + ": a snapshot holds its own targets, and takes no others");
    }
    return {.snapshot = open_snapshot(*input, options, control)};
  }
  Paths targets;
  for (std::size_t i = 0; i < paths.size(); ++i) {
    const auto later =
        i > 0 && is_archive(outer, paths[i]) ? open_archive(outer, paths[i], on_host, control) : std::nullopt;
    const std::optional<ArchiveInput>& given = i == 0 ? input : later;
    std::optional<OpenedSystem> inner;
    if (given && given->kind == ArchiveInput::Kind::image) {
      inner = open_image(*given, options, control);
    } else if (i == 0 && on_host) {
      inner = open_unpacked_root(outer, paths[0]);
    }
    if (inner && inner->is_plain && system.name == "/") {
      std::ranges::move(mount_archive(system, *inner, outer, paths[i], control), std::back_inserter(targets));
    } else if (later) {
      throw Failure(paths[i] + ": only the first target can be an image or a snapshot");
    } else if (inner) {
      system = *std::move(inner);
    } else {
      targets.push_back(paths[i]);
    }
  }
  std::vector<Target> added = add_host_files(system.subject, options.additions);
  read_apptainer_settings(system);
  Subject& subject = system.subject;
  subject.working_directory = fs::join_path(subject.working_directory, options.working_directory);
  Opened opened{.paths = std::move(targets), .has_targets = !packages.wheels.empty()};
  if (!packages.others.empty()) {
    opened.package_targets = add_packages(system, opened.paths, packages, options, control);
    if (opened.paths.empty() && subject.place == Subject::Place::host && packages.wheels.empty()) {
      opened.has_targets = true;
      if (opened.package_targets.empty()) {
        throw Failure(packages.others[0].first.name + ": no program or shared library in this package");
      }
    }
  }
  if (!packages.wheels.empty()) {
    subject.variables = used_variables(system.inherited, subject.place, options);
    add_wheels(system, opened.paths, packages.wheels, options, control);
  }
  if (opened.paths.empty() && options.imports.empty()) {
    std::ranges::move(added, std::back_inserter(opened.package_targets));
  }
  opened.system = std::move(system);
  return opened;
}

void install_over(Opened& opened, std::vector<std::string> paths, const Options& options,
                  const Control& control) {
  const PackageFiles packages =
      take_packages(fs::View(fs::host_filesystem(), fs::host_working_directory()), paths, control);
  if (!paths.empty() || opened.snapshot) {
    throw Failure(opened.snapshot ? "a snapshot holds too little to install into"
                                  : paths[0] + ": not a wheel, or a .deb, .rpm or .conda package");
  }
  if (!packages.others.empty()) {
    add_packages(opened.system, opened.paths, packages, options, control);
  }
  if (!packages.wheels.empty()) {
    OpenedSystem system = opened.system;
    system.subject.variables = used_variables(system.inherited, system.subject.place, options);
    if (opened.paths.empty() && system.subject.place == Subject::Place::host && !opened.has_targets) {
      add_targets(system, {}, options, control);
    }
    add_wheels(system, opened.has_targets ? Paths() : opened.paths, packages.wheels, options, control);
    if (system.subject.targets.back().path.starts_with(kWheelsOwnPrefix) && !opened.has_targets) {
      throw Failure(packages.wheels[0].name + ": the target has no Python environment to install it into");
    }
    system.subject.targets = opened.system.subject.targets;
    opened.system = std::move(system);
  }
}

Subject choose_targets_at_rest(const Opened& opened, Options& options, const Control& control) {
  if (opened.snapshot) {
    return replayed_subject(*opened.snapshot, options);
  }
  OpenedSystem system = opened.system;
  Subject& subject = system.subject;
  subject.variables = used_variables(system.inherited, subject.place, options);
  subject.other_variables = other_variables(system.inherited);
  if (!opened.has_targets) {
    add_targets(system, opened.paths, options, control);
  }
  std::ranges::copy(opened.package_targets, std::back_inserter(subject.targets));
  apply_conda_activation(subject, system.inherited, options);
  return std::move(subject);
}

Subject choose_targets(const Opened& opened, Options& options, const Control& control) {
  Subject subject = choose_targets_at_rest(opened, options, control);
  if (!opened.snapshot || !opened.snapshot->is_format_1) {
    apply_start(subject, options);
  }
  return subject;
}

Subject open_subject(Options& options, const Control& control) {
  return choose_targets(open_target(options, control), options, control);
}

Subject open_subject(const Options& options, const Control& control) {
  Options completed = options;
  return open_subject(completed, control);
}

}  // namespace elfcheck::target
