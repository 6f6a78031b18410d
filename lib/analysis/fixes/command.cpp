// Spells a change for the place where the target is.
#include <elf.h>
#include <fmt/core.h>

#include <algorithm>

#include "fixes/change.hpp"
#include "fixes/installers.hpp"
#include "fixes/shell.hpp"
#include "fs/path.hpp"

namespace elfcheck::fixes {
namespace {

using installed::Manager;
using How = ChangePackages::How;

#if defined(__x86_64__)
constexpr std::uint16_t kOwnMachine = EM_X86_64;
#elif defined(__aarch64__)
constexpr std::uint16_t kOwnMachine = EM_AARCH64;
#else
constexpr std::uint16_t kOwnMachine = EM_NONE;
#endif

/// An extended regular expression for sed that matches just this text.
std::string as_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    if (contains(R"(\/.[*^$+?(){}|)", {&c, 1})) {
      pattern += '\\';
    }
    pattern += c;
  }
  return pattern;
}

class Speller {
 public:
  explicit Speller(const Facts& facts)
      : facts_(facts), is_root_(facts.subject.place == Subject::Place::root) {}

  /// It named a file that no disk has.
  bool is_imaginary() const { return is_imaginary_; }

  std::string operator()(const SetVariable& change) {
    if (facts_.is_image() && !(facts_.subject.script_sets_paths && change.name.starts_with("LD_"))) {
      return dockerfile_env(change.name, change.value);
    }
    return change.value.empty() ? "unset " + change.name
                                : "export " + change.name + "=" + shell_word(change.value);
  }

  std::string operator()(const Relink& change) {
    std::vector<std::string> commands;
    commands.reserve(change.links.size());
    for (const facts::BrokenLink& link : change.links) {
      commands.push_back(link_command(link));
    }
    return run(join(commands, " && "));
  }

  std::string operator()(const ReorderImports& change) {
    return run(fmt::format("{} -c {}", inside(change.interpreter.empty() ? "python" : change.interpreter),
                           shell_word("import " + join(change.order, "; import "))));
  }

  /// This machine's ldconfig would leave the libraries of another machine out of the cache.
  std::string operator()(const RunLdconfig& change) {
    return run(is_root_ && change.machine == kOwnMachine ? "ldconfig -r " + root() : inside("ldconfig"));
  }

  std::string operator()(const Permit& change) {
    return run(fmt::format("chmod {} {}",
                           change.right == Permit::Right::read ? "a+r"
                           : facts_.subject.user.empty()       ? "+x"
                                                               : "a+x",
                           word(is_root_ ? facts_.view().real_path(change.path) : change.path)));
  }

  std::string operator()(const Remove& change) { return run("rm -- " + word(change.path)); }

  std::string operator()(const RemoveMountPoints& change) { return run("rm" + words(change.paths)); }

  std::string operator()(const PatchFile& change) {
    return run(fmt::format("patchelf {} {}",
                           change.what == PatchFile::What::set_runpath
                               ? "--set-rpath " + shell_word(change.runpath)
                               : "--clear-execstack",
                           word(facts_.view().real_path(change.path))));
  }

  /// sed would put a file in the place of a link.
  std::string operator()(const ConvertLineEndings& change) {
    return run("sed -i 's/\\r$//' " + word(facts_.view().real_path(change.path)));
  }

  /// Only the environment's own interpreter keeps an installer off the user's other environments, and a
  /// root's may not run here. Without one, the command removes just what the what-if view does.
  std::string operator()(const Uninstall& change) {
    const installed::Distribution& wheel = *change.wheel;
    if (const Installer installer = installer_for(facts_, std::string(fs::parent_of(wheel.metadata_path)));
        !installer.interpreter.empty() && installer.kind != Installer::Kind::none && !is_root_) {
      return run(pip(installer, "uninstall " + shell_word(wheel.name)) +
                 (installer.kind == Installer::Kind::uv ? "" : " -y"));
    }
    std::vector<std::string> paths;
    for (const installed::RecordedFile& library : wheel.libraries) {
      if (facts_.view().resolve_link(library.path)) {
        paths.push_back(library.path);
      }
    }
    paths.push_back(wheel.metadata_path);
    return run("rm -r --" + words(paths));
  }

  std::string operator()(const DropPreload& change) {
    const std::string file = word(facts_.view().real_path(kPreloadFile));
    if (change.has_comments) {
      // Writing the file anew would lose the comments. The script runs again for each repeat of the entry.
      const std::string script =
          fmt::format(R"(s/^(([^#]*[:[:blank:]])?){}([#:[:blank:]]|$)/\1\3/)", as_pattern(change.entry));
      return run("sed -i -E -e :again -e " + shell_word(script) + " -e 't again' " + file);
    }
    return run(change.kept_lines.empty() ? "rm -- " + file
                                         : "printf '%s\\n'" + quoted(change.kept_lines) + " > " + file);
  }

