#include "simulate/plan.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "fs/path.hpp"

namespace elfcheck::simulate {
namespace {

using Kind = Plan::Kind;

void plan_python(const Facts& facts, const Python& python, Plans& plans) {
  const auto add = [&](Kind kind, const std::string& name, std::vector<std::string> modules) {
    plans.push_back({.kind = kind,
                     .name = name + name_suffix(facts, python),
                     .python = &python,
                     .modules = std::move(modules),
                     .then_calls = kind == Kind::requested_imports});
  };
  if (!facts.imports.empty()) {
    add(Kind::requested_imports, "import " + join(facts.imports, ", "), facts.imports);
    return;
  }
  if (!python.script.empty() || !python.main_module.empty()) {
    const bool is_module = python.script.empty();
    plans.push_back({.kind = Kind::script,
                     .name = is_module ? "python -m " + python.main_module : python.script,
                     .path = python.script,
                     .python = &python,
                     .modules = is_module ? std::vector{python.main_module} : std::vector<std::string>(),
                     .then_calls = true});
    if (!python.checks_all_packages) {
      return;
    }
  }
  if (const std::string& path = python.environment.interpreter; !path.empty()) {
    plans.push_back(
        {.kind = Kind::interpreter, .name = path, .path = path, .python = &python, .then_calls = true});
    if (!python.environment.standard_folders.empty()) {
      add(Kind::standard_library, "the standard library", {});
    }
  }
  // All of them even where wheels are the target: a wheel of libraries can break any framework beside it.
  for (const recipes::Framework& framework : python.frameworks) {
    add(Kind::framework, "import " + framework.recipe->module, {framework.recipe->module});
  }
  for (const python::Package* package : python.packages_to_check) {
    const bool has_recipe = python.framework_named(package->name) != nullptr;
    add(Kind::package, "import " + package->name + (has_recipe ? ".*" : ""), {package->name});
    plans.back().is_top_package = python.top_modules.contains(package->name);
  }
}

void add_privileged_starts(const Facts& facts, Plans& plans) {
  for (std::size_t i = 0, count = plans.size(); i < count && !facts.options.secure; ++i) {
    if ((plans[i].kind == Kind::program || plans[i].kind == Kind::interpreter) && !plans[i].is_unaided &&
        !privilege_of(facts.view(), plans[i].path).empty()) {
      Plan& twin = plans.emplace_back(Plan(plans[i]));
      twin.kind = Kind::program;
      twin.python = nullptr;
      twin.name += ", started by another user";
      twin.is_secure = true;
      twin.then_calls = false;
    }
  }
}

}  // namespace

std::string_view privilege_of(const fs::View& view, const std::string& program) {
  const auto node = view.resolve(program);
  const std::uint32_t mode = node ? node->status.mode : 0;
  return (mode & S_ISUID) != 0                            ? "the set-user-ID bit"
         : (mode & S_ISGID) != 0 && (mode & S_IXGRP) != 0 ? "the set-group-ID bit"
         : (mode & FileStatus::kHasCapabilities) != 0     ? "a file capability"
                                                          : "";
}

Plans plan_scenarios(const Facts& facts) {
  Plans plans;
  for (const facts::TargetContents& target : facts.contents->targets) {
    if (target.python != nullptr) {
      plan_python(facts, *target.python, plans);
    }
    for (const facts::FoundFile& file : target.files) {
      plans.push_back({.kind = file.is_program ? Kind::program : Kind::library,
                       .role = file.role,
                       .name = file.is_program ? file.path : "dlopen " + file.request,
                       .path = file.path,
                       .request = file.request,
                       .then_calls = file.role == Role::named,
                       .company = file.company});
      if (file.is_helped_by_folder) {
        Plan& unaided = plans.emplace_back(Plan(plans.back()));
        unaided.name += ", without its folder on LD_LIBRARY_PATH";
        unaided.is_unaided = true;
      }
    }
  }
  add_privileged_starts(facts, plans);
  if (!facts.options.dlopen.empty() && std::ranges::none_of(plans, &Plan::then_calls)) {
    std::vector<std::string> names;
    std::ranges::transform(facts.options.dlopen, std::back_inserter(names),
                           [](const Dlopen& call) { return std::string(fs::name_of(call.name)); });
    plans.insert(plans.begin(), {.kind = Kind::calls,
                                 .name = "dlopen " + join(names, ", "),
                                 .path = plans.empty() ? "" : plans[0].path,
                                 .then_calls = true});
  }
  return plans;
}

std::string name_suffix(const Facts& facts, const Python& python) {
  return facts.contents->pythons.size() > 1 ? " in " + python.environment.path : "";
}

}  // namespace elfcheck::simulate
