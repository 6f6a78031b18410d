#include "facts/facts.hpp"

#include <algorithm>

#include "cuda/container_runtime.hpp"
#include "cuda/static_runtime.hpp"
#include "elf/sections.hpp"
#include "facts/symbols.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"
#include "target/shelf.hpp"

namespace elfcheck::facts {
namespace {

void add_python_assumptions(Facts& facts) {
  for (const Python& python : facts.contents->pythons) {
    for (const std::string& assumption : python.environment.assumptions) {
      add_once(facts.assumptions, assumption);
    }
    if (!python.missing_requirements.empty()) {
      facts.assumptions.push_back(
          "The wheels require " + join(python.missing_requirements, ", ") +
          ", which were not given. A library that one of them might bring is a warning.");
    }
  }
}

/// The folders go after a --library-path, whose effect on them is what the user asks about, and before a
/// search path that was merely inherited.
void put_folders_on_path(Facts& facts) {
  std::vector<std::string> entries = facts.contents->folders;
  if (entries.empty()) {
    return;
  }
  if (!facts.library_path.empty()) {
    entries.insert(facts.options.library_path ? entries.begin() : entries.end(), facts.library_path);
  }
  facts.library_path = join(entries, ":");
  facts.assumptions.push_back("The folders are on the search path in the order given: LD_LIBRARY_PATH=" +
                              facts.library_path);
  if (facts.subject.place == Subject::Place::host) {
    facts.assumptions.emplace_back(
        "The loader, libc and other system libraries are taken from this host. --root names another system.");
  }
}

void find_libraries(Facts& facts) {
  const fs::View& view = facts.view();
  Catalog catalog;
  std::vector<std::string> folders = entries_of(facts.library_path);
  const auto add_files = [&](const std::vector<std::string>& paths) {
    std::ranges::for_each(paths, [&](const std::string& path) { catalog.add_file(path); });
  };
  const auto add_folders = [&](const std::vector<std::string>& more) {
    folders.insert(folders.end(), more.begin(), more.end());
  };
  add_files(facts.contents->libraries_in_trees);
  for (const Python& python : facts.contents->pythons) {
    add_files(python.packages.libraries);
    if (!python.environment.prefix.empty()) {
      folders.push_back(fs::join_path(python.environment.prefix, "lib"));
    }
  }
  for (const Target& target : facts.subject.targets) {
    if (target.kind == Target::Kind::elf_file) {
      const std::string folder(fs::parent_of(view.real_path(target.path)));
      add_folders({folder, folder + "/lib", folder + "/../lib", folder + "/../lib64"});
    }
  }
  add_folders(system_library_folders(facts));
  facts.toolkits = cuda::find_toolkits(view, facts.subject.variables, folders);
  for (const std::string& toolkit : facts.toolkits) {
    add_folders(cuda::toolkit_library_folders(view, toolkit));
  }
  for (const char* pattern : {"usr/local/lib*", "usr/local/*/lib*", "opt/*/lib*", "usr/lib/wsl/lib"}) {
    add_folders(view.glob("/", pattern));
  }
  for (const std::string& folder : folders) {
    catalog.add_folder(view, folder);
  }
  facts.catalog = std::make_shared<Catalog>(std::move(catalog));
}

/// The driver's own names, and those of the system libraries that it would bring into scope.
bool driver_defines(const Facts& facts, const std::string& library, const std::string& symbol) {
  const recipes::DriverRules& driver = facts.recipes->driver;
  const auto has_it = [&](const std::string& path) {
    const elf::Object* file =
        if_recorded([&] { return facts.file(path); }, static_cast<const elf::Object*>(nullptr));
    return file != nullptr && defines(*file, {symbol});
  };
  return any_glob_matches(driver.libraries, library) &&
         (driver.may_define(library, symbol) ||
          std::ranges::any_of(driver.needs, [&](const std::string& name) {
            const auto copies = facts.catalog->by_name().find(name);
            return copies != facts.catalog->by_name().end() && std::ranges::any_of(copies->second, has_it);
          }));
}

std::shared_ptr<const loader::System> system_of(const Subject& subject, const Options& options,
                                                const Facts* earlier) {
  const auto view = std::make_shared<fs::View>(subject.files, subject.working_directory);
  if (earlier == nullptr) {
    return std::make_shared<loader::System>(view, std::make_shared<elf::Store>(options.parser));
  }
  const bool is_same = earlier->subject.files == subject.files &&
                       earlier->subject.working_directory == subject.working_directory;
  return is_same ? earlier->system : std::make_shared<loader::System>(view, *earlier->system);
}

/// Whether all is equal that the contents are found from.
bool has_same_contents(const Facts& facts, const Facts& earlier) {
  const auto others = [](Variables variables) {
    variables.erase("LD_LIBRARY_PATH");
    variables.erase("LD_PRELOAD");
    return variables;
  };
  return facts.system == earlier.system && facts.recipes == earlier.recipes &&
         facts.subject.targets == earlier.subject.targets &&
         others(facts.subject.variables) == others(earlier.subject.variables) &&
         facts.imports.empty() == earlier.imports.empty() && facts.options.all == earlier.options.all &&
         facts.options.dlopen.empty() == earlier.options.dlopen.empty();
}

void read_contents(Facts& facts, const Facts* earlier) {
  if (earlier != nullptr && has_same_contents(facts, *earlier)) {
    facts.contents = earlier->contents;
    facts.owners = earlier->owners;
    facts.releases = earlier->releases;
    return;
  }
  const auto owners = std::make_shared<installed::Owners>(facts.view());
  // Reading a Python environment leaves a core idle for about as long as the system's database takes.
  const bool has_python =
      std::ranges::count(facts.subject.targets, Target::Kind::python_environment, &Target::kind) != 0;
  facts.control.for_each(has_python ? 2 : 1, [&](std::size_t task) {
    if (task == 0) {
      facts.contents = std::make_shared<Contents>(
          find_contents(facts, earlier != nullptr ? earlier->contents.get() : nullptr));
    } else {
      owners->read_ahead();
    }
  });
  for (const Python& python : facts.contents->pythons) {
    owners->add_site_folders(python.environment.site_folders, python.environment.distributions);
  }
  facts.owners = owners;
  facts.releases = std::make_shared<cuda::ReleaseReader>(facts.store(), *facts.recipes, *owners);
}

}  // namespace

Facts gather(const Subject& subject, const Options& options, const Control& control, const Facts* earlier) {
  const loader::Settings inherited = settings_of(subject, options);
  if (Release(options.driver).text() != options.driver) {
    throw Failure("--driver " + options.driver + ": not a driver version, such as 535.104.05");
  }
  target::require_wheel_folders(options);
  const bool has_same_recipes = earlier != nullptr && earlier->options.recipe_files == options.recipe_files &&
                                earlier->options.built_in_recipes == options.built_in_recipes;
  Facts facts{subject,
              options,
              control,
              has_same_recipes ? earlier->recipes
                               : std::make_shared<recipes::Recipes>(
                                     recipes::load_recipes(options.recipe_files, options.built_in_recipes)),
              system_of(subject, options, earlier),
              inherited.library_path,
              inherited.preload,
              options.imports};
  facts.assumptions = subject.assumptions;
  facts.configured = loader::configured_directories(facts.view());
  facts.learnt = earlier != nullptr ? earlier->learnt : facts.learnt;
  facts.gpus = cuda::parse_gpus(options.gpus);
  read_contents(facts, earlier);
  add_python_assumptions(facts);
  put_folders_on_path(facts);
  find_libraries(facts);

  facts.assumed_libraries = facts.recipes->driver.libraries;
  if (facts.is_image()) {
    facts.awaited_libraries = cuda::jetson_libraries(facts.view(), subject.variables,
                                                     !facts.catalog->starting_with("libcudart.").empty());
  }
  if (!facts.awaited_libraries.empty()) {
    facts.assumptions.push_back("The image is for Jetson, whose runtime is taken to mount " +
                                join(facts.awaited_libraries, ", ") + ".");
  }
  // Where the driver is installed without its unversioned link, as on WSL, that link will stay missing.
  if (has_own_driver(facts)) {
    std::erase(facts.assumed_libraries, std::string(library_stem(facts.recipes->driver.library)) + ".so");
  }
  return facts;
}

Facts with_folders(Facts facts, const std::vector<std::string>& folders) {
  if (!folders.empty()) {
    const auto catalog = std::make_shared<Catalog>(*facts.catalog);
    for (const std::string& folder : folders) {
      as_far_as_recorded([&] { catalog->add_folder(facts.view(), folder); });
    }
    facts.catalog = catalog;
  }
  return facts;
}

bool has_own_driver(const Facts& facts) {
  const std::vector<std::string> copies =
      facts.catalog->copies_of(facts.view(), facts.recipes->driver.library);
  return !facts.is_image() && std::ranges::any_of(copies, [&](const std::string& path) {
    return !contains(path, "/compat/") && !facts.releases->is_stub_driver(facts.view(), path);
  });
}

loader::Settings settings_of(const Subject& subject, const Options& options) {
  loader::validate_cpu(options.cpu);
  return {.library_path = subject.variable("LD_LIBRARY_PATH"),
          .preload = subject.variable("LD_PRELOAD"),
          .tunables = subject.variable("GLIBC_TUNABLES"),
          .bind_now = !subject.variable("LD_BIND_NOW").empty(),
          .secure = options.secure,
          .cpu = options.cpu};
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

std::vector<std::string> system_library_folders(const Facts& facts) {
  std::vector<std::string> folders;
  folders.reserve(facts.configured.size());
  for (const loader::ConfiguredDirectory& entry : facts.configured) {
    folders.push_back(entry.directory);
  }
  for (const char* pattern : {"lib/*-linux-*", "usr/lib/*-linux-*", "lib64", "usr/lib64", "lib", "usr/lib"}) {
    for (std::string& folder : facts.view().glob("/", pattern)) {
      folders.push_back(std::move(folder));
    }
  }
  return folders;
}

}  // namespace elfcheck::facts

elfcheck::loader::Settings elfcheck::Facts::settings() const {
  loader::Settings settings = facts::settings_of(subject, options);
  settings.library_path = library_path;
  settings.preload = preload;
  settings.assumed_libraries = assumed_libraries;
  std::ranges::copy(awaited_libraries, std::back_inserter(settings.assumed_libraries));
  settings.assumed_defines = [this](const std::string& library, std::string_view symbol) {
    return any_glob_matches(awaited_libraries, library) ||
           facts::driver_defines(*this, library, std::string(symbol));
  };
  return settings;
}

const std::optional<std::vector<elfcheck::machine_code::DlopenCall>>& elfcheck::Facts::dlopen_calls(
    const std::string& path) const {
  const elf::Object* object = file(path);
  return learnt->calls.get(object, [&]() -> std::optional<std::vector<machine_code::DlopenCall>> {
    if (object == nullptr || !machine_code::imports_function(*object, "dlopen")) {
      return std::vector<machine_code::DlopenCall>();
    }
    const auto search = [&] {
      const auto opened = view().open(path);
      return opened ? machine_code::dlopen_calls(**opened, control) : std::nullopt;
    };
    return if_recorded(search, std::optional<std::vector<machine_code::DlopenCall>>());
  });
}

bool elfcheck::Facts::hides(const std::string& path, const std::string& symbol) const {
  const std::string& summary = learnt->private_symbols.get(file(path), [&] {
    const auto opened = view().open(path);
    return opened ? fs::summary_of(**opened, elf::private_symbols_summariser()).value_or("") : "";
  });
  return elf::has_private_symbol(summary, symbol);
}

const std::optional<std::vector<elfcheck::elf::Kernels>>& elfcheck::Facts::kernels(
    const std::string& path) const {
  const auto read = [&] {
    const auto opened = view().open(path);
    return opened && file(path) != nullptr ? elf::kernels_in(**opened) : std::nullopt;
  };
  return learnt->kernels.get(file(path),
                             [&] { return if_recorded(read, std::optional<std::vector<elf::Kernels>>()); });
}

std::optional<std::string> elfcheck::Facts::summary(const std::string& path,
                                                    const fs::Summariser& summariser) const {
  const auto read = [&] {
    const auto opened = view().open(path);
    return opened ? fs::summary_of(**opened, summariser) : std::nullopt;
  };
  return if_known(read, std::optional<std::string>());
}

const std::optional<std::string>& elfcheck::Facts::static_runtime(const std::string& path) const {
  const elf::Object* object = file(path);
  return learnt->static_runtimes.get(object, [&]() -> std::optional<std::string> {
    return object != nullptr && cuda::may_hold_runtime(*object)
               ? summary(path, cuda::static_runtime_summariser())
               : "";
  });
}
