#include "diagnose/analysis.hpp"

#include <algorithm>

#include "diagnose/plans.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::diagnose {
namespace {

void plan_targets(Analysis& analysis) {
  for (const Target& target : analysis.subject.targets) {
    if (target.kind == Target::Kind::elf_file) {
      plan_file(analysis, target);
    } else if (target.kind == Target::Kind::folder) {
      plan_folder(analysis, target.path);
    } else if (target.kind != Target::Kind::whole_tree) {
      plan_python(analysis, target);
    }
  }
  for (const Target& target : analysis.subject.targets) {
    if (target.kind == Target::Kind::whole_tree) {
      plan_tree(analysis, target.path);
    }
  }
  if (!analysis.options.imports.empty() && analysis.pythons.empty()) {
    throw Failure("--import " + analysis.options.imports[0] + ": no target is a Python environment");
  }
}

void plan_calls(Analysis& analysis) {
  if (analysis.options.dlopen.empty() || std::ranges::any_of(analysis.plans, &Plan::then_calls)) {
    return;
  }
  Plan plan{.kind = Plan::Kind::calls, .name = "dlopen", .then_calls = true};
  if (!analysis.plans.empty()) {
    plan.path = analysis.plans.front().path;
  }
  for (const Dlopen& call : analysis.options.dlopen) {
    plan.name += (&call == analysis.options.dlopen.data() ? " " : ", ") + std::string(fs::name_of(call.name));
  }
  analysis.plans.push_front(std::move(plan));
}

/// A search path that was asked for goes before the folders, as its effect on them is the question. One that
/// was merely inherited goes after them.
void put_folders_on_path(Analysis& analysis) {
  if (analysis.folders.empty()) {
    return;
  }
  std::vector<std::string> entries = analysis.folders;
  if (const std::string& own = analysis.world.library_path; !own.empty()) {
    entries.insert(analysis.options.library_path ? entries.begin() : entries.end(), own);
  }
  analysis.world.library_path = join(entries, ":");
  analysis.assumptions.push_back("The folders are on the search path in the order given: LD_LIBRARY_PATH=" +
                                 analysis.world.library_path);
  if (analysis.subject.place == Subject::Place::host) {
    analysis.assumptions.emplace_back(
        "The loader, libc and other system libraries are taken from this host. --root names another system.");
  }
}

void fill_catalog(Analysis& analysis) {
  const fs::View& view = analysis.view();
  std::vector<std::string> folders = entries_of(analysis.world.library_path);
  for (const Python& python : analysis.pythons) {
    for (const std::string& path : python.packages.libraries) {
      analysis.catalog.add_file(path);
    }
    if (!python.environment.prefix.empty()) {
      folders.push_back(fs::join_path(python.environment.prefix, "lib"));
    }
  }
  for (const Target& target : analysis.subject.targets) {
    if (target.kind == Target::Kind::elf_file) {
      const std::string folder(fs::parent_of(view.real_path(target.path)));
      folders.insert(folders.end(), {folder, folder + "/lib", folder + "/../lib", folder + "/../lib64"});
    }
  }
  for (std::string& folder : system_library_folders(analysis)) {
    folders.push_back(std::move(folder));
  }
  analysis.toolkits = stack::find_toolkits(view, analysis.subject.variables, folders);
  for (const std::string& toolkit : analysis.toolkits) {
    for (std::string& folder : stack::toolkit_library_folders(view, toolkit)) {
      folders.push_back(std::move(folder));
    }
  }
  for (const char* pattern : {"usr/local/lib*", "usr/local/*/lib*", "opt/*/lib*", "usr/lib/wsl/lib"}) {
    for (std::string& folder : view.glob("/", pattern)) {
      folders.push_back(std::move(folder));
    }
  }
  for (const std::string& folder : folders) {
    analysis.catalog.add_folder(view, folder);
  }
}

/// Where the driver is installed without its unversioned link, as on WSL, that link will stay missing.
std::vector<std::string> driver_libraries_to_assume(const Analysis& analysis) {
  const stack::DriverRules& driver = analysis.recipes.driver;
  std::vector<std::string> globs = driver.libraries;
  for (const std::string& path : analysis.catalog.copies_of(analysis.view(), driver.library)) {
    if (analysis.subject.place != Subject::Place::image && !contains(path, "/compat/") &&
        !analysis.releases->is_stub_driver(analysis.view(), path)) {
      std::erase(globs, std::string(stack::library_stem(driver.library)) + ".so");
    }
  }
  return globs;
}

}  // namespace

const stack::Framework* Python::framework_named(std::string_view module) const {
  for (const stack::Framework& framework : frameworks) {
    if (framework.recipe->module == module) {
      return &framework;
    }
  }
  return nullptr;
}

Analysis::Analysis(const Subject& the_subject, const Options& the_options, const Control& the_control)
    : subject(the_subject),
      options(the_options),
      control(the_control),
      recipes(stack::load_recipes(options.recipe_files)),
      world{std::make_shared<loader::System>(
                std::make_shared<fs::View>(subject.files, subject.working_directory),
                std::make_shared<elf::Store>(options.parser)),
            subject.variable("LD_LIBRARY_PATH"), subject.variable("LD_PRELOAD"), options.imports},
      configured(loader::configured_directories(view())),
      assumptions(subject.assumptions) {
  loader::validate_cpu(options.cpu);
  if (stack::Release(options.driver).text() != options.driver) {
    throw Failure("--driver " + options.driver + ": not a driver version, such as 535.104.05");
  }
  plan_targets(*this);
  plan_calls(*this);
  put_folders_on_path(*this);
  fill_catalog(*this);

  std::vector<const stack::Environment*> environments;
  environments.reserve(pythons.size());
  for (const Python& python : pythons) {
    environments.push_back(&python.environment);
  }
  owners.emplace(view(), environments);
  releases.emplace(store(), recipes, *owners);
  assumed_libraries = driver_libraries_to_assume(*this);
}

loader::Settings Analysis::settings_for(const World& state) const {
  return {.library_path = state.library_path,
          .preload = state.preload,
          .tunables = subject.variable("GLIBC_TUNABLES"),
          .bind_now = !subject.variable("LD_BIND_NOW").empty(),
          .secure = options.secure,
          .cpu = options.cpu,
          .assumed_libraries = assumed_libraries};
}

std::vector<std::string> entries_of(std::string_view library_path) {
  std::vector<std::string> entries;
  for (const std::string_view entry : split(library_path, ":;")) {
    if (!entry.empty()) {
      entries.emplace_back(entry);
    }
  }
  return entries;
}

std::vector<std::string> system_library_folders(const Analysis& analysis) {
  std::vector<std::string> folders;
  folders.reserve(analysis.configured.size());
  for (const loader::ConfiguredDirectory& entry : analysis.configured) {
    folders.push_back(entry.directory);
  }
  for (const char* pattern : {"lib/*-linux-*", "usr/lib/*-linux-*", "lib64", "usr/lib64", "lib", "usr/lib"}) {
    for (std::string& folder : analysis.view().glob("/", pattern)) {
      folders.push_back(std::move(folder));
    }
  }
  return folders;
}

}  // namespace elfcheck::diagnose
