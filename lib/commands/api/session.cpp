#include "elfcheck/session.hpp"

#include "api/files.hpp"
#include "api/guarded.hpp"
#include "api/open_target.hpp"
#include "api/session_state.hpp"
#include "diff/baseline.hpp"
#include "diff/diff.hpp"
#include "explain/explain.hpp"
#include "inventory/inventory.hpp"
#include "needs/needs.hpp"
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
  std::string misuse = state_->misuse;
  const auto keep = [&](auto field, const char* name) {
    if (options.*field != Options().*field && options.*field != own.*field) {
      misuse = std::string(name) + ": a session keeps the one that it was opened with";
    }
    options.*field = own.*field;
  };
  keep(&Options::targets, "targets");
  keep(&Options::root, "root");
  keep(&Options::filesystem, "filesystem");
  keep(&Options::environment, "environment");
  keep(&Options::working_directory, "working_directory");
  keep(&Options::platform, "platform");
  keep(&Options::tag, "tag");
  keep(&Options::parser, "parser");
  keep(&Options::additions, "additions");
  keep(&Options::whole_files, "whole_files");
  return Session(std::make_shared<State>(State{state_->target, std::move(options), std::move(misuse)}));
}

Session Session::with_targets(std::vector<std::string> paths) const {
  State state = *state_;
  target::Opened opened = state.target->opened();
  if (opened.snapshot) {
    state.misuse = "a snapshot holds its own targets, and takes no others";
  }
  opened.paths = std::move(paths);
  opened.has_targets = false;
  opened.package_targets.clear();
  opened.system.subject.targets.clear();
  state.target = std::make_shared<api::OpenTarget>(std::move(opened), state.target);
  return Session(std::make_shared<State>(std::move(state)));
}

Result<Session> Session::with_changes(const std::vector<Change>& changes) const {
  return state_->run([&] {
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

Result<Report> Session::needs(const NeedsMode& mode) const {
  return state_->run([&] { return commands::needs(*this, mode); });
}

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
  return state_->run([&] { return api::take_snapshot(state_->target->opened(), options(), output_path); });
}

Result<Report> Session::diff(const Session& newer) const {
  Options without_fixes = options();
  without_fixes.find_fixes = false;
  return state_->ask(without_fixes, [&](const Facts& older) {
    return commands::diff(older, newer.state_->target->prepare(newer.options())->facts);
  });
}

Result<std::vector<Binding>> Session::bindings(const std::string& scenario) const {
  return state_->ask(options(), [&](const Facts& facts) { return commands::bindings_in(facts, scenario); });
}

}  // namespace elfcheck
