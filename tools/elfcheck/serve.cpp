#include "serve.hpp"

#include <cinttypes>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <thread>

#include "elfcheck/elfcheck.h"

namespace elfcheck::cli {
namespace {

using Session = std::unique_ptr<elfcheck_session, decltype(&elfcheck_close)>;
using Control = std::unique_ptr<elfcheck_control, decltype(&elfcheck_control_free)>;

void show_progress(void* /*data*/, const char* stage, std::uint64_t done, std::uint64_t total) {
  std::printf("progress %" PRIu64 " %" PRIu64 " %s\n", done, total, stage);
  std::fflush(stdout);
}

class Server {
 public:
  void answer(const std::string& line, elfcheck_control* control) {
    std::istringstream words(line);
    std::string verb;
    int first = 0;
    int second = 0;
    std::string json;
    std::getline(words >> verb >> first >> second, json);

    char* text = nullptr;
    elfcheck_session* made = nullptr;
    const int status = verb == "run"      ? elfcheck_run(json.c_str(), control, &text)
                       : verb == "open"   ? elfcheck_open(json.c_str(), control, &made, &text)
                       : verb == "ask"    ? elfcheck_ask(find(first), json.c_str(), control, &text)
                       : verb == "change" ? elfcheck_change(find(first), json.c_str(), control, &made, &text)
                       : verb == "close"  ? ELFCHECK_LOADS
                       : verb == "diff"
                           ? elfcheck_diff(find(first), find(second), json.c_str(), control, &text)
                           : ELFCHECK_NOT_ANALYSED;
    sessions_.erase(verb == "close" ? first : 0);
    if (made != nullptr) {
      sessions_.emplace(++last_, Session(made, elfcheck_close));
    }
    std::printf("%d %d %zu\n%s", status, last_, text != nullptr ? std::strlen(text) : 0,
                text != nullptr ? text : "");
    std::fflush(stdout);
    elfcheck_free(text);
  }

 private:
  const elfcheck_session* find(int number) const {
    return sessions_.contains(number) ? sessions_.at(number).get() : nullptr;
  }

  std::map<int, Session> sessions_;
  int last_ = 0;
};

}  // namespace

int serve() {
  // Ctrl-C reaches this process too. The caller decides what it ends.
  std::signal(SIGINT, SIG_IGN);
  Server server;
  Control control(nullptr, elfcheck_control_free);
  std::jthread worker;
  for (std::string line; std::getline(std::cin, line);) {
    if (line == "cancel") {
      elfcheck_cancel(control.get());
      continue;
    }
    worker = {};
    control.reset(elfcheck_control_new(show_progress, nullptr));
    worker = std::jthread([&server, line, own = control.get()] { server.answer(line, own); });
  }
  elfcheck_cancel(control.get());
  return 0;
}

}  // namespace elfcheck::cli