  std::string operator()(const ChangePackages& change) {
    // The names come from the target's metadata, and must not pass for options or paths.
    const auto is_name = [](const std::string& text) {
      return !text.empty() && is_identifier_character(text[0]) && !contains(text, "/");
    };
    if (change.lacks_source || !std::ranges::all_of(change.install, is_name) ||
        !std::ranges::all_of(change.remove, is_name) || change.channel.starts_with('-')) {
      return {};
    }
    const std::optional<Project> project =
        change.home.empty() || change.how == How::reinstall ? std::nullopt : project_of(facts_, change.home);
    const std::string command = project                            ? in_project(*project, change)
                                : change.manager == Manager::pip   ? with_pip(change)
                                : change.manager == Manager::conda ? with_conda(change)
                                                                   : with_system(change);
    if (command.empty()) {
      return {};
    }
    if (change.folders.empty() || facts_.is_image()) {
      return run(command);
    }
    return command + " && " + (*this)(path_with(facts_, change.folders));
  }

 private:
  /// It destroys no file that might be the only one of its kind.
  std::string link_command(const facts::BrokenLink& link) {
    using Kind = facts::Lookalike::Kind;
    const std::string operands = fmt::format("-- {} {}", shell_word(link.target), word(link.path));
    const auto node = facts_.view().resolve_link(link.path);
    if (!node || node->status.type != FileType::regular) {
      return "ln -sfn " + operands;
    }
    const std::optional<facts::Lookalike> occupant = facts::lookalike_at(facts_.view(), link.path);
    if (!occupant) {
      // A library, of which only the size has been compared.
      const std::string twin = fs::join_path(fs::parent_of(link.path), link.target);
      return fmt::format("cmp -- {} {} && ln -sfn {}", word(twin), word(link.path), operands);
    }
    const bool is_placeholder = occupant->kind == Kind::empty || occupant->kind == Kind::flattened_link ||
                                occupant->kind == Kind::lfs_pointer;
    return (is_placeholder ? "ln -sfn " : "ln -sfn -b ") + operands;
  }

  /// A build step runs as the image's user, who may change little.
  std::string run(const std::string& command) const {
    const std::string& user = facts_.subject.user;
    return !facts_.is_image()       ? command
           : !can_run(facts_, "sh") ? ""
           : user.empty()           ? "RUN " + command
                                    : fmt::format("RUN {}  # before USER {}", command, shell_word(user));
  }

  /// Where the folder is not known, the shell refuses the command until the user has set ROOT.
  std::string root() const {
    return facts_.subject.root_folder.empty() ? R"("${ROOT:?}")" : shell_word(facts_.subject.root_folder);
  }

  /// An absolute link inside a root would lead the command out of it, so links are resolved here.
  std::string word(const std::string& path) {
    is_imaginary_ = is_imaginary_ || fs::is_within(path, kWheelsOwnPrefix);
    if (!is_root_) {
      return shell_word(path);
    }
    const std::string& folder = facts_.subject.root_folder;
    return (folder.empty() ? root() : "") + shell_word(folder + entry_path(facts_.view(), path));
  }

  std::string words(const std::vector<std::string>& paths) {
    std::string text;
    for (const std::string& path : paths) {
      text += " " + word(path);
    }
    return text;
  }

  std::string inside(const std::string& program) const {
    return (is_root_ ? "chroot " + root() + " " : "") + shell_word(program);
  }

  static std::string quoted(const std::vector<std::string>& texts) {
    std::string text;
    for (const std::string& each : texts) {
      text += " " + shell_word(each);
    }
    return text;
  }

  std::string pip(const Installer& installer, const std::string& arguments) const {
    const std::string python = inside(installer.interpreter);
    switch (installer.kind) {
      case Installer::Kind::uv:
        return "uv pip " + arguments + (installer.is_externally_managed ? " --break-system-packages" : "") +
               " --python " + python;
      case Installer::Kind::base_pip:
        return fmt::format("{} -m pip --python {} {}", inside(installer.base_interpreter), python, arguments);
      case Installer::Kind::ensurepip:
        return fmt::format("{0} -m ensurepip && {0} -m pip {1}", python, arguments);
      default:
        // A pip from before PEP 668 would refuse the option, and passes over the variable.
        return (installer.is_externally_managed ? "PIP_BREAK_SYSTEM_PACKAGES=1 " : "") + python + " -m pip " +
               arguments;
    }
  }

