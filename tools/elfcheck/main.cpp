// The command-line program: reads the arguments, calls the library, prints the report.
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <string_view>

#include "arguments.hpp"
#include "progress_line.hpp"
#include "serve.hpp"
#include "streams.hpp"

namespace elfcheck::cli {
namespace {

enum ExitStatus { kClean = 0, kFindings = 1, kNotAnalysed = 2 };

int refuse(const std::string& message) {
  std::fprintf(stderr, "elfcheck: %s\n", printable(message).c_str());
  return kNotAnalysed;
}

std::map<std::string, std::string> read_environment() {
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  return variables;
}

/// The session is left open, since freeing all that it has read would only put off the program's end.
Result<Report> check_once(const Options& options) {
  static const Result<Session>& session = *new Result<Session>(Session::open(options));
  return session ? session->check() : session.error();
}

Result<Report> run_command(const Arguments& arguments) {
  const std::string& command = arguments.command;
  const Options& options = arguments.options;
  if (command == "explain") {
    const Result<std::string> log = read_log(arguments.operand);
    return log ? explain(*log, options) : log.error();
  }
  return command == "ldd"         ? ldd(options, arguments.ldd)
         : command == "why"       ? why(arguments.operand, options)
         : command == "needs"     ? needs(options, arguments.needs)
         : command == "inventory" ? inventory(options)
         : command == "diff"      ? diff(options)
         : command == "inspect"   ? inspect(options)
         : command == "snapshot"  ? snapshot(options, arguments.output)
                                  : check_once(options);
}

int exit_status(const Arguments& arguments, const Report& report) {
  int status = kClean;
  if (arguments.fail_on && arguments.command != "snapshot" &&
      (report.reaches(*arguments.fail_on) || !std::ranges::all_of(report.listings, &Listing::complete))) {
    status = kFindings;
  }
  if (arguments.command != "snapshot" && !report.reaches(Severity::error)) {
    const auto open = std::ranges::find_if(report.findings, [](const Finding& finding) {
      return finding.leaves_question_open && finding.status != Status::fixed;
    });
    if (open != report.findings.end()) {
      status = refuse(open->message);
    }
  }
  for (const Listing& listing : report.listings) {
    status = listing.error.empty() ? status : refuse(listing.error);
  }
  return status;
}

int execute(Arguments arguments) {
  std::map<std::string, std::string> variables = read_environment();
  arguments.options.environment = variables;
  // `tree` and `graph` are asked for the calls themselves. How a report looks must not change what it finds.
  arguments.options.read_all_code = arguments.style.view != Style::View::findings;
  arguments.options.scratch_directory = variables["TMPDIR"];
  const std::string output = arguments.command == "snapshot" ? "" : arguments.output;
  const bool is_capable = variables["TERM"] != "dumb";
  arguments.style.color =
      arguments.color == "always" || (arguments.color == "auto" && variables["NO_COLOR"].empty() &&
                                      is_capable && output.empty() && isatty(STDOUT_FILENO) != 0);
  ProgressLine progress;
  if (is_capable && isatty(STDERR_FILENO) != 0 && arguments.style.detail != Style::Detail::quiet) {
    arguments.options.progress = [&](const Progress& state) { progress.show(state); };
  }

  const Result<Report> report = run_command(arguments);
  progress.clear();
  if (!report) {
    return refuse(report.error().message);
  }
  for (const std::string& warning : report->warnings) {
    std::fprintf(stderr, "elfcheck: warning: %s\n", printable(warning).c_str());
  }
  if (arguments.command == "explain") {
    arguments.options.targets.push_back(arguments.operand);
  }
  const std::string text = render(*report, arguments.style);
  if (const std::optional<Error> error =
          output.empty() || output == "-" ? print(text) : save(text, output, arguments.options)) {
    return refuse(error->message);
  }
  return exit_status(arguments, *report);
}

/// A check reads and drops many files. By default the heap would shrink and grow again for each.
void keep_freed_memory() {
#ifdef __GLIBC__
  constexpr int kBytes = 4 << 20;
  ::mallopt(M_TOP_PAD, kBytes);
  ::mallopt(M_MMAP_THRESHOLD, kBytes);
  ::mallopt(M_TRIM_THRESHOLD, 4 * kBytes);
#endif
}

int run(const std::vector<std::string>& words) {
  // So that a limit on file sizes gives a message, and does not end the program.
  std::signal(SIGXFSZ, SIG_IGN);
  keep_freed_memory();
  if (words == std::vector<std::string>{"--serve"}) {
    return serve();
  }
  Result<Arguments> arguments = parse_arguments(words);
  if (!arguments) {
    return refuse(arguments.error().message);
  }
  if (!arguments->help.empty()) {
    std::fputs(arguments->help.c_str(), stdout);
    return kClean;
  }
  return execute(*std::move(arguments));
}

}  // namespace
}  // namespace elfcheck::cli

int main(int argc, char** argv) { return elfcheck::cli::run({argv + std::min(argc, 1), argv + argc}); }
