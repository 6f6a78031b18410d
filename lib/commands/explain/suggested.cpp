#include "explain/suggested.hpp"

#include <algorithm>

#include "explain/matching.hpp"
#include "simulate/hosts.hpp"
#include "simulate/simulation.hpp"

namespace elfcheck::commands {
namespace {

using logs::LoggedError;

/// The modules of a traceback that the target has, the outermost first.
std::vector<std::string> modules_in(const Facts& facts, const LoggedError& error) {
  std::vector<std::string> modules;
  for (const std::string& frame : error.frames) {
    std::string module = replace_all(replace_all(within_site(frame), "/__init__.py", ".py"), "/", ".");
    if (!module.empty() && !module.ends_with("__main__.py") && !on_target(facts, frame).empty()) {
      add_once(modules, module.substr(0, module.size() - 3));
    }
  }
  return modules;
}

/// Without its host a plug-in lacks all of that host's symbols, and so would confirm any log.
std::optional<Setting> opening(const Outcome& usual, const std::string& plug_in, bool is_in_traceback) {
  const Facts& facts = usual.facts;
  Setting in_target{facts.subject, facts.options};
  in_target.options.dlopen.push_back({.name = plug_in});
  bool has_python = false;
  for (const auto& [run, faults, gaps_of_rules] : usual.runs) {
    if (run->plan.then_calls && run->process && !facts.view().same_file(run->plan.path, plug_in)) {
      if (run->plan.python == nullptr) {
        return run->process->is_static() ? std::nullopt : std::optional(in_target);
      }
      has_python = true;
    }
  }
  const simulate::Run hosted = simulate::Simulation(facts).load({.kind = simulate::Plan::Kind::library,
                                                                 .role = Role::folder_library,
                                                                 .path = plug_in,
                                                                 .request = plug_in});
  const std::string program = hosted.process ? hosted.path_of(loader::kProgram) : "";
  // Only a traceback shows that Python was the host.
  if (has_python && is_in_traceback && program.empty() && simulate::host_of(facts, plug_in) == nullptr) {
    return in_target;
  }
  Setting in_host{facts.subject, program.empty() ? facts.options : in_target.options};
  // The folders stay for the search path that they make.
  std::erase_if(in_host.subject.targets,
                [](const Target& each) { return each.kind != Target::Kind::folder; });
  in_host.subject.targets.push_back({.path = program.empty() ? plug_in : program, .is_named = true});
  in_host.options.imports.clear();
  return in_host;
}

}  // namespace

std::vector<Setting> suggested_by(const LoggedError& error, const Outcome& usual) {
  const Facts& facts = usual.facts;
  std::vector<Setting> suggested;
  const auto is_blamed = [&](const recipes::FirstUse& use) { return is_blamed_in_place(use, error); };
  if (!facts.must_use_gpu() &&
      (error.code == Code::first_use || std::ranges::any_of(facts.recipes->first_uses, is_blamed))) {
    suggested.emplace_back(Setting{facts.subject, facts.options}).options.gpus = {"any"};
  }
  if (const std::vector<std::string> modules = modules_in(facts, error);
      !modules.empty() && facts.options.imports.empty() && facts.contents->pythons.size() == 1) {
    Setting& importing = suggested.emplace_back(Setting{facts.subject, facts.options});
    importing.options.imports = {modules.front()};
    add_once(importing.options.imports, modules.back());
  }
  const std::string path = on_target(facts, error.opened.empty() ? error.object : error.opened);
  const elf::Object* file = facts.file(path);
  if (file == nullptr || !file->is_shared_library()) {
    return suggested;
  }
  if (const std::string_view inside = within_site(path); !inside.empty()) {
    // A package opens its own plug-in after its import.
    Setting& importing = suggested.emplace_back(Setting{facts.subject, facts.options});
    if (const std::string top(inside.substr(0, inside.find_first_of("/.")));
        importing.options.imports.empty() && inside[top.size()] == '/') {
      importing.options.imports = {top};
    }
    importing.options.dlopen.push_back({.name = path});
  } else if (std::optional<Setting> setting = opening(usual, path, !error.frames.empty())) {
    suggested.push_back(*std::move(setting));
  }
  return suggested;
}

}  // namespace elfcheck::commands
