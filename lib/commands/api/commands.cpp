// The public functions that open a session and ask it one thing.
#include <algorithm>

#include "api/guarded.hpp"
#include "api/open_target.hpp"
#include "elfcheck/elfcheck.hpp"
#include "explain/explain.hpp"
#include "inventory/inventory.hpp"
#include "target/open_files.hpp"
#include "target/open_subject.hpp"

namespace elfcheck {
namespace {

template <typename Question>
Result<Report> ask_once(const Options& options, Question question) {
  const Result<Session> session = Session::open(options);
  return session ? std::invoke(question, *session) : session.error();
}

bool is_package(const std::string& path) {
  return any_glob_matches({"*.whl", "*.deb", "*.rpm", "*.conda"}, path);
}

Options naming(Options options, const std::string& target) {
  options.targets = {target};
  return options;
}

bool names_a_target(const Options& options) {
  return !options.targets.empty() || !options.root.empty() || options.filesystem || !options.dlopen.empty() ||
         !options.imports.empty();
}

}  // namespace

Result<Report> check(const Options& options) { return ask_once(options, &Session::check); }

Result<Report> why(const std::string& name, const Options& options) {
  return ask_once(options, [&](const Session& session) { return session.why(name); });
}

Result<Report> explain(const std::string& log, const Options& options) {
  if (!names_a_target(options)) {
    return api::guarded([&] { return commands::explain(log, nullptr); });
  }
  return ask_once(options, [&](const Session& session) { return session.explain(log); });
}

Result<Report> needs(const Options& options, const NeedsMode& mode) {
  if (!mode.copy_to.empty() && has(options.targets, "-")) {
    return Error{"--copy-to: an image has to be read twice for that, so give it as a file"};
  }
  return ask_once(options, [&](const Session& session) { return session.needs(mode); });
}

Result<Report> diff(const Options& options) {
  const std::vector<std::string>& targets = options.targets;
  if (targets.size() < 2) {
    return Error{"diff: give the old target and the new one"};
  }
  const bool installs_over_old = is_package(targets[1]) && !is_package(targets[0]);
  std::vector<Change> installs;
  std::transform(targets.begin() + (installs_over_old ? 1 : 2), targets.end(), std::back_inserter(installs),
                 [](const std::string& path) { return Change{Change::Kind::install, "", path}; });
  return ask_once(naming(options, targets[0]), [&](const Session& older) -> Result<Report> {
    Result<Session> newer = installs_over_old ? older : Session::open(naming(options, targets[1]));
    newer = newer ? newer->with_changes(installs) : newer;
    return newer ? older.diff(*newer) : newer.error();
  });
}

Result<Report> inventory(const Options& options) {
  if (names_a_target(options)) {
    return ask_once(options, &Session::inventory);
  }
  return api::guarded([&] {
    const Control control(options);
    try {
      const api::OpenTarget active_python(target::open_target(options, control));
      return commands::inventory(active_python.prepare(options)->facts);
    } catch (const Failure& failure) {
      // A machine without a Python still has a driver and toolkits.
      const Subject subject = target::open_bare_system(options, control);
      Report bare = commands::inventory(facts::gather(subject, options, control));
      bare.assumptions.push_back(std::string("No Python environment is included: ") + failure.what() + ".");
      return bare;
    }
  });
}

std::string version() { return ELFCHECK_VERSION; }

}  // namespace elfcheck