  /// Where the packages come from, if that is not the installer's usual index.
  std::string source_of(const ChangePackages& change, bool is_uv, bool runs_on_host) const {
    if (!change.find_links.empty()) {
      std::string options = change.needs_index ? "" : " --no-index";
      for (const std::string& folder : change.find_links) {
        options += " --find-links " + shell_word(folder);
      }
      // Elsewhere that folder is not at hand, and the variable has the user say where the wheels are.
      return runs_on_host ? options : R"( --find-links "${WHEELS:?a folder there with these wheels}")";
    }
    const auto is_set = [&](const char* name) {
      return facts_.options.environment.contains(std::string(is_uv ? "UV_" : "PIP_") + name);
    };
    const bool is_plain =
        std::ranges::all_of(change.build, [](char c) { return is_identifier_character(c) || c == '.'; });
    if (change.build.empty() || !is_plain || is_set("FIND_LINKS") || is_set("EXTRA_INDEX_URL")) {
      return {};
    }
    const bool is_torch = std::ranges::any_of(
        change.install, [](const std::string& each) { return each.starts_with("torch"); });
    return is_uv && is_torch
               ? " --torch-backend " + change.build
               : fmt::format(R"( --extra-index-url "${{INDEX_URL:?the index of the +{} builds}}")",
                             change.build);
  }

  std::string with_pip(const ChangePackages& change) {
    const Installer installer = installer_for(facts_, change.home);
    if (installer.kind == Installer::Kind::none) {
      return {};
    }
    const bool has_installer = installer.kind != Installer::Kind::uv_target;
    const bool is_uv = !has_installer || installer.kind == Installer::Kind::uv;
    const auto spell = [&](const std::string& arguments) {
      // pip's --target does not merge into a folder that wheels share, and uv's does.
      return has_installer ? pip(installer, arguments)
                           : fmt::format("uv pip {} --target {}", arguments,
                                         word(facts_.view().real_path(change.home)));
    };
    std::string wanted = source_of(change, is_uv, !facts_.is_image() && (!is_root_ || !has_installer)) +
                         quoted(change.install);
    if (const installed::Origin& origin = change.origin; !origin.path.empty()) {
      wanted = (origin.kind == installed::Origin::Kind::editable ? " -e " : " ") +
               (has_installer ? shell_word(origin.path) : word(facts_.view().real_path(origin.path)));
    }
    const std::string install =
        spell((change.how == How::reinstall ? "install --force-reinstall --no-deps"
               : change.how == How::upgrade ? "install --upgrade"
               : change.is_exact            ? "install --no-deps"
                                            : "install") +
              std::string(installer.is_user_site && !is_uv ? " --user" : "") + wanted);
    return change.remove.empty()
               ? install
               : spell((is_uv ? "uninstall" : "uninstall -y") + quoted(change.remove)) + " && " + install;
  }

  /// The change goes into the project's own files too, so that it lasts.
  std::string in_project(const Project& project, const ChangePackages& change) {
    const std::string folder = shell_word(project.folder);
    std::vector<std::string> names;
    std::ranges::transform(change.install, std::back_inserter(names), installed::required_name);
    const bool upgrades = change.how == How::upgrade;
    if (project.kind == Project::Kind::uv) {
      std::string record = upgrades ? "uv lock --project " + folder : "uv add --frozen --project " + folder;
      for (const std::string& wanted : change.install) {
        record += (upgrades ? " --upgrade-package " : " ") + shell_word(wanted);
      }
      const std::string install = with_pip(change);
      return install.empty() ? "" : record + " && " + install;
    }
    const std::string action = upgrades ? "update" : "add";
    const std::string wanted = quoted(upgrades ? names : change.install);
    return project.kind == Project::Kind::poetry
               ? fmt::format("poetry --directory {} {}{}", folder, action, wanted)
               : fmt::format("pixi {} --manifest-path {}{}{}", action, folder,
                             change.manager == Manager::pip && !upgrades ? " --pypi" : "", wanted);
  }

  std::string with_conda(const ChangePackages& change) {
    const std::string options =
        (change.how == How::reinstall ? " --force-reinstall -c " : " -c ") + shell_word(change.channel);
    is_imaginary_ = is_imaginary_ || fs::is_within(change.home, kWheelsOwnPrefix);
    return fmt::format("{} {} -y -p {}{}{}", inside(installed::conda_program(facts_.view(), change.home)),
                       change.how == How::upgrade ? "update" : "install", shell_word(change.home), options,
                       quoted(change.install));
  }

  std::string with_system(const ChangePackages& change) const {
    const std::string packages = quoted(change.install);
    if (change.manager == Manager::apt && !can_run(facts_, "apt-get")) {
      return {};
    }
    switch (change.manager) {
      case Manager::apt:
        // Images come without the lists of packages. With -y alone, apt removes whatever is in the way.
        return fmt::format("{0} update && {0} install -y --no-remove{1}", inside("apt-get"), packages);
      case Manager::apk:
        return inside("apk") + " add" + packages;
      default:
        return inside(change.manager == Manager::dnf   ? "dnf"
                      : change.manager == Manager::yum ? "yum"
                                                       : "zypper") +
               " install -y" + packages;
    }
  }

  const Facts& facts_;
  bool is_root_;
  bool is_imaginary_ = false;
};

}  // namespace

std::string command_for(const Facts& facts, const Change& change) {
  Speller speller(facts);
  const std::string command = std::visit(speller, change);
  return speller.is_imaginary() ? "" : command;
}

}  // namespace elfcheck::fixes
