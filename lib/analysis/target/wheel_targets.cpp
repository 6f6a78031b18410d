#include "target/wheel_targets.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "archive/failure_context.hpp"
#include "elf/store.hpp"
#include "fs/memory.hpp"
#include "fs/overlay.hpp"
#include "fs/path.hpp"
#include "installed/wheel_tags.hpp"
#include "loader/traits.hpp"
#include "python/environment.hpp"
#include "target/input.hpp"
#include "target/wheel.hpp"

namespace elfcheck::target {
namespace {

// As deep as a real prefix, for libraries that reach the prefix's lib through $ORIGIN/../../..

constexpr const char* kOwnSitePackages = "/wheels/lib/python3/site-packages";

struct Destination {
  InstallScheme scheme;
  installed::WheelHost host;
};

Destination destination_in(const fs::View& view, const Target& target, const Subject& subject) {
  if (target.kind == Target::Kind::site_packages) {
    return {{fs::normalise(target.path + "/../../.."), target.path},
            wheel_host_of(view, python::read_site_packages(view, target.path))};
  }
  const python::Environment environment = python::read_environment(view, target.path, subject.variables);
  for (const std::string& folder : environment.site_folders) {
    if (fs::is_within(folder, environment.prefix) && !has(environment.added_folders, folder) &&
        !contains(folder, "/.local/lib/")) {
      return {{fs::normalise(folder + "/../../.."), folder}, wheel_host_of(view, environment)};
    }
  }
  if (!environment.python) {
    throw Failure(target.path + ": has no site-packages to install wheels into");
  }
  const std::string folder = "lib/python" + environment.python.text() + "/site-packages";
  return {{environment.prefix, fs::join_path(environment.prefix, folder)}, wheel_host_of(view, environment)};
}

/// pip goes by the file's name. The metadata serves for a wheel that has been renamed.
void require_installable(const Wheel& wheel, const std::string& path, const Destination& destination) {
  const std::string named = installed::tag_in_file_name(fs::name_of(path));
  const std::vector<std::string> tags = named.empty() ? wheel.tags : std::vector{named};
  const auto refuses = [&](const installed::WheelHost& host) {
    return !tags.empty() && std::ranges::none_of(tags, [&](const std::string& tag) {
      return installed::is_supported_tag(tag, host);
    });
  };
  if (refuses({})) {
    throw Failure("built for " + tags[0] + ", not for Linux");
  }
  if (const installed::WheelHost& host = destination.host; refuses(host)) {
    std::string system;
    if (!refuses({host.python, host.abi_flags})) {
      system = " on " + host.machine + (host.libc.empty() ? "" : " with " + host.libc) +
               (host.libc_release ? " " + host.libc_release.text() : "");
    }
    throw Failure("built for " + tags[0] + ", which the Python " + host.python.text() + host.abi_flags +
                  " of " + destination.scheme.prefix + " cannot install" + system);
  }
}

/// Adds the files of an installed release to `removed`.
void uninstall(const fs::View& view, const std::string& site_packages, const std::string& distribution,
               StringSet& removed) {
  std::vector<std::string> files;
  for (const std::string& info : view.glob(site_packages, "*.dist-info")) {
    const std::string_view name = fs::name_of(info);
    if (installed::canonical_name(name.substr(0, name.find('-'))) !=
        installed::canonical_name(distribution)) {
      continue;
    }
    files.push_back(real_destination(view, info));
    const auto record = view.read(info + "/RECORD");
    for (const installed::RecordedFile& file :
         installed::read_record(record ? *record : "", site_packages, ",")) {
      if (const auto node = view.resolve_link(file.path); node && node->status.type != FileType::directory) {
        files.push_back(node->real_path);
      }
    }
  }
  removed.insert(files.begin(), files.end());
  // An installer removes the folders that this empties. Left behind, they would be namespace packages.
  std::set<std::string, std::greater<>> folders;
  const std::string site = view.real_path(site_packages);
  for (const std::string& file : files) {
    std::string_view folder = fs::parent_of(file);
    while (folder.size() > site.size() && fs::is_within(folder, site) && folders.emplace(folder).second) {
      folder = fs::parent_of(folder);
    }
  }
  for (const std::string& folder : folders) {
    const auto entries = view.list(folder);
    if (entries && std::ranges::all_of(*entries, [&](const DirectoryEntry& entry) {
          return entry.name == "__pycache__" || removed.contains(fs::join_path(folder, entry.name));
        })) {
      removed.insert(folder);
    }
  }
}

std::vector<Wheel> read_wheels(const std::vector<WheelFile>& files, const Options& options,
                               const Control& control) {
  archive::Reading reading(read_options(options), control);
  reading.begin("reading wheels", 0);
  std::vector<Wheel> wheels(files.size());
  control.for_each(files.size(), [&](std::size_t index) {
    wheels[index] =
        archive::naming(files[index].name, [&] { return read_wheel(*files[index].file, reading); });
  });
  return wheels;
}

}  // namespace

installed::WheelHost wheel_host_of(const fs::View& view, const python::Environment& environment) {
  installed::WheelHost host{environment.python, environment.abi_flags};
  if (host.python[0] == 3 && host.python < Release("3.8") && host.abi_flags.empty()) {
    host.abi_flags = "m";
  }
  const elf::Store store;
  const elf::Object* program =
      environment.interpreter.empty() ? nullptr : store.find(view, environment.interpreter);
  if (program == nullptr) {
    return host;
  }
  host.machine = environment.machine;
  const std::string path = program->interpreter.value_or("");
  const elf::Object* file = path.empty() ? nullptr : store.find(view, path);
  if (const auto traits = file != nullptr ? loader::probe_traits(view, path, *file) : std::nullopt) {
    host.libc = traits->musl ? "musl" : "glibc";
    host.libc_release = traits->musl ? Release() : Release("2." + std::to_string(traits->release));
  }
  return host;
}

std::string real_destination(const fs::View& view, std::string_view path) {
  std::string_view existing = fs::parent_of(path);
  while (existing.size() > 1 && !view.is_directory(existing)) {
    existing = fs::parent_of(existing);
  }
  return fs::normalise(view.real_path(existing) + "/" + std::string(path.substr(existing.size())));
}

void lay_wheels(Subject& subject, const std::vector<const Wheel*>& wheels, const InstallScheme& scheme) {
  const fs::View view(subject.files, subject.working_directory);
  const auto installed = std::make_shared<fs::MemoryFileSystem>();
  StringSet removed;
  for (const Wheel* wheel : wheels) {
    uninstall(view, scheme.site_packages, wheel->distribution, removed);
    for (const archive::Entry& entry : wheel->entries) {
      installed->add_file(real_destination(view, installed_path(entry.path, scheme)), entry.contents.file,
                          entry.mode);
    }
  }
  subject.files = fs::overlay(subject.files, installed, std::move(removed));
  if (subject.layer_of) {
    subject.layer_of = [below = std::move(subject.layer_of), installed](const std::string& path) {
      return installed->open(path) ? std::nullopt : below(path);
    };
  }
}

Target install_wheels(Subject& subject, const std::vector<WheelFile>& files,
                      const std::optional<Target>& environment, const Options& options,
                      const Control& control) {
  const fs::View view(subject.files, subject.working_directory);
  const Destination destination = environment ? destination_in(view, *environment, subject)
                                              : Destination{{kWheelsOwnPrefix, kOwnSitePackages}};
  const InstallScheme& scheme = destination.scheme;
  Target target =
      environment.value_or(Target{.kind = Target::Kind::site_packages, .path = scheme.site_packages});
  const std::vector<Wheel> wheels = read_wheels(files, options, control);

  StringSet distributions;
  std::vector<const Wheel*> all;
  for (std::size_t index = 0; index < wheels.size(); ++index) {
    const Wheel& wheel = wheels[index];
    archive::naming(files[index].name, [&] {
      require_installable(wheel, files[index].name, destination);
      if (!distributions.insert(installed::canonical_name(wheel.distribution)).second) {
        throw Failure("a second wheel of " + wheel.distribution + ", and only one can be installed");
      }
    });
    target.distributions.push_back(wheel.distribution);
    all.push_back(&wheel);
  }
  if (!environment) {
    subject.files = fs::overlay(subject.files, nullptr, {kWheelsOwnPrefix});
  }
  lay_wheels(subject, all, scheme);
  subject.assumptions.push_back(
      "The wheels were taken as installed in " + scheme.site_packages +
      (environment
           ? "."
           : ", with no other package, and with the system libraries of " +
                 std::string(subject.place == Subject::Place::host ? "this machine." : "the target.")));
  return target;
}

}  // namespace elfcheck::target
