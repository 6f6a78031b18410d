// The C functions, over the public C++ ones. No exception leaves them.
#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <nlohmann/json.hpp>

#include "api/guarded.hpp"
#include "api/request.hpp"
#include "elfcheck/elfcheck.h"
#include "report/views_json.hpp"
#include "support/control.hpp"

struct elfcheck_control {
  elfcheck_progress progress;
  void* data;
  std::stop_source stop;
};

struct elfcheck_session {
  elfcheck::Session session;
};

namespace elfcheck::api {
namespace {

struct Answer {
  int status = ELFCHECK_LOADS;
  std::optional<std::string> text;
};

template <typename T>
T value_of(Result<T> result) {
  if (result) {
    return *std::move(result);
  }
  if (result.error().cancelled) {
    throw Cancelled();
  }
  throw Failure(result.error().message);
}

Options under(Options options, const elfcheck_control* control) {
  options.stop = control != nullptr ? control->stop.get_token() : std::stop_token();
  options.progress = nullptr;
  if (control != nullptr && control->progress != nullptr) {
    options.progress = [show = control->progress, data = control->data](const Progress& state) {
      show(data, state.stage.c_str(), state.done, state.total);
    };
  }
  Control(options).checkpoint();
  return options;
}

const Session& session_of(const elfcheck_session* given) {
  if (given == nullptr) {
    throw Failure("the session is NULL");
  }
  return given->session;
}

Answer answer_of(Result<Report> result, const Style& style) {
  const Report report = value_of(std::move(result));
  const bool fails =
      report.reaches(Severity::error) || !std::ranges::all_of(report.listings, &Listing::complete);
  return {fails && report.command != "snapshot" ? ELFCHECK_FAILS : ELFCHECK_LOADS, render(report, style)};
}

const std::string& only_path(const Request& request) {
  if (request.paths.size() != 1) {
    throw Failure(request.command + ": \"paths\" must hold one file");
  }
  return request.paths[0];
}

Answer ask(const Session& session, const Request& request) {
  const std::string& command = request.command;
  if (command == "file" || command == "bindings") {
    return {.text = command == "file" ? report::to_json(value_of(session.file(only_path(request))))
                                      : report::to_json(value_of(session.bindings(request.scenario)))};
  }
  return answer_of(
      command == "check"     ? session.check()
      : command == "why"     ? session.why(request.name)
      : command == "explain" ? session.explain(request.log)
      : command == "needs"
          ? (request.paths.empty() ? session : session.with_targets(request.paths)).needs(request.needs)
      : command == "inventory" ? session.inventory()
      : command == "ldd"       ? session.ldd(request.paths, request.ldd)
      : command == "inspect"   ? session.inspect(only_path(request))
      : command == "snapshot"  ? session.snapshot(request.output)
                               : Error{"request: unknown command \"" + command + "\""},
      request.style);
}

/// These commands do more without a session: they take their files among the targets, or need no target.
Answer run(const Request& request) {
  const std::string& command = request.command;
  const Options& options = request.options;
  if (command == "diff" || command == "explain" || command == "inventory") {
    return answer_of(command == "diff"      ? diff(options)
                     : command == "explain" ? explain(request.log, options)
                                            : inventory(options),
                     request.style);
  }
  if (request.paths.empty() && (command == "ldd" || command == "inspect")) {
    return answer_of(command == "ldd" ? ldd(options, request.ldd) : inspect(options), request.style);
  }
  return ask(value_of(Session::open(options)), request);
}

template <typename Work>
int reply(char** text, Work work) {
  if (text != nullptr) {
    *text = nullptr;
  }
  try {
    const Result<Answer> result = guarded(work);
    const Answer answer = result
                              ? *result
                              : Answer{result.error().cancelled ? ELFCHECK_CANCELLED : ELFCHECK_NOT_ANALYSED,
                                       nlohmann::json{{"error", printable(result.error().message)}}.dump()};
    if (text == nullptr || !answer.text) {
      return answer.status;
    }
    *text = ::strdup(answer.text->c_str());
    return *text == nullptr ? ELFCHECK_NOT_ANALYSED : answer.status;
  } catch (...) {
    return ELFCHECK_NOT_ANALYSED;
  }
}

template <typename Make>
int reply_with_session(elfcheck_session** session, char** error, Make make) {
  return reply(error, [&] {
    if (session == nullptr) {
      throw Failure("there is no place for the session");
    }
    *session = nullptr;
    *session = new elfcheck_session{value_of(make())};
    return Answer();
  });
}

}  // namespace
}  // namespace elfcheck::api

using namespace elfcheck::api;

int elfcheck_check(const char* options, char** report) {
  return reply(report, [&] { return run({read_options(options)}); });
}

int elfcheck_run(const char* request, elfcheck_control* control, char** answer) {
  return reply(answer, [&] { return run(read_request(request, under({}, control))); });
}

int elfcheck_open(const char* options, elfcheck_control* control, elfcheck_session** session, char** error) {
  return reply_with_session(session, error,
                            [&] { return elfcheck::Session::open(under(read_options(options), control)); });
}

int elfcheck_change(const elfcheck_session* original, const char* changes, elfcheck_control* control,
                    elfcheck_session** session, char** error) {
  return reply_with_session(session, error, [&] {
    const elfcheck::Session& own = session_of(original);
    return own.with_options(under(own.options(), control)).with_changes(read_changes(changes));
  });
}

int elfcheck_ask(const elfcheck_session* session, const char* request, elfcheck_control* control,
                 char** answer) {
  return reply(answer, [&] {
    const Request read = read_request(request, under(session_of(session).options(), control));
    return ask(session_of(session).with_options(read.options), read);
  });
}

int elfcheck_diff(const elfcheck_session* older, const elfcheck_session* newer, const char* request,
                  elfcheck_control* control, char** answer) {
  return reply(answer, [&] {
    const Request before = read_request(request, under(session_of(older).options(), control));
    const Request after = read_request(request, under(session_of(newer).options(), control));
    return answer_of(
        older->session.with_options(before.options).diff(newer->session.with_options(after.options)),
        after.style);
  });
}

void elfcheck_close(elfcheck_session* session) { delete session; }

elfcheck_control* elfcheck_control_new(elfcheck_progress progress, void* data) {
  try {
    return new elfcheck_control{progress, data};
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

void elfcheck_cancel(elfcheck_control* control) {
  if (control != nullptr) {
    control->stop.request_stop();
  }
}

void elfcheck_control_free(elfcheck_control* control) { delete control; }

void elfcheck_free(char* report) { std::free(report); }

const char* elfcheck_version() { return ELFCHECK_VERSION; }
