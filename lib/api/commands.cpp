// The public functions that analyse a subject.
#include "diagnose/commands.hpp"

#include "api/guarded.hpp"
#include "api/open_files.hpp"
#include "api/open_subject.hpp"
#include "elfcheck/elfcheck.hpp"

namespace elfcheck {
namespace {

template <typename Command>
Result<Report> on_subject(Options options, Command command) {
  return api::guarded([&] {
    const Control control(options);
    const diagnose::Subject subject = api::open_subject(options, control);
    return command(subject, options, control);
  });
}

bool names_a_target(const Options& options) {
  return !options.targets.empty() || !options.root.empty() || options.filesystem || !options.dlopen.empty() ||
         !options.imports.empty();
}

}  // namespace

Result<Report> check(const Options& options) { return on_subject(options, diagnose::check); }

Result<Report> why(const std::string& name, const Options& options) {
  return on_subject(options,
                    [&](const diagnose::Subject& subject, const Options& completed, const Control& control) {
                      return diagnose::why(name, subject, completed, control);
                    });
}

Result<Report> explain(const std::string& log, const Options& options) {
  if (!names_a_target(options)) {
    return api::guarded([&] { return diagnose::explain(log, nullptr, options, Control(options)); });
  }
  return on_subject(options,
                    [&](const diagnose::Subject& subject, const Options& completed, const Control& control) {
                      return diagnose::explain(log, &subject, completed, control);
                    });
}

Result<Report> inventory(const Options& options) {
  Result<Report> report = on_subject(options, diagnose::inventory);
  if (report || report.error().cancelled || names_a_target(options)) {
    return report;
  }
  // A machine without a Python still has a driver and toolkits.
  return api::guarded([&] {
    const Control control(options);
    Report bare = diagnose::inventory(api::open_bare_system(options, control), options, control);
    bare.assumptions.push_back("No Python environment is included: " + report.error().message + ".");
    return bare;
  });
}

std::string version() { return ELFCHECK_VERSION; }

}  // namespace elfcheck
