#include "python/environment.hpp"

#include <algorithm>

#include "fs/excerpt.hpp"
#include "fs/path.hpp"
#include "fs/release_in_file.hpp"
#include "installed/marker.hpp"
#include "python/abi.hpp"
#include "python/editable.hpp"
#include "python/site.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::python {
namespace {

std::string grandparent_of(std::string_view path) { return std::string(fs::parent_of(fs::parent_of(path))); }

Variables settings_in(std::string_view text) {
  Variables settings;
  for (const std::string_view line : trimmed_lines(text)) {
    if (const std::size_t equals = line.find('='); equals != std::string_view::npos) {
      settings[to_lower(trim(line.substr(0, equals)))] = trim(line.substr(equals + 1));
    }
  }
  return settings;
}

/// The other settings of a pyvenv.cfg include the command line that made it.
std::string used_settings(std::string_view text) {
  const Variables all = settings_in(text);
  std::string kept;
  for (const char* key : {"home", "include-system-site-packages", "version", "version_info"}) {
    if (const auto found = all.find(key); found != all.end()) {
      kept += found->first + " = " + found->second + "\n";
    }
  }
  return kept;
}

std::string end_of_links(const fs::View& view, std::string path) {
  constexpr int kMaxLinks = 40;
  for (int i = 0; i < kMaxLinks; ++i) {
    const auto target = view.read_link(path);
    if (!target) {
      break;
    }
    path = fs::join_path(fs::parent_of(path), *target);
  }
  return path;
}

void find_interpreter(const fs::View& view, Environment& environment) {
  std::vector<std::string> candidates{fs::join_path(environment.prefix, "bin/python"),
                                      fs::join_path(environment.prefix, "bin/python3")};
  for (const std::string& path : view.glob(environment.prefix, "bin/python?.*")) {
    if (const std::string_view name = fs::name_of(path); !contains(name, "-")) {
      candidates.push_back(path);
    }
  }
  if (environment.python) {
    candidates.insert(candidates.begin(),
                      fs::join_path(environment.prefix, "bin/python" + environment.python.text()));
  }
  for (const std::string& path : candidates) {
    if (view.is_file(path)) {
      environment.interpreter = path;
      return;
    }
  }
  for (const std::string& path : candidates) {
    if (note_if_denied(view.resolve(path), path, environment)) {
      return;
    }
    if (view.read_link(path)) {
      const installed::Defect defect{path, "it is a dead link to " + end_of_links(view, path)};
      if (view.is_file(fs::join_path(environment.prefix, "pyvenv.cfg"))) {
        environment.lost_interpreter = defect;
      } else {
        environment.defects.push_back(defect);
      }
      return;
    }
  }
}

Release find_python_release(const fs::View& view, const Environment& environment, const Variables& venv) {
  if (Release release = release_in_name(view.real_path(environment.interpreter));
      release && !environment.interpreter.empty()) {
    return release;
  }
  for (const char* key : {"version", "version_info"}) {
    const Release release = Release(value_of(venv, key)).first(2);
    if (release.size() == 2 && !view.glob(environment.prefix, "lib*/python" + release.text() + "*").empty()) {
      return release;
    }
  }
  Release newest;
  for (const std::string& folder : view.glob(environment.prefix, "lib*/python*/*-packages")) {
    // conda links python3.1 to the real folder.
    newest = std::max(newest, release_in_name(view.real_path(fs::parent_of(folder))));
  }
  return newest;
}

/// A free-threaded build has folders of its own, though its program may have the ordinary name.
void find_abi_flags(const fs::View& view, Environment& environment) {
  environment.abi_flags = abi_flags_in_name(view.real_path(environment.interpreter));
  if (!environment.abi_flags.empty() || environment.python < Release("3.13")) {
    return;
  }
  const std::string folder = fs::join_path(environment.prefix, "lib/python" + environment.python.text());
  as_far_as_recorded([&] {
    if (view.is_directory(folder + "t") &&
        (!view.is_directory(folder) || view.same_file(folder, folder + "t") ||
         (view.exists(folder + "t/os.py") && !view.exists(folder + "/os.py")))) {
      environment.abi_flags = "t";
    }
  });
}

void find_standard_library(const fs::View& view, const std::string& base, Environment& environment) {
  environment.base_prefix = base;
  for (const char* library : {"lib64/", "lib/"}) {
    const std::string folder = fs::join_path(base, library + library_folder_name(environment));
    as_far_as_recorded([&] {
      if (view.is_directory(folder + "/lib-dynload") || view.exists(folder + "/os.py")) {
        environment.standard_folders = {folder, folder + "/lib-dynload"};
      }
    });
  }
}

Release release_of_base(const fs::View& view, const Environment& environment) {
  constexpr std::string_view kPackage = "python-";
  const std::string& base = environment.base_prefix;
  const std::string short_release = environment.python.text();
  for (const std::string& path : view.glob(base, "conda-meta/python-" + short_release + ".*.json")) {
    return Release(fs::name_of(path).substr(kPackage.size()));
  }
  for (const char* flags : {"", "t", "m"}) {
    const std::string header =
        fs::join_path(base, "include/python" + short_release + flags + "/patchlevel.h");
    if (Release release = fs::release_in_file(view, header, "PY_VERSION", std::size_t{64} << 10)) {
      return release;
    }
  }
  return {};
}

/// The base comes first, as it may have been upgraded since the venv was made.
void find_full_release(const fs::View& view, const Variables& venv, Environment& environment) {
  const Release of_base = environment.base_prefix.empty()
                              ? Release()
                              : if_recorded([&] { return release_of_base(view, environment); }, Release());
  for (const Release& release :
       {of_base, Release(value_of(venv, "version")), Release(value_of(venv, "version_info"))}) {
    if (release.size() >= 3 && release.first(2) == environment.python) {
      environment.full_release = release.first(3);
      return;
    }
  }
}

/// Python reads such a variable as a number, and any other text as 1.
bool is_switched_on(const Variables& variables, const std::string& name) {
  const std::string value = value_of(variables, name);
  std::string_view digits =
      std::string_view(value).substr(std::min(value.find_first_not_of(" \t"), value.size()));
  if (digits.starts_with('+') || digits.starts_with('-')) {
    digits.remove_prefix(1);
  }
  return !value.empty() && (digits.empty() || digits.find_first_not_of('0') != std::string_view::npos);
}

void add_user_site(const Variables& variables, SiteBuilder& sites, Environment& environment) {
  std::string base = value_of(variables, "PYTHONUSERBASE");
  if (const std::string home = value_of(variables, "HOME"); base.empty() && !home.empty()) {
    base = fs::join_path(home, ".local");
  }
  // Before 3.7 any value counted.
  const bool is_off = environment.python < Release("3.7") ? !value_of(variables, "PYTHONNOUSERSITE").empty()
                                                          : is_switched_on(variables, "PYTHONNOUSERSITE");
  if (!base.empty() && !is_off) {
    const std::string folder =
        fs::join_path(base, "lib/" + library_folder_name(environment) + "/site-packages");
    environment.user_site = folder;
    as_far_as_recorded([&] { sites.add_site(folder); });
  }
}

void note_start_up_code(Environment& environment) {
  for (const auto& [file, code] : environment.start_up_code) {
    if (contains(code, "editable") || contains(code, "sys.path") || contains(code, "addsitedir")) {
      add_once(environment.gaps, gaps::Gap{gaps::Reason::start_up_code, file});
    }
  }
}

/// PyPy and GraalPy keep their packages elsewhere, and name their extension modules otherwise.
void note_other_interpreter(const fs::View& view, Environment& environment) {
  const std::string program = environment.interpreter.empty() ? "" : view.real_path(environment.interpreter);
  for (const std::string stem : {"pypy", "graalpy"}) {
    const auto has_its_folder = [&] {
      return environment.site_folders.empty() &&
             !view.glob(environment.prefix, "lib/" + stem + "*/site-packages").empty();
    };
    if (fs::name_of(program).starts_with(stem) || if_known(has_its_folder, false)) {
      environment.gaps.push_back(
          {.reason = gaps::Reason::other_interpreter, .file = environment.path, .cuts_short = true});
      return;
    }
  }
}

void read_distributions(const fs::View& view, Environment& environment) {
  const Variables values = environment.marker_values();
  for (const std::string& folder : environment.site_folders) {
    for (const std::string& path : view.glob(folder, "*-info")) {
      // pip renames what it is replacing to start with a tilde.
      if ((path.ends_with(".dist-info") || path.ends_with(".egg-info")) &&
          !fs::name_of(path).starts_with('~')) {
        environment.distributions.push_back(installed::read_distribution(view, path, environment.defects));
        std::erase_if(environment.distributions.back().requirements, [&](const std::string& requirement) {
          return !installed::requirement_applies(requirement, values).value_or(true);
        });
      }
    }
  }
}

}  // namespace

