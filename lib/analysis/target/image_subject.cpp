#include "target/image_subject.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "archive/failure_context.hpp"
#include "archive/squashfs.hpp"
#include "container/entry_point.hpp"
#include "container/user.hpp"
#include "cuda/container_runtime.hpp"
#include "cuda/names.hpp"
#include "fs/host.hpp"
#include "fs/path.hpp"
#include "image/build_step.hpp"
#include "image/bundle.hpp"
#include "loader/ldconfig.hpp"

namespace elfcheck::target {

namespace {

std::vector<std::string> command_of(const image::ImageSettings& settings) {
  // ENTRYPOINT [""] is how a Dockerfile clears an inherited one.
  std::vector<std::string> command = settings.entry_point == std::vector<std::string>{""}
                                         ? std::vector<std::string>()
                                         : settings.entry_point;
  command.insert(command.end(), settings.command.begin(), settings.command.end());
  return command;
}

/// Only following the scripts tells which files they read, and any file may be one.
std::vector<std::string> files_that_scripts_lack(const image::Image& image) {
  if (!image.manifest) {
    return {};
  }
  const image::ImageSettings& settings = image.manifest->settings;
  Variables variables = settings.variables;
  variables.try_emplace("PATH", container::kDefaultPath);
  return container::follow_command(fs::View(image.files, fs::normalise("/" + settings.working_directory)),
                                   {command_of(settings), variables, settings.user, cuda::mounted_programs()})
      .unread;
}

}  // namespace

OpenedSystem open_image(const ArchiveInput& input, const Options& options, const Control& control) {
  if (const auto start =
          input.source.file ? fs::read_range(*input.source.file, 0, 64) : std::errc::invalid_argument;
      start && archive::is_squashfs(*start)) {
    OpenedSystem system{.name = input.name, .subject = {.place = Subject::Place::root}};
    system.subject.files = archive::naming(input.name, [&] {
      return archive::open_squashfs(input.source.file, input.name, {}, system.subject.assumptions);
    });
    system.is_plain = archive::is_app_image(*start) || !image::holds_a_system(fs::View(system.subject.files));
    return system;
  }
  const image::Selection selection{options.tag.empty() ? input.tag : options.tag, options.platform};
  image::Image image = archive::naming(input.name, [&] {
    return image::read_image(
        input.source, selection, read_options(options), control, [&](const image::Image& read) {
          std::vector<std::string> paths = files_that_scripts_lack(read);
          // An archive of plain files is a folder at its own path.
          const std::string place =
              read.manifest
                  ? ""
                  : fs::View(fs::host_filesystem(), fs::host_working_directory()).real_path(input.name);
          for (const std::string& path : options.whole_files) {
            paths.push_back(path.substr(!place.empty() && fs::is_within(path, place) ? place.size() : 0));
          }
          return paths;
        });
  });
  OpenedSystem system{
      .name = input.name,
      .subject = {
          .files = image.files, .place = Subject::Place::root, .assumptions = std::move(image.assumptions)}};
  if (!image.manifest) {
    system.is_plain = !image::holds_a_system(fs::View(image.files));
    return system;
  }

  image::ImageSettings& settings = image.manifest->settings;
  system.inherited = std::move(settings.variables);
  system.inherited.try_emplace("PATH", container::kDefaultPath);
  const container::Start at_rest = container::follow_command(
      fs::View(image.files), {.variables = system.inherited, .user = settings.user});
  system.inherited = at_rest.context.variables;
  system.subject.user = at_rest.user;
  if (!container::find_user(fs::View(image.files), settings.user)) {
    system.subject.unknown_user = settings.user;
  }
  system.command = command_of(settings);

  system.subject.place = Subject::Place::image;
  system.subject.working_directory = fs::normalise("/" + settings.working_directory);
  system.subject.layer_of = [files = image.files, layers = std::move(image.manifest->layers)](
                                const std::string& path) -> std::optional<LayerChange> {
    const auto change = files->last_change(path);
    if (!change || layers.empty()) {
      return std::nullopt;
    }
    const image::LayerReference& layer = layers[change->layer];
    return LayerChange{static_cast<int>(change->layer) + 1, layer.digest,
                       image::outline_of_step(layer.created_by, path), change->removed};
  };
  return system;
}

void read_apptainer_settings(OpenedSystem& system) {
  const fs::View view(system.subject.files);
  if (system.subject.place != Subject::Place::root || !view.is_directory("/.singularity.d/env")) {
    return;
  }
  shell::Shell shell(view, {{{"PATH", container::kDefaultPath}}});
  std::ranges::for_each(view.glob("/.singularity.d/env", "*.sh"),
                        [&](const std::string& path) { shell.source(path); });
  system.inherited = shell.finish().context.variables;
  // Its --nv mounts the driver whatever these say, and leaves the cache alone.
  std::erase_if(system.inherited,
                [](const auto& variable) { return cuda::instructs_runtime(variable.first); });
  system.inherited[cuda::kApptainerVariable] = "1";
  system.subject.place = Subject::Place::image;
  if (const char* script = "/.singularity.d/runscript"; view.is_file(script)) {
    system.command = {script};
  }
  system.subject.assumptions.emplace_back(
      "Apptainer's binds, the caller's home folder and the caller's variables are left out, as by "
      "--containall. With --nv the "
      "driver is taken to lie in /.singularity.d/libs.");
}

bool runs_with_gpu(const Subject& subject, const Options& options) {
  return subject.place == Subject::Place::image && !subject.variables.contains(cuda::kApptainerVariable) &&
         (!options.driver.empty() || !options.gpus.empty() || cuda::asks_for_gpu(subject.variables));
}

void apply_start(Subject& subject, const Options& options) {
  if (runs_with_gpu(subject, options)) {
    subject.files = cuda::with_runtime(subject.files, recipes::load_recipes(options.recipe_files).driver);
    subject.assumptions.push_back(fmt::format(
        "The image runs with a GPU, as {} says, so the runtime reruns ldconfig: the cache was rebuilt from "
        "ld.so.conf. Without a GPU the "
        "image's own cache applies.",
        !options.driver.empty() ? "--driver"
        : !options.gpus.empty() ? "--gpu"
                                : std::string("its ") + (subject.variables.contains(cuda::kDevicesVariable)
                                                             ? cuda::kDevicesVariable
                                                             : cuda::kLegacyVariable)));
  }
  if (subject.runs_ldconfig && (!runs_with_gpu(subject, options) || !subject.ldconfig_folders.empty())) {
    subject.files = loader::after_ldconfig(
        loader::System(std::make_shared<fs::View>(subject.files), std::make_shared<elf::Store>()),
        subject.ldconfig_folders);
  }
  if (const auto user =
          subject.user.empty() ? std::nullopt : container::find_user(fs::View(subject.files), subject.user)) {
    subject.roots_files = subject.files;
    subject.files = container::as_seen_by(*user, subject.files);
    subject.assumptions.push_back("Files were read as the user " + subject.user +
                                  ", whom the command runs as.");
  }
}

std::vector<container::StartedProgram> add_entry_point(OpenedSystem& system, const Options& options) {
  Subject& subject = system.subject;
  if (system.command.empty()) {
    return {};
  }
  const fs::View view(subject.files, subject.working_directory);
  const container::Start start = container::follow_command(
      view, {system.command, system.inherited, subject.user, cuda::mounted_programs()});
  if (start.failure) {
    // The container rules have no arguments to follow, so they begin at the step that fails.
    subject.entry_command = start.failure->script.empty() ? start.failure->program : start.failure->script;
    subject.entry_may_start = !start.failure->is_certain;
  }
  const auto has_final_paths = [&](const Variables& variables) {
    return std::ranges::all_of(std::array{"LD_LIBRARY_PATH", "LD_PRELOAD"}, [&](const char* name) {
      return value_of(variables, name) == value_of(start.context.variables, name);
    });
  };
  std::vector<std::string> earlier;
  for (const auto& [path, name, arguments, variables] : start.programs) {
    if (!has_final_paths(variables)) {
      add_once(earlier, path);
    } else if (std::ranges::find(subject.targets, path, &Target::path) == subject.targets.end()) {
      subject.targets.push_back(
          {.kind = Target::Kind::elf_file, .path = path, .program_name = name == path ? "" : name});
    }
  }
  subject.script_sets_paths = !has_final_paths(system.inherited);
  subject.stop = start.stop;
  subject.start_files = start.files;
  subject.runs_ldconfig = subject.runs_ldconfig || start.runs_ldconfig;
  subject.ldconfig_folders = start.ldconfig_folders;
  subject.user = start.user;
  subject.working_directory = start.context.directory;
  // The GPU runtime has read its variables before any script runs.
  Variables after = start.context.variables;
  std::erase_if(after, [](const auto& variable) { return cuda::instructs_runtime(variable.first); });
  std::ranges::copy_if(system.inherited, std::inserter(after, after.end()),
                       [](const auto& variable) { return cuda::instructs_runtime(variable.first); });
  system.inherited = std::move(after);
  subject.variables = used_variables(system.inherited, subject.place, options);
  subject.other_variables = other_variables(system.inherited);

  std::vector<std::string>& assumptions = subject.assumptions;
  if (!start.scripts.empty()) {
    assumptions.push_back("The entry point runs " + join(start.scripts, " and ") +
                          ", taken to leave the image's files as they are. Other programs started from there "
                          "are checked only by --all.");
  }
  std::ranges::for_each(start.assumptions, [&](const std::string& each) { add_once(assumptions, each); });
  subject.gaps.insert(subject.gaps.end(), start.gaps.begin(), start.gaps.end());
  for (const std::string& path : earlier) {
    subject.gaps.push_back({gaps::Reason::unchecked_program, path});
  }
  for (const std::string& name : start.context.uncertain) {
    if (is_used_variable(name)) {
      subject.gaps.push_back({.reason = gaps::Reason::computed_variable, .detail = name});
    }
  }
  return start.programs;
}

}  // namespace elfcheck::target
