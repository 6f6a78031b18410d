#include "container/wrappers.hpp"

#include <algorithm>
#include <array>

#include "fs/path.hpp"

namespace elfcheck::container {
namespace {

using shell::Words;

struct Wrapper {
  std::string_view names;
  /// The word that makes it one, as in `uv run`.
  std::string_view verb;
  std::string_view options_with_values;
  /// It takes one word before the command.
  bool has_operand = false;
};

constexpr auto kWrappers = std::to_array<Wrapper>({
    {"tini tini-static docker-init", "", "-p -e"},
    {"dumb-init catatonit nohup setsid", "", "-r --rewrite"},
    {"nice", "", "-n --adjustment"},
    {"stdbuf", "", "-i -o -e"},
    {"timeout", "", "-s -k --signal --kill-after", true},
    {"gosu su-exec", "", "", true},
    {"setpriv", "", "--reuid --regid --groups --inh-caps"},
    {"env", "", "-u --unset -C --chdir"},
    {"conda mamba micromamba", "run", "-n --name -p --prefix --cwd -r --root-prefix -a --attach"},
    {"uv", "run",
     "--project --directory -p --python --with --with-requirements --with-editable --extra --group "
     "--no-group --only-group "
     "--package --env-file --index --index-url --extra-index-url --cache-dir --config-file --color "
     "--link-mode"},
});

struct Arguments {
  std::multimap<std::string, std::string> options;
  Words rest;

  bool has(const std::string& name) const { return options.contains(name); }
  std::string value(const std::string& name, const std::string& other = "") const {
    const auto found = options.find(has(name) ? name : other);
    return found == options.end() ? "" : found->second;
  }
};

std::optional<Arguments> read_arguments(const Wrapper& wrapper, const Words& words) {
  Arguments read;
  std::string_view verb = wrapper.verb;
  auto word = words.begin();
  for (; word != words.end() && (word->starts_with('-') || (!verb.empty() && *word == verb)); ++word) {
    if (*word == "--") {
      ++word;
      break;
    }
    verb = *word == verb ? "" : verb;
    const std::string name = word->substr(0, word->find('='));
    const bool takes_next = has(split(wrapper.options_with_values, " "), *word) && word + 1 != words.end();
    read.options.emplace(name, takes_next ? *++word : word->substr(std::min(name.size() + 1, word->size())));
  }
  read.rest.assign(word, words.end());
  return verb.empty() && read.rest.size() > (wrapper.has_operand ? 1 : 0) ? std::optional(read)
                                                                          : std::nullopt;
}

void apply_env(Arguments& given, shell::Context& context) {
  if (given.has("-i") || given.has("-") || given.has("--ignore-environment")) {
    context.variables = {{"PATH", "/bin:/usr/bin"}};
    std::erase_if(context.uncertain, [](const std::string& name) { return name != "PWD"; });
  }
  for (const auto& [option, value] : given.options) {
    context.variables.erase(option == "-u" || option == "--unset" ? value : "");
  }
  for (; !given.rest.empty() && contains(given.rest[0], "="); given.rest.erase(given.rest.begin())) {
    const std::string& word = given.rest[0];
    const std::string name = word.substr(0, word.find('='));
    std::erase(context.uncertain, name);
    context.variables[name] = word.substr(name.size() + 1);
    if (!shell::is_known(word)) {
      std::erase(context.variables[name], shell::kUnknown);
      context.uncertain.push_back(name);
    }
  }
}

/// The project's environment comes before an active one, and that before a .venv without a project.
void apply_uv(const fs::View& view, Arguments& given, shell::Context& context) {
  const auto nearest = [&](const std::string& name) {
    std::string folder = view.tidy(fs::join_path(context.directory, given.value("--project")));
    while (folder.size() > 1 && !view.exists(fs::join_path(folder, name))) {
      folder = std::string(fs::parent_of(folder));
    }
    return view.exists(fs::join_path(folder, name)) ? folder : "";
  };
  std::string environment = value_of(context.variables, "VIRTUAL_ENV");
  const std::string project =
      given.has("--no-project") || given.has("--active") ? "" : nearest("pyproject.toml");
  if (const std::string chosen = value_of(context.variables, "UV_PROJECT_ENVIRONMENT"); !project.empty()) {
    environment = fs::join_path(project, chosen.empty() ? ".venv" : chosen);
  } else if (environment.empty() && !nearest(".venv").empty()) {
    environment = fs::join_path(nearest(".venv"), ".venv");
  }
  if (!environment.empty()) {
    context.variables["VIRTUAL_ENV"] = environment;
    context.variables["PATH"].insert(0, environment + "/bin:");
  }
  if (given.has("-m") || given.has("--module")) {
    given.rest.insert(given.rest.begin(), {"python", "-m"});
  } else if (given.rest[0].ends_with(".py")) {
    given.rest.insert(given.rest.begin(), "python");
  }
}

}  // namespace

std::optional<Wrapped> unwrap(const fs::View& view, const std::string& path, const Words& arguments,
                              shell::Context& context) {
  const std::string_view name = fs::name_of(path);
  const auto* wrapper =
      std::ranges::find_if(kWrappers, [&](const Wrapper& each) { return has(split(each.names, " "), name); });
  Words words = arguments;
  // A `#!` line gives all its words as one.
  if (name == "env" && !words.empty() && words[0].starts_with("-S ")) {
    const std::vector<std::string_view> pieces = split(std::string_view(arguments[0]).substr(3), " \t");
    words.insert(words.erase(words.begin()), pieces.begin(), pieces.end());
    std::erase(words, "");
  }
  std::optional<Arguments> given =
      wrapper != kWrappers.end() ? read_arguments(*wrapper, words) : std::nullopt;
  if (!given) {
    return std::nullopt;
  }
  Wrapped wrapped{.user = name == "gosu" || name == "su-exec" ? given->rest[0] : given->value("--reuid")};
  given->rest.erase(given->rest.begin(), given->rest.begin() + (wrapper->has_operand ? 1 : 0));
  context.directory = view.tidy(
      fs::join_path(context.directory, given->value("-C", "--chdir") + given->value("--cwd", "--directory")));
  if (name == "env") {
    apply_env(*given, context);
  } else if (name == "uv") {
    wrapped.may_change_files = !given->has("--no-sync") && !context.variables.contains("UV_NO_SYNC");
    apply_uv(view, *given, context);
  } else if (wrapper->verb == "run") {
    context.variables.try_emplace("CONDA_EXE", view.real_path(path));
    const std::string prefix = given->value("-p", "--prefix");
    const std::string named =
        prefix.empty() ? given->value("-n", "--name") : fs::join_path(context.directory, prefix);
    const std::string active = value_of(context.variables, "CONDA_PREFIX");
    shell::Shell shell(view, context);
    shell.activate_conda(!named.empty() ? named : !active.empty() ? active : "base");
    shell::Outcome outcome = shell.finish();
    context = std::move(outcome.context);
    wrapped.gaps = std::move(outcome.gaps);
  }
  wrapped.command = std::move(given->rest);
  return wrapped;
}

}  // namespace elfcheck::container
