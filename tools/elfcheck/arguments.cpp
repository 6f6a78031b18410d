#include "arguments.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

namespace elfcheck::cli {
namespace {

struct Command {
  std::string_view name;
  std::string_view operands;
  std::string_view purpose;
  std::string_view example;
  /// Those of the options in kOfSomeCommands that it takes.
  std::string_view options;
};

constexpr std::string_view kOfSomeCommands =
    " --baseline --find-links --no-fixes --data-relocs --function-relocs --unused --copy-to "
    "--with-own-source ";

constexpr auto kCommands = std::to_array<Command>({
    {"check", "[TARGET...]", "Will it load, why not, and what fixes it (the default)",
     "/opt/venv --driver 535.104.05", " --baseline --find-links --no-fixes "},
    {"tree", "TARGET", "What loads, from where, by which rule", "/opt/venv --import torch", " --baseline "},
    {"ldd", "[-druv] FILE...", "ldd's output, with nothing executed", "-r image.tar /usr/bin/python3",
     " --data-relocs --function-relocs --unused "},
    {"why", "NAME [TARGET...]", "For a library or symbol: who asks, what was tried, what won",
     "libcudnn.so.8 /opt/venv", ""},
    {"explain", "LOG [TARGET...]", "Diagnose a pasted error; - is standard input", "train.log /opt/venv",
     " --find-links --no-fixes "},
    {"needs", "TARGET [PROGRAM...]", "The files to ship, and what the other machine must have",
     "/usr/bin/curl --copy-to root", " --unused --copy-to "},
    {"diff", "OLD NEW [WHEEL...]", "What is new, what is fixed, and which libraries changed",
     "old.tar new.tar", " --find-links --no-fixes "},
    {"inventory", "[TARGET...]", "The driver, toolkits and each copy of a CUDA library", "/opt/venv", ""},
    {"graph", "TARGET", "The dependency graph as DOT", "/usr/bin/git -o git.dot", " --baseline "},
    {"inspect", "FILE", "One file in full", "libcudnn.so.8", ""},
    {"snapshot", "TARGET -o FILE", "A small capture that can be analysed elsewhere",
     "/opt/venv -o venv.snapshot", " --with-own-source "},
});

constexpr const char* kTargets = R"(
A target is an ELF file, a folder of libraries, a Python environment, a root filesystem, a wheel, an image
or a snapshot. With none, it is the active Python environment.
)";

std::string overview() {
  constexpr std::size_t kColumn = 30;
  std::string text =
      "Predicts what the dynamic loader will do, without running anything.\n\nCommands, each with a --help "
      "of its own:\n";
  for (const Command& command : kCommands) {
    std::string usage = "  " + std::string(command.name) + " " + std::string(command.operands);
    usage.resize(kColumn, ' ');
    text.append(usage).append(command.purpose).append("\n");
  }
  return text + kTargets;
}

std::string help_for(CLI::App& app, const std::vector<std::string>& operands) {
  const auto* command =
      operands.empty() ? kCommands.end() : std::ranges::find(kCommands, operands[0], &Command::name);
  if (command == kCommands.end()) {
    return app.help();
  }
  for (CLI::Option* option : app.get_options()) {
    const std::string name = " " + option->get_name() + " ";
    if (option->get_positional() || (kOfSomeCommands.find(name) != std::string_view::npos &&
                                     command->options.find(name) == std::string_view::npos)) {
      option->group("");
    }
  }
  const std::string start = "elfcheck " + std::string(command->name) + " ";
  const std::string all = app.help();
  return start + std::string(command->operands) + "\n  " + std::string(command->purpose) +
         "\n\nExample:\n  " + start + std::string(command->example) + "\n" +
         all.substr(all.find("\nOptions:"));
}

constexpr const char* kExitStatus =
    "Exit status: 0 nothing at or above --fail-on; 1 findings; 2 could not analyse all that was named.";

/// The values that need more reading than CLI11 does.
struct RawValues {
  std::vector<std::string> operands;
  std::vector<std::string> dlopen;
  std::vector<std::string> additions;
  std::string library_path;
  std::string preload;
  std::string format = "text";
  std::string fail_on = "error";
  std::string parser = "builtin";
  bool quiet = false;
  bool verbose = false;
  bool no_fixes = false;
};

CLI::Validator one_of(std::initializer_list<std::string> words) {
  return CLI::IsMember(words).description("");
}

void declare_options(CLI::App& app, Arguments& arguments, RawValues& raw) {
  Options& options = arguments.options;
  const auto value = [&](const char* names, const char* type, auto& variable, const char* help) {
    return app.add_option(names, variable, help)
        ->type_name(type)
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  };
  const auto repeated = [&](const char* names, const char* type, std::vector<std::string>& variable,
                            const char* help) {
    app.add_option(names, variable, help)->type_name(type)->allow_extra_args(false);
  };
  app.add_option("ARGUMENTS", raw.operands, "The command, and what it takes")->type_name("");
  value("--root,--sysroot", "DIR", options.root, "The target's /; other paths lie inside it");
  value("--library-path", "LIST", raw.library_path, "The simulated LD_LIBRARY_PATH; empty unsets it");
  value("--preload", "LIST", raw.preload, "The simulated LD_PRELOAD; empty unsets it");
  repeated("--dlopen", "STEP", raw.dlopen,
           "NAME[,lazy][,global][,deepbind][,noload][,from=OBJECT], in order");
  repeated("--add", "SOURCE:DESTINATION", raw.additions, "As if this had been copied into the target");
  repeated("--import", "MODULE", options.imports, "A Python import, in order");
  repeated("--recipe", "FILE", options.recipe_files, "More load recipes");
  app.add_flag_callback(
      "--no-recipes", [&] { options.built_in_recipes = false; }, "Leave out the built-in load recipes");
  value("--driver", "VERSION", options.driver, "The NVIDIA driver of the machine that will run it");
  repeated("--gpu", "GPU", options.gpus, "That machine's GPU: sm_120, 12.0, \"RTX 5090\" or any");
  value("--cpu", "LEVEL", options.cpu, "That machine's CPU, such as x86-64-v3");
  app.add_flag("--secure", options.secure, "Load as for a set-user-ID program");
  value("--platform", "OS/ARCH", options.platform, "Which platform of an image");
  value("--tag", "TAG", options.tag, "Which image of an archive");
  app.add_flag("--all", options.all, "Check every program and library");
  app.add_flag("-d,--data-relocs", arguments.ldd.data_relocations, "For ldd: also bind data symbols");
  app.add_flag("-r,--function-relocs", arguments.ldd.function_relocations, "For ldd: also bind every symbol");
  app.add_flag("-u,--unused", arguments.ldd.unused,
               "For ldd: list the direct dependencies that are unused. For needs: what nothing loads");
  value("--copy-to", "DIR", arguments.needs.copy_to, "For needs: write the files as a root");
  value("--format", "text|json|sarif|html", raw.format, "The form of the report")
      ->check(one_of({"text", "json", "sarif", "html"}));
  value("-o,--output", "FILE", arguments.output, "Where the report or the snapshot goes");
  value("--fail-on", "error|warning|never", raw.fail_on, "What makes the exit status 1")
      ->check(one_of({"error", "warning", "never"}));
  repeated("--ignore", "CODE[:GLOB]", options.ignore, "Leave such findings out");
  value("--baseline", "REPORT", options.baseline, "Accept the findings of this JSON report");
  app.add_flag("--with-own-source", options.with_own_source,
               "For snapshot: also keep the text of your own Python source");
  repeated("--find-links", "DIR", options.find_links, "Wheels to try as fixes");
  app.add_flag("--no-fixes", raw.no_fixes, "Do not search for fixes");
  value("--parser", "builtin|lief", raw.parser, "The ELF reader")->check(one_of({"builtin", "lief"}));
  value("-j,--jobs", "N", options.jobs, "Threads; the default is one for each core")
      ->check(CLI::Range(0, 1024).description(""));
  value("--color", "auto|always|never", arguments.color, "When to use colour")
      ->check(one_of({"auto", "always", "never"}));
  app.add_flag("-q,--quiet", raw.quiet, "One line for each error and warning");
  app.add_flag("-v,--verbose", raw.verbose, "Every symbol, note and scenario");
}

/// CLI11 would take the word after `--option=` or a bare `--color` as its value. It wants the words reversed.
std::vector<std::string> prepare_words(const std::vector<std::string>& words) {
  std::vector<std::string> prepared;
  bool in_options = true;
  for (auto word = words.begin(); word != words.end(); ++word) {
    in_options = in_options && *word != "--";
    const std::string next = word + 1 == words.end() ? "" : word[1];
    if (in_options && word->starts_with("--") && word->find('=') == word->size() - 1) {
      prepared.insert(prepared.end(), {word->substr(0, word->size() - 1), ""});
    } else if (in_options && *word == "--color" && next != "auto" && next != "always" && next != "never") {
      prepared.emplace_back("--color=always");
    } else {
      prepared.push_back(*word);
    }
  }
  std::reverse(prepared.begin(), prepared.end());
  return prepared;
}

Result<Dlopen> parse_dlopen(const std::string& text) {
  Dlopen call{.name = text};
  // From the end, as a path may hold commas too.
  for (std::size_t comma = call.name.rfind(','); comma != std::string::npos; comma = call.name.rfind(',')) {
    const std::string flag = call.name.substr(comma + 1);
    if (flag.starts_with("from=") && flag != "from=") {
      call.from = flag.substr(flag.find('=') + 1);
    } else if (flag == "lazy" || flag == "global" || flag == "deepbind" || flag == "noload") {
      (flag == "lazy"     ? call.lazy
       : flag == "global" ? call.global
       : flag == "noload" ? call.noload
                          : call.deepbind) = true;
    } else if (flag.find_first_of("/.") != std::string::npos) {
      break;
    } else if (flag != "now" && flag != "local") {
      return Error{"--dlopen " + text + ": unknown flag '" + flag + "'"};
    }
    call.name.resize(comma);
  }
  return call;
}

std::optional<Error> take_operands(std::vector<std::string> operands, Arguments& arguments) {
  const auto take = [&] {
    std::string first = std::move(operands.front());
    operands.erase(operands.begin());
    return first;
  };
  if (!operands.empty() &&
      std::ranges::find(kCommands, operands.front(), &Command::name) != kCommands.end()) {
    arguments.command = take();
  }
  const std::string& command = arguments.command;
  if (command == "why" || command == "explain") {
    if (operands.empty()) {
      return Error{command + (command == "why" ? ": give a library or a symbol"
                                               : ": give a log, or - for standard input")};
    }
    arguments.operand = take();
  }
  if (std::ranges::find(operands, "") != operands.end()) {
    return Error{"a target is the empty string"};
  }
  if (command == "needs") {
    arguments.needs.unused = std::exchange(arguments.ldd.unused, false);
  } else if (!arguments.needs.copy_to.empty()) {
    return Error{"--copy-to: only needs takes this option"};
  }
  if (const LddMode& ldd = arguments.ldd;
      command != "ldd" && (ldd.data_relocations || ldd.function_relocations || ldd.unused)) {
    return Error{std::string(ldd.function_relocations ? "-r"
                             : ldd.unused             ? "-u"
                                                      : "-d") +
                 ": only ldd takes this option"};
  }
  if (!arguments.options.baseline.empty() && command != "check" && command != "tree" && command != "graph") {
    return Error{"--baseline: " + command + " does not take this option"};
  }
  if (command == "snapshot" && arguments.output.empty()) {
    return Error{"snapshot: give the file to write with -o"};
  }
  arguments.options.targets = std::move(operands);
  return std::nullopt;
}

void take_choices(const CLI::App& app, const RawValues& raw, Arguments& arguments) {
  Options& options = arguments.options;
  Style& style = arguments.style;
  if (app.count("--library-path") != 0) {
    options.library_path = raw.library_path;
  }
  if (app.count("--preload") != 0) {
    options.preload = raw.preload;
  }
  options.parser = raw.parser == "lief" ? Parser::lief : Parser::builtin;
  arguments.ldd.versions = raw.verbose;
  if (raw.fail_on != "error") {
    arguments.fail_on = raw.fail_on == "never" ? std::nullopt : std::optional(Severity::warning);
  }
  style.format = raw.format == "json"    ? Style::Format::json
                 : raw.format == "sarif" ? Style::Format::sarif
                 : raw.format == "html"  ? Style::Format::html
                                         : Style::Format::text;
  style.view = arguments.command == "tree"    ? Style::View::tree
               : arguments.command == "graph" ? Style::View::graph
                                              : Style::View::findings;
  style.detail = raw.verbose ? Style::Detail::verbose
                 : raw.quiet ? Style::Detail::quiet
                             : Style::Detail::normal;
  const bool shows_fixes =
      style.format != Style::Format::text || (style.view == Style::View::findings && !raw.quiet);
  options.find_fixes = !raw.no_fixes && (shows_fixes || raw.verbose);
}

}  // namespace

