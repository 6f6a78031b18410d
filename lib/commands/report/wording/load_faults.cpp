// Words for what the loader itself reports.
#include <fmt/core.h>

#include "fs/path.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

using loader::kNoObject;
using ProblemKind = loader::Problem::Kind;
using Moment = simulate::When::Moment;

/// Such as "magic/loader.py".
std::string short_name(const std::string& source) {
  const std::string_view folder = fs::name_of(fs::parent_of(source));
  return fs::join_path(folder.ends_with("-packages") ? "" : folder, fs::name_of(source));
}

std::string headline_of(const Fault& fault) {
  const simulate::Run& run = *fault.run;
  const loader::Problem& first = fault.load()->problem;
  const std::string object =
      fault.load()->is_sources_own ? short_name(fault.object) : run.name_of(first.object);
  const std::string provider =
      fault.provider_id == kNoObject ? first.library : run.name_of(fault.provider_id);
  const std::string symbols =
      fault.symbols.size() == 1 ? "a symbol" : fmt::format("{} symbols", fault.symbols.size());
  const std::string file = first.path.empty() ? object : first.path;
  switch (first.kind) {
    case ProblemKind::library_not_found:
      return fmt::format(
          "{} needs {}, which {} does not find", object, first.library,
          first.message.empty() && fault.load()->is_sources_own ? "ctypes.util.find_library" : "the loader");
    case ProblemKind::bad_library:
      return fmt::format("The loader refuses {}: {}", file, first.reason);
    case ProblemKind::damaged_file:
      return fmt::format("{} is damaged: {}", file, first.reason);
    case ProblemKind::interpreter_not_found:
      return fmt::format("{} cannot start, as its loader {} is missing", object,
                         first.library.empty() ? first.path : first.library);
    case ProblemKind::interpreter_is_stub:
      return fmt::format("{} cannot start, as {} is a stub and not a loader", object, first.path);
    case ProblemKind::version_not_found:
      return fmt::format("{} needs version {} of {}, and the copy that is loaded lacks it", object,
                         first.version, provider);
    case ProblemKind::undefined_symbol:
      return fault.provider_id == kNoObject
                 ? fmt::format("{} needs {} that nothing loaded defines", object, symbols)
                 : fmt::format("{} needs {} that the loaded {} lacks", object, symbols, provider);
    case ProblemKind::static_tls:
      return fmt::format("{} needs static thread-local storage, and too little is left", provider);
    case ProblemKind::executable_stack:
      return fmt::format("{} wants an executable stack, which this loader refuses", file);
    case ProblemKind::isa_level:
      return fmt::format("{} {}", file, first.reason);
    case ProblemKind::assertion:
      return fmt::format("The loader aborts on {}{}{}", object, first.reason.empty() ? "" : ": ",
                         first.reason);
    case ProblemKind::preload_ignored:
      return fmt::format("{} cannot be preloaded, and is ignored", first.library);
    case ProblemKind::no_version_information:
      return fmt::format("{} was linked against a {} with symbol versions, and the loaded one has none",
                         object, provider);
    default:
      return fmt::format("{} loads, but not as it was meant to: {}", file, first.reason);
  }
}

void word_source(const simulate::Event& event, Finding& finding) {
  finding.program_message = event.program_message;
  finding.source_file = event.site.file;
  finding.source_line = event.site.line;
}

void word_missing_module(const Fault& fault, Finding& finding) {
  const simulate::Event& event = *fault.as<rules::ModuleNotFound>().event;
  const simulate::MissingModule missing = event.missing_module.value_or(simulate::MissingModule());
  const std::string_view file = fs::name_of(missing.file);
  finding.message =
      fmt::format("Python does not find the module {}: {}", missing.name,
                  file.empty() ? "it is not installed"
                               : fmt::format("{} {}", file,
                                             missing.is_foreign ? "is for another Python or platform"
                                                                : "was installed, and is gone"));
  finding.when = to_words(event.step.when);
  word_source(event, finding);
}

}  // namespace

std::string to_words(const simulate::When& when) {
  switch (when.moment) {
    case Moment::start_up:
      return "at start-up";
    case Moment::import:
      return "at import " + when.what;
    case Moment::running:
      return "when " + when.what + " is run";
    case Moment::opening:
      return "when " + when.what + " is opened";
    default:
      return when.what;
  }
}

void word_load_fault(const Facts& /*facts*/, const Fault& fault, Finding& finding) {
  if (std::holds_alternative<rules::ModuleNotFound>(fault.details)) {
    word_missing_module(fault, finding);
  }
  const rules::LoadProblem* load = fault.load();
  if (load == nullptr) {
    return;
  }
  finding.message = headline_of(fault);
  finding.loader_message = load->problem.message;
  finding.when =
      load->event == nullptr ? "when the function is first called" : to_words(load->event->step.when);
  if (load->event == nullptr) {
    finding.message += ". It loads, and fails when it calls one";
  } else if (load->event->is_assumed_preloaded) {
    finding.message += ", unless other code opens it first";
  } else if (fault.shown_as == Code::optional_module) {
    finding.message = "An optional module cannot load: " + finding.message;
  } else if (load->event->is_possible_call) {
    const simulate::Step& step = load->event->step;
    if (step.when.moment == Moment::opening) {
      finding.when =
          fmt::format("if {} opens {}", fault.run->name_of(step.caller), fs::name_of(step.names[0]));
    }
    finding.message += ". It strikes " + finding.when;
  } else if (load->event->on_use && load->problem.fatal && fault.run->plan.python != nullptr) {
    finding.message += fmt::format(". It strikes {}, not at import", finding.when);
  }
  if (load->comes_first) {
    const simulate::Event& event = *load->event;
    word_source(event, finding);
    if (!event.framework_without_gpu.empty()) {
      finding.evidence.push_back(fmt::format("{} does not find {}, so it can use only the CPU.",
                                             event.framework_without_gpu,
                                             join(event.missing_gpu_libraries, ", ")));
    }
  }
  if (!load->other_versions.empty()) {
    finding.evidence.push_back("It also lacks " + join(load->other_versions, ", ") + ".");
  }
  if (!load->other_libraries.empty()) {
    finding.evidence.push_back("Also not found: " + join(load->other_libraries, ", ") + ".");
  }
}

}  // namespace elfcheck::report
