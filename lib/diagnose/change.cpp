#include "diagnose/change.hpp"

#include "diagnose/shell.hpp"
#include "fs/memory.hpp"
#include "fs/overlay.hpp"
#include "fs/path.hpp"

namespace elfcheck::diagnose {
namespace {

std::string entry_path(const fs::View& view, const std::string& path) {
  return fs::join_path(view.real_path(fs::parent_of(path)), fs::name_of(path));
}

std::shared_ptr<const FileSystem> changed_files(const Analysis& analysis, const Change& change) {
  const fs::View& view = analysis.view();
  if (change.kind == Change::Kind::ldconfig) {
    return loader::after_ldconfig(*analysis.world.system);
  }
  if (change.links.empty() && change.removed.empty() && change.made_readable.empty()) {
    return nullptr;
  }
  const auto upper = std::make_shared<fs::MemoryFileSystem>();
  for (const stack::BrokenLink& link : change.links) {
    upper->add_symlink(entry_path(view, link.path), link.target);
  }
  if (const auto file = view.open(change.made_readable); file && !change.made_readable.empty()) {
    upper->add_file(view.real_path(change.made_readable), *file);
  }
  StringSet removed;
  for (const std::string& path : change.removed) {
    removed.insert(entry_path(view, path));
  }
  return fs::overlay(view.filesystem(), upper, std::move(removed));
}

}  // namespace

World apply(const Analysis& analysis, const Change& change) {
  const World& before = analysis.world;
  World world{before.system, change.library_path.value_or(before.library_path),
              change.preload.value_or(before.preload), change.imports.value_or(before.imports)};
  if (auto files = changed_files(analysis, change)) {
    world.system = std::make_shared<loader::System>(
        std::make_shared<fs::View>(std::move(files), analysis.view().working_directory()), *before.system);
  }
  return world;
}

Fix fix_for(const Analysis& analysis, const Change& change) {
  Fix fix{.description = change.description, .command = change.command};
  for (const auto& [name, value] :
       {std::pair("LD_LIBRARY_PATH", change.library_path), std::pair("LD_PRELOAD", change.preload)}) {
    if (value) {
      fix.command = set_variable(analysis.subject.place, name, *value);
      fix.env[name] = value->empty() ? std::nullopt : value;
    }
  }
  return fix;
}

std::string pip_command(const Analysis& analysis, const stack::Owner& owner, const std::string& arguments) {
  std::string command = "pip " + arguments;
  bool asks = arguments.starts_with("uninstall");
  for (const Python& python : analysis.pythons) {
    const stack::Environment& environment = python.environment;
    if (has(environment.site_folders, fs::parent_of(owner.record)) && !environment.interpreter.empty()) {
      const bool needs_uv = owner.distribution != nullptr && owner.distribution->installer == "uv" &&
                            environment.find_distribution({"pip"}) == nullptr;
      const std::string interpreter = shell_word(environment.interpreter);
      command = needs_uv ? "uv " + command + " --python " + interpreter : interpreter + " -m " + command;
      asks = asks && !needs_uv;
      break;
    }
  }
  return run_command(analysis.subject.place, asks ? command + " -y" : command);
}

}  // namespace elfcheck::diagnose