Result<Arguments> parse_arguments(const std::vector<std::string>& words) {
  Arguments arguments;
  RawValues raw;
  CLI::App app(overview(), "elfcheck");
  app.footer(kExitStatus);
  app.set_version_flag("--version", "elfcheck " + version());
  app.get_formatter()->column_width(36);
  declare_options(app, arguments, raw);
  try {
    app.parse(prepare_words(words));
  } catch (const CLI::CallForHelp&) {
    return Arguments{.help = help_for(app, app.get_option("ARGUMENTS")->results())};
  } catch (const CLI::CallForVersion& request) {
    return Arguments{.help = std::string(request.what()) + "\n"};
  } catch (const CLI::ParseError& error) {
    return Error{error.what()};
  }
  for (const std::string& text : raw.dlopen) {
    const Result<Dlopen> call = parse_dlopen(text);
    if (!call) {
      return call.error();
    }
    arguments.options.dlopen.push_back(*call);
  }
  for (const std::string& text : raw.additions) {
    const std::size_t colon = text.rfind(':');
    if (colon == std::string::npos || colon == 0 || colon + 1 == text.size()) {
      return Error{"--add " + text + ": give SOURCE:DESTINATION"};
    }
    arguments.options.additions.push_back({text.substr(0, colon), text.substr(colon + 1)});
  }
  if (std::optional<Error> error = take_operands(raw.operands, arguments)) {
    return *std::move(error);
  }
  take_choices(app, raw, arguments);
  return arguments;
}

}  // namespace elfcheck::cli
