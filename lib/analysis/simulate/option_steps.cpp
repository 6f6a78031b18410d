// The steps that the user asks for.
#include <fmt/core.h>

#include "fs/path.hpp"
#include "simulate/sources.hpp"
#include "support/failure.hpp"

namespace elfcheck::simulate {

void make_call(Run& run, const Dlopen& call) {
  if (call.name.empty()) {
    throw Failure("--dlopen: the name is empty");
  }
  if (run.process->is_static()) {
    throw Failure(fmt::format("--dlopen {}: {} is a static program", call.name, run.plan.path));
  }
  const loader::ObjectId caller = call.from.empty() ? loader::kProgram : run.process->find_object(call.from);
  if (caller != loader::kNoObject && !run.object(caller).rolled_back) {
    run.execute({{call.name},
                 caller,
                 call.lazy,
                 call.global,
                 call.deepbind,
                 call.noload,
                 Reach::certain,
                 {When::Moment::opening, std::string(fs::name_of(call.name))},
                 Origin::option});
  } else if (run.events.empty()) {
    throw Failure(fmt::format("--dlopen {}: from={}: no loaded object has that name", call.name, call.from));
  } else {
    run.assumptions.push_back(
        fmt::format("{} was not opened, as its caller {} did not load.", call.name, call.from));
  }
}

void make_requested_calls(Run& run) {
  if (run.plan.then_calls) {
    for (const Dlopen& call : run.facts->options.dlopen) {
      make_call(run, call);
    }
  }
}

}  // namespace elfcheck::simulate
