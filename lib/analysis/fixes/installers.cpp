#include "fixes/installers.hpp"

#include <algorithm>

#include "container/entry_point.hpp"
#include "fs/path.hpp"
#include "support/failure.hpp"

namespace elfcheck::fixes {
namespace {

bool exists(const Facts& facts, const std::string& path, bool if_unrecorded = false) {
  return if_known([&] { return facts.view().exists(path); }, if_unrecorded);
}

bool is_on_path(const Facts& facts, const std::string& program, bool if_unrecorded) {
  return std::ranges::any_of(
      facts::entries_of(facts.subject.variable("PATH") + ":" + container::kDefaultPath),
      [&](const std::string& folder) {
        return exists(facts, fs::join_path(folder, program), if_unrecorded);
      });
}

const python::Environment* environment_of(const Facts& facts, const std::string& site) {
  for (const Python& python : facts.contents->pythons) {
    if (has(python.environment.site_folders, site) && !python.environment.interpreter.empty()) {
      return &python.environment;
    }
  }
  return nullptr;
}

bool has_standard_file(const Facts& facts, const python::Environment& environment, const char* name) {
  return std::ranges::any_of(environment.standard_folders, [&](const std::string& folder) {
    return exists(facts, fs::join_path(folder, name));
  });
}

/// pip has had --python since 22.3.
bool has_base_pip(const Facts& facts, const python::Environment& environment) {
  const auto look = [&] {
    for (const std::string& pattern :
         {"lib/python" + environment.python.first(2).text(), std::string("lib/python3")}) {
      for (const std::string& info :
           facts.view().glob(environment.base_prefix, pattern + "/*-packages/pip-*.dist-info")) {
        if (Release(fs::name_of(info).substr(std::string_view("pip-").size())) >= Release("22.3")) {
          return true;
        }
      }
    }
    return false;
  };
  return !environment.base_prefix.empty() && if_known(look, false);
}

}  // namespace

bool can_run(const Facts& facts, const std::string& program) {
  return !facts.is_image() || is_on_path(facts, program, true);
}

Installer installer_for(const Facts& facts, const std::string& site) {
  using Kind = Installer::Kind;
  const python::Environment* environment = environment_of(facts, site);
  const bool has_pip = environment != nullptr && environment->find_distribution({"pip"}) != nullptr;
  if (environment == nullptr || (facts.subject.place == Subject::Place::root && !has_pip)) {
    return {can_run(facts, "uv") ? Kind::uv_target : Kind::none};
  }
  const bool is_venv = environment->prefix != environment->base_prefix;
  Installer installer{
      .interpreter = environment->interpreter,
      .is_externally_managed = !is_venv && has_standard_file(facts, *environment, "EXTERNALLY-MANAGED"),
      .is_user_site = site == environment->user_site};
  const bool is_uvs =
      std::ranges::count(environment->distributions, "uv", &installed::Distribution::installer) != 0;
  const std::string base = environment->base_prefix + "/bin/python" + environment->python.first(2).text();
  const bool prefers_uv = is_uvs && can_run(facts, "uv");
  if (has_pip) {
    installer.kind = Kind::own_pip;
  } else if (!prefers_uv && is_venv && has_base_pip(facts, *environment) && exists(facts, base)) {
    installer.kind = Kind::base_pip;
    installer.base_interpreter = base;
  } else if (!prefers_uv && is_venv && has_standard_file(facts, *environment, "ensurepip/__init__.py")) {
    installer.kind = Kind::ensurepip;
  } else if (prefers_uv || is_on_path(facts, "uv", false)) {
    installer.kind = Kind::uv;
  }
  return installer;
}

std::optional<Project> project_of(const Facts& facts, const std::string& home) {
  if (facts.subject.place == Subject::Place::root) {
    return std::nullopt;
  }
  if (const std::size_t at = home.find("/.pixi/envs/"); at != std::string::npos) {
    return can_run(facts, "pixi") ? std::optional(Project{Project::Kind::pixi, home.substr(0, at)})
                                  : std::nullopt;
  }
  const std::size_t at = home.rfind("/.venv/lib");
  const std::string folder = home.substr(0, at);
  if (at != std::string::npos && exists(facts, folder + "/uv.lock") && can_run(facts, "uv")) {
    return Project{Project::Kind::uv, folder};
  }
  if (at != std::string::npos && exists(facts, folder + "/poetry.lock") && can_run(facts, "poetry")) {
    return Project{Project::Kind::poetry, folder};
  }
  return std::nullopt;
}

}  // namespace elfcheck::fixes
