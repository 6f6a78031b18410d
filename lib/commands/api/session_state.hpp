// What a Session is made of.
#pragma once

#include "api/guarded.hpp"
#include "api/open_target.hpp"
#include "elfcheck/session.hpp"

namespace elfcheck {

struct Session::State {
  std::shared_ptr<const api::OpenTarget> target;
  Options options;
  /// Why no question can be answered; empty if they can.
  std::string misuse;

  template <typename Work>
  auto run(Work work) const {
    return api::guarded([&] {
      if (!misuse.empty()) {
        throw Failure(misuse);
      }
      return work();
    });
  }

  template <typename Command>
  auto ask(const Options& given, Command command) const {
    return run([&] { return command(target->prepare(given)->facts); });
  }

  template <typename Command>
  auto ask_of_files(Command command) const {
    return run([&] { return command(target->for_files(options).facts); });
  }
};

}  // namespace elfcheck
