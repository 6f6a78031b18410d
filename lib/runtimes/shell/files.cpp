// The files as the script sees them: the target's, with those that it has written.
#include <array>
#include <utility>

#include "fs/path.hpp"
#include "shell/interpreter.hpp"
#include "shell/patterns.hpp"

namespace elfcheck::shell {
namespace {

/// A runtime fills these in when the container starts.
bool is_mounted(const std::string& path) {
  return std::ranges::any_of(std::array{"/proc", "/dev", "/sys", "/run", "/var/run", "/.dockerenv",
                                        "/etc/hosts", "/etc/hostname", "/etc/resolv.conf"},
                             [&](const char* folder) { return fs::is_within(path, folder); });
}

}  // namespace

std::string Interpreter::path_of(const std::string& name) const {
  if (!is_known(name) || (!name.starts_with('/') && !state_.is_directory_known)) {
    return unknown();
  }
  // `..` does not lead back out of a folder that is not there.
  const std::string path = fs::join_path(state_.directory, name);
  const std::size_t up = path.find("/..");
  return up != std::string::npos && up != 0 && !view_.exists(path.substr(0, up)) &&
                 !state_.written.contains(path.substr(0, up))
             ? path
             : view_.tidy(path);
}

Truth Interpreter::is_there(const std::string& name, std::optional<FileType> type) {
  const std::string path = path_of(name);
  if (name.empty() || !is_known(path) || !spend(path.size() * 16)) {
    return name.empty() ? Truth(false) : std::nullopt;
  }
  if (const auto own = state_.written.find(path); own != state_.written.end()) {
    const Written::Kind kind = own->second.kind;
    return kind == Written::Kind::unknown
               ? std::nullopt
               : Truth(!type ||
                       *type == (kind == Written::Kind::file ? FileType::regular : FileType::directory));
  }
  if (path == "/dev/null") {
    return !type || *type == FileType::other;
  }
  if (const auto node = view_.resolve(path); node && !is_mounted(path)) {
    return !type || node->status.type == *type;
  }
  // What is not there may be mounted, or have been made by now.
  const bool is_given = std::ranges::any_of(
      setting_.given, [&](const Lack& given) { return given.is_file && fs::is_within(path, given.name); });
  if (is_given || is_mounted(path) || state_.may_have_changed_files) {
    return std::nullopt;
  }
  note_lack({true, path});
  return false;
}

Truth Interpreter::test_file(char letter, const std::string& name) {
  if (letter == 'L' || letter == 'h') {
    const std::string path =
        name.starts_with('/') || !state_.is_directory_known ? name : fs::join_path(state_.directory, name);
    if (const auto node =
            is_known(path_of(name)) && !name.empty() ? view_.resolve_link(path) : std::errc::invalid_argument;
        node && !state_.written.contains(path_of(name))) {
      return node->status.type == FileType::symlink;
    }
    return is_there(name) ? Truth(false) : std::nullopt;
  }
  const Truth found = is_there(name, letter == 'f'   ? std::optional(FileType::regular)
                                     : letter == 'd' ? std::optional(FileType::directory)
                                                     : std::nullopt);
  if (found != true || contains("aefd", {&letter, 1})) {
    return found;
  }
  if (const auto own = state_.written.find(path_of(name)); own != state_.written.end()) {
    return letter == 's' && own->second.kind == Written::Kind::file ? negated(is_empty(own->second.text))
           : letter == 'r' || letter == 'w'                         ? found
                                                                    : std::nullopt;
  }
  const auto node = view_.resolve(path_of(name));
  if (!node) {
    return std::nullopt;
  }
  const FileStatus& status = node->status;
  switch (letter) {
    case 's':
      return status.size > 0 || status.type == FileType::directory;
    case 'r':
      return (status.mode & fs::kWithheld) == 0;
    case 'x':
      return (status.mode & 0111U) == 0 && state_.may_have_changed_files ? std::nullopt
                                                                         : Truth((status.mode & 0111U) != 0);
    case 'w':
      return user_ == 0 ? found : std::nullopt;
    default:
      return contains("bcpS", {&letter, 1}) && status.type != FileType::other ? Truth(false) : std::nullopt;
  }
}

std::optional<std::string> Interpreter::read_file(const std::string& name) {
  const Truth found = is_there(name);
  const std::string path = path_of(name);
  if (found != true) {
    return found ? std::nullopt : std::optional(unknown());
  }
  if (const auto own = state_.written.find(path); own != state_.written.end()) {
    return own->second.text;
  }
  outcome_.files.insert(path);
  auto text = path == "/dev/null" ? std::string() : view_.read(path, kMaxScriptSize);
  if (!text && text.error() == std::errc::no_message_available) {
    add_once(outcome_.unread, view_.real_path(path));
  }
  return text && spend(text->size()) ? *std::move(text) : unknown();
}

std::string Interpreter::read_input() {
  return is_known(state_.inputs.back()) ? std::exchange(state_.inputs.back(), "") : unknown();
}

std::string Interpreter::find_program(const std::string& name, bool must_be_executable) {
  const auto is_it = [&](const std::string& path) {
    const Truth found = is_there(path, FileType::regular);
    return found == true && must_be_executable ? test_file('x', path) : found;
  };
  if (!is_known(name) || contains(name, "/")) {
    const Truth found = is_it(name);
    return !found ? unknown() : *found ? name : "";
  }
  const std::string search_path = look_up("PATH").value_or("");
  for (const std::string_view folder :
       name.empty() ? std::vector<std::string_view>() : split(search_path, ":")) {
    std::string path = fs::join_path(folder.empty() ? "." : folder, name);
    // Only what is there counts, or any earlier program would make every search unknown.
    if (is_known(path_of(path)) && spend(path.size() * 16) &&
        (view_.is_file(path_of(path)) || state_.written.contains(path_of(path))) && is_it(path) != false) {
      return path;
    }
  }
  const bool may_be_there = !is_known(search_path) || state_.is_open || state_.may_have_installed ||
                            has(setting_.mounted, name) || has(setting_.given, Lack{true, name});
  return may_be_there ? unknown() : "";
}

Words Interpreter::matching_paths(const std::string& pattern) {
  Words paths{pattern.starts_with('/') ? "/" : ""};
  const std::vector<std::string_view> components =
      split(std::string_view(pattern).substr(paths[0].size()), "/");
  for (std::size_t i = 0; i < components.size(); ++i) {
    const std::string component(components[i]);
    const std::string slash = i + 1 < components.size() ? "/" : "";
    Words longer;
    for (const std::string& start : paths) {
      if (!has_wildcard(component)) {
        longer.push_back(start + literal_of(component) + slash);
        continue;
      }
      const std::string folder = path_of(start.empty() ? "." : start);
      if (!is_known(folder) || is_mounted(folder)) {
        return {unknown()};
      }
      const std::optional<StringSet>& listed = view_.names_in(folder);
      std::set<std::string> names =
          listed ? std::set(listed->begin(), listed->end()) : std::set<std::string>();
      for (const auto& [path, written] : state_.written) {
        if (fs::parent_of(path) == folder) {
          names.emplace(fs::name_of(path));
        }
      }
      spend(state_.written.size() * 16);
      for (const std::string& name : names) {
        const bool is_hidden = name.starts_with('.') && !component.starts_with('.') &&
                               !component.starts_with("\\.") && !is_on("dotglob");
        const Truth found = !spend(name.size() + component.size()) ? std::nullopt
                            : is_hidden                            ? false
                                                                   : matches(component, name, dialect());
        if (!found) {
          return {unknown()};
        }
        if (*found) {
          longer.push_back(start + name + slash);
        }
      }
    }
    paths = std::move(longer);
  }
  std::erase_if(paths, [&](const std::string& path) {
    return !state_.written.contains(path_of(path)) &&
           !view_.resolve_link(fs::join_path(state_.directory, path));
  });
  std::ranges::sort(paths);
  return paths;
}

}  // namespace elfcheck::shell
