// What a program that is not followed may do to the files that the check goes on to read.
#include "fs/path.hpp"
#include "shell/interpreter.hpp"

namespace elfcheck::shell {
namespace {

constexpr std::string_view kInstallers =
    "pip pip3 pipx uv poetry pipenv pdm pixi conda mamba micromamba apt apt-get apk dnf microdnf yum zypper "
    "npm yarn pnpm colcon rosdep setup.py";
constexpr std::string_view kInstallingVerbs =
    "install add sync update upgrade create reinstall develop build ci dist-upgrade";
constexpr std::string_view kBuilders = "make cmake ninja catkin_make dpkg rpm patchelf update-alternatives";
constexpr std::string_view kFileChangers = "cp mv ln rm install rsync tar unzip sed tee curl wget chmod";
constexpr std::string_view kHarmless =
    "awk basename cat chown cmp cut date df diff egrep env expr find free getconf getent grep head hostname "
    "id ldconfig ldd logger ls lscpu nproc "
    "nvidia-smi od paste pgrep printenv ps readlink realpath sleep sort stat tail tput tr uname uniq wc "
    "which whoami";

bool names_code(std::string_view word) {
  const std::string_view name = fs::name_of(word);
  return contains(word, "ld.so.") || name.ends_with(".so") || contains(name, ".so.") ||
         contains(name, ".so*") || contains(word, "-packages") ||
         (!word.starts_with("/var/") && std::ranges::any_of(split(word, "/"), [](std::string_view each) {
           return each == "lib" || each == "lib64";
         }));
}

/// The installer among the words, which may follow `sudo`, `gosu USER` or `python -m`; empty if there is
/// none.
std::string installer_in(const Words& words) {
  constexpr std::ptrdiff_t kMaxBefore = 4;
  const auto end = words.begin() + std::min(std::ssize(words), kMaxBefore);
  const auto tool = std::find_if(
      words.begin(), end, [](const std::string& word) { return is_among(fs::name_of(word), kInstallers); });
  if (tool != end && std::any_of(tool + 1, words.end(),
                                 [](const std::string& word) { return is_among(word, kInstallingVerbs); })) {
    return std::string(fs::name_of(*tool));
  }
  return is_among(fs::name_of(words[0]), kBuilders) ? std::string(fs::name_of(words[0])) : "";
}

}  // namespace

void Interpreter::note_write(const std::string& path) {
  if (names_code(path)) {
    give_up(gaps::Reason::changed_files,
            contains(path, "ld.so.") ? "writes the loader's settings" : "writes among the libraries");
  }
}

void Interpreter::note_effects(const Words& words) {
  const std::string name(fs::name_of(words[0]));
  const bool only_filters = name == "sed" && std::ranges::none_of(words, [](const std::string& word) {
                              return word.starts_with("-i") || word.starts_with("--in");
                            });
  if (is_among(name, kHarmless) || only_filters) {
    return;
  }
  state_.may_have_changed_files = true;
  if (const std::string installer = installer_in(words); !installer.empty()) {
    state_.may_have_installed = true;
    give_up(gaps::Reason::changed_files, "runs " + installer);
  }
  const std::size_t first = name == "sudo" && words.size() > 1 ? 1 : 0;
  if (!is_among(fs::name_of(words[first]), kFileChangers)) {
    return;
  }
  for (const std::string& word : std::span(words).subspan(first + 1)) {
    if (!word.starts_with('-') && !word.empty()) {
      note_write(word);
      // What chmod changes is still there, with the same contents.
      if (name != "chmod") {
        state_.written[path_of(word)] = {Written::Kind::unknown};
      }
    }
  }
}

}  // namespace elfcheck::shell
