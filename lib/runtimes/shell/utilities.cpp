// The programs whose work can be told from the target's files.
#include <elf.h>

#include <utility>

#include "fs/path.hpp"
#include "shell/filters.hpp"
#include "shell/interpreter.hpp"
#include "shell/options.hpp"

namespace elfcheck::shell {
namespace {

std::string without_end_slashes(const std::string& path) {
  return path.substr(0, std::max<std::size_t>(path.find_last_not_of('/') + 1, 1));
}

std::string folder_of(const std::string& written) {
  const std::string path = without_end_slashes(written);
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "." : without_end_slashes(path.substr(0, slash + 1));
}

std::string base_name_of(const Words& operands) {
  const std::string path = without_end_slashes(operands[0]);
  const std::string name = path == "/" ? path : path.substr(path.rfind('/') + 1);
  const bool has_suffix = operands.size() == 2 && name.ends_with(operands[1]) && name != operands[1];
  return name.substr(0, name.size() - (has_suffix ? operands[1].size() : 0));
}

/// That of the program which would be asked.
std::string machine_of(const fs::View& view, const std::string& program) {
  constexpr std::size_t kAt = offsetof(Elf64_Ehdr, e_machine);
  const auto start = view.read_start(program, kAt + 1);
  const int machine = start && start->size() > kAt && start->starts_with(ELFMAG)
                          ? static_cast<unsigned char>(start->back())
                          : 0;
  return machine == EM_X86_64 ? "x86_64" : machine == EM_AARCH64 ? "aarch64" : unknown();
}

}  // namespace

/// Of the utilities that print one line.
std::optional<std::string> Interpreter::answer_of(const std::string& path, const std::string& name,
                                                  const Words& words) {
  const std::optional<Given> given = read_options(words, name == "readlink" ? "fem"
                                                         : name == "uname"  ? "sm"
                                                         : name == "id"     ? "u"
                                                                            : "");
  if (!given || given->options.size() > 1) {
    return std::nullopt;
  }
  const Words& operands = given->operands;
  if (name == "uname" && operands.empty()) {
    return given->has('m') ? machine_of(view_, path) : "Linux";
  }
  if (operands.empty()) {
    return name == "id" && given->has('u')  ? std::optional(std::to_string(user_))
           : name == "whoami" && user_ == 0 ? std::optional<std::string>("root")
                                            : std::nullopt;
  }
  if (!are_known(operands) || operands.size() > (name == "basename" ? 2 : 1)) {
    return std::nullopt;
  }
  if (name == "dirname" || name == "basename") {
    return name == "dirname" ? folder_of(operands[0]) : base_name_of(operands);
  }
  if (name == "which") {
    std::string found = find_program(operands[0]);
    state_.status = is_known(found) ? status_of(!found.empty()) : kUnknownStatus;
    return found;
  }
  if ((name != "realpath" && name != "readlink") || is_there(operands[0]) != true) {
    return std::nullopt;
  }
  if (name == "realpath" || !given->options.empty()) {
    return view_.real_path(path_of(operands[0]));
  }
  const auto target = view_.read_link(fs::join_path(state_.directory, operands[0]));
  state_.status = target ? 0 : 1;
  return target ? *target : "";
}

/// mkdir and touch.
bool Interpreter::make_paths(const std::string& name, const Words& words) {
  const std::optional<Given> given = read_options(words, name == "mkdir" ? "pm:" : "");
  if (!given || !std::ranges::all_of(given->operands, [&](const std::string& each) {
        return !each.empty() && is_known(path_of(each));
      })) {
    return false;
  }
  // Only the superuser is sure to have the right.
  state_.status = user_ == 0 && (given->has('p') || name == "touch") ? 0 : kPresumedSuccess;
  for (const std::string& operand : given->operands) {
    std::string path = path_of(operand);
    if (!given->has('p') && is_there(std::string(fs::parent_of(path)), FileType::directory) == false) {
      fail(1, Stop::Kind::missing_file, std::string(fs::parent_of(path)));
      continue;
    }
    for (Written::Kind kind = name == "mkdir" ? Written::Kind::folder : Written::Kind::file;
         path.size() > 1 && is_there(path) != true && spend(0); kind = Written::Kind::folder) {
      state_.written[path] = {kind, state_.may_have_changed_files ? unknown() : ""};
      path = std::string(fs::parent_of(path));
    }
  }
  return true;
}

bool Interpreter::run_utility(const std::string& path, const Words& words) {
  const std::string name(fs::name_of(words[0]));
  const Words arguments(words.begin() + 1, words.end());
  const std::string_view folder = fs::parent_of(path);
  // A program of the same name elsewhere may do anything.
  if (!path.empty() && !folder.ends_with("/bin") && !folder.ends_with("/sbin")) {
    return false;
  }
  const Status before = std::exchange(state_.status, 0);
  if (is_among(name, "sleep sync true false")) {
    state_.status = name == "false" ? 1 : 0;
    return true;
  }
  if ((name == "mkdir" || name == "touch") && make_paths(name, arguments)) {
    return true;
  }
  if (const std::optional<std::string> line = answer_of(path, name, arguments)) {
    print(line->empty() && state_.status != 0 ? "" : *line + "\n");
    return true;
  }
  std::string missing;
  const auto read = [&](const Words& files) -> std::optional<std::string> {
    std::string all = files.empty() ? read_input() : "";
    for (const std::string& file : files) {
      const std::optional<std::string> text = file == "-" ? read_input() : read_file(file);
      if (!text) {
        missing = path_of(file);
        return std::nullopt;
      }
      all += *text;
    }
    constexpr std::size_t kCostOfSearching = 20'000;
    return spend(name == "grep" || name == "sed" ? kCostOfSearching + all.size() * 200 : all.size())
               ? all
               : unknown();
  };
  const std::optional<Filtered> filtered =
      filter(name, arguments, read, path.empty() || fs::name_of(view_.real_path(path_of(path))) == "busybox");
  state_.status = filtered ? filtered->status : before;
  if (filtered) {
    print(filtered->output);
  }
  if (!missing.empty()) {
    fail(state_.status, Stop::Kind::missing_file, missing);
  }
  return filtered.has_value();
}

}  // namespace elfcheck::shell