Variables Environment::marker_values() const {
  Variables values{{"os_name", "posix"},
                   {"sys_platform", python[0] == 2 ? "linux2" : "linux"},
                   {"platform_system", "Linux"},
                   {"implementation_name", "cpython"},
                   {"platform_python_implementation", "CPython"},
                   {"platform_machine", machine},
                   {"python_version", (python ? python : release_in_suffixes(extension_suffixes)).text()},
                   {"python_full_version", full_release.text()},
                   {"implementation_version", full_release.text()}};
  std::erase_if(values, [](const auto& entry) { return entry.second.empty(); });
  return values;
}

const installed::Distribution* Environment::find_distribution(const std::vector<std::string>& globs) const {
  for (const std::string& glob : globs) {
    for (const installed::Distribution& distribution : distributions) {
      if (glob_matches(glob, distribution.name)) {
        return &distribution;
      }
    }
  }
  return nullptr;
}

std::string Environment::find_file(const fs::View& view, std::string_view pattern) const {
  for (const std::string& folder : site_folders) {
    if (const std::vector<std::string> matches = view.glob(folder, pattern); !matches.empty()) {
      return matches.front();
    }
  }
  return {};
}

Environment read_environment(const fs::View& view, const std::string& path, const Variables& variables) {
  Environment environment{.path = path, .prefix = path};
  if (view.is_directory(path)) {
    find_interpreter(view, environment);
  } else {
    environment.interpreter = path;
    // A link to an interpreter makes an environment of its own only beside a pyvenv.cfg.
    const bool in_venv = view.is_file(fs::join_path(grandparent_of(path), "pyvenv.cfg"));
    environment.prefix = grandparent_of(in_venv ? path : view.real_path(path));
  }
  const std::string configuration = fs::join_path(environment.prefix, "pyvenv.cfg");
  const bool is_venv = view.is_file(configuration);
  const auto settings = fs::read_excerpt(view, configuration, "venv-settings", used_settings);
  const Variables venv = settings ? settings_in(*settings) : Variables();
  note_if_denied(settings, configuration, environment);
  environment.python = find_python_release(view, environment, venv);
  find_abi_flags(view, environment);

  std::string base = environment.prefix;
  if (const std::string home = value_of(variables, "PYTHONHOME"); !home.empty()) {
    base = home.substr(0, home.find(':'));
  } else if (is_venv && !environment.interpreter.empty() && view.read_link(environment.interpreter)) {
    base = grandparent_of(view.real_path(environment.interpreter));
  } else if (is_venv && venv.contains("home")) {
    base = fs::parent_of(venv.at("home"));
  }
  find_standard_library(view, base, environment);
  find_full_release(view, venv, environment);

  SiteBuilder sites(view, environment);
  sites.add_python_path(value_of(variables, "PYTHONPATH"));
  sites.add_standard_library();
  if (is_venv) {
    sites.add_prefix(environment.prefix);
  }
  const std::string shared = value_of(venv, "include-system-site-packages");
  if (!is_venv || to_lower(shared) == "true") {
    add_user_site(variables, sites, environment);
    sites.add_prefix(base);
  }
  note_other_interpreter(view, environment);
  identify_abi(view, environment);
  read_editable_installs(view, environment);
  note_start_up_code(environment);
  read_distributions(view, environment);
  return environment;
}

Environment read_site_packages(const fs::View& view, const std::string& path) {
  Environment environment{.path = path, .python = release_in_name(fs::parent_of(path))};
  if (environment.python) {
    environment.prefix = fs::parent_of(grandparent_of(path));
    environment.abi_flags = abi_flags_in_name(fs::parent_of(path));
    find_interpreter(view, environment);
    const Release found = release_in_name(view.real_path(environment.interpreter));
    if (found && found != environment.python) {
      environment.interpreter.clear();
    }
    if (!environment.interpreter.empty()) {
      find_standard_library(view, grandparent_of(view.real_path(environment.interpreter)), environment);
    }
  }
  find_full_release(view, {}, environment);
  SiteBuilder sites(view, environment);
  sites.add_standard_library();
  sites.add_site(path);
  identify_abi(view, environment);
  read_editable_installs(view, environment);
  note_start_up_code(environment);
  read_distributions(view, environment);
  return environment;
}

}  // namespace elfcheck::python
