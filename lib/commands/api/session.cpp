#include "elfcheck/session.hpp"

#include "api/files.hpp"
#include "api/guarded.hpp"
#include "api/open_target.hpp"
#include "diff/baseline.hpp"
#include "diff/diff.hpp"
#include "explain/explain.hpp"
#include "inventory/inventory.hpp"
#include "target/changes.hpp"
#include "target/open_subject.hpp"
#include "why/views.hpp"
#include "why/why.hpp"

namespace elfcheck {
namespace {

Options reading_all_code(Options options) {
  options.read_all_code = true;
  return options;
}

/// For a question about one file: with a dlopen step to make, no default target is looked for.
Options without_default_target(Options options) {
  if (options.targets.empty() && options.imports.empty()) {
    options.dlopen.resize(1);
  }
  return options;
}

}  // namespace

struct Session::State {
  std::shared_ptr<const api::OpenTarget> target;
  Options options;

  template <typename Command>
  auto ask(const Options& given, Command command) const {
    return api::guarded([&] { return command(target->prepare(given)->facts); });
  }
};

Session::Session(std::shared_ptr<const State> state) : state_(std::move(state)) {}

Result<Session> Session::open(const Options& options) {
  return api::guarded([&] {
    return Session(std::make_shared<State>(
        State{std::make_shared<api::OpenTarget>(target::open_target(options, Control(options))), options}));
  });
}

const Options& Session::options() const { return state_->options; }

Session Session::with_options(Options options) const {
  const Options& own = state_->options;
  options.targets = own.targets;
  options.root = own.root;
  options.filesystem = own.filesystem;
  options.environment = own.environment;
  options.working_directory = own.working_directory;
  options.platform = own.platform;
  options.tag = own.tag;
  options.parser = own.parser;
  return Session(std::make_shared<State>(State{state_->target, std::move(options)}));
}

Result<Session> Session::with_changes(const std::vector<Change>& changes) const {
  return api::guarded([&] {
    State state = *state_;
    std::vector<Change> others = changes;
    std::erase_if(others,
                  [&](const Change& change) { return target::change_options(state.options, change); });
    if (!others.empty()) {
      target::Opened opened = state.target->opened();
      target::change_target(opened, others, state.options, Control(state.options));
      state.target = std::make_shared<api::OpenTarget>(std::move(opened), state.target);
    }
    return Session(std::make_shared<State>(std::move(state)));
  });
}

Result<Report> Session::check() const { return state_->ask(options(), commands::check_against_baseline); }

Result<Report> Session::why(const std::string& name) const {
  return state_->ask(reading_all_code(options()),
                     [&](const Facts& facts) { return commands::why(name, facts); });
}

Result<Report> Session::explain(const std::string& log) const {
  return state_->ask(reading_all_code(options()),
                     [&](const Facts& facts) { return commands::explain(log, &facts); });
}

Result<Report> Session::inventory() const { return state_->ask(options(), commands::inventory); }

Result<Report> Session::ldd(const std::vector<std::string>& paths, const LddMode& mode) const {
  return state_->ask(without_default_target(options()), [&](const Facts& facts) {
    return api::list_files(facts.subject, *facts.system, paths, facts.options, mode);
  });
}

Result<Report> Session::inspect(const std::string& path) const {
  return state_->ask(without_default_target(options()),
                     [&](const Facts& facts) { return api::inspect_file(facts.subject, path); });
}

Result<Report> Session::snapshot(const std::string& output_path) const {
  return api::guarded([&] { return api::take_snapshot(state_->target->opened(), options(), output_path); });
}

Result<Report> Session::diff(const Session& newer) const {
  Options without_fixes = options();
  without_fixes.find_fixes = false;
  return state_->ask(without_fixes, [&](const Facts& older) {
    return commands::diff(older, newer.state_->target->prepare(newer.options())->facts);
  });
}

Result<FileView> Session::file(const std::string& path) const {
  return state_->ask(without_default_target(options()),
                     [&](const Facts& facts) { return commands::view_of(facts, path); });
}

Result<std::vector<Binding>> Session::bindings(const std::string& scenario) const {
  return state_->ask(options(), [&](const Facts& facts) { return commands::bindings_in(facts, scenario); });
}

}  // namespace elfcheck
