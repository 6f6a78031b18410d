// Python's words for a module or a name that is not there, and those of packages that refuse one another.
//
// All count as symptoms. Beside a loader's error they mostly come from the fallback that it set off.
#include <fmt/core.h>

#include <array>

#include "logs/log_parser.hpp"

namespace elfcheck::logs {
namespace {

using Span = LogText::Span;

LoggedError missing_name(std::string module, std::string name) {
  std::string meaning = fmt::format(
      "The installed {} has no {}. Most often the package that asks for it was written for another release",
      module, name);
  return {.code = module.empty() || name.empty() ? std::nullopt : std::optional(Code::name_not_found),
          .library = std::move(module),
          .symbol = std::move(name),
          .meaning = std::move(meaning),
          .is_symptom = true};
}

LoggedError read_import_from(const LogText& log, Span span) {
  std::string name = log.name_after(span.end, '\'');
  if (log.skip(span.end, "' from partially initialized module")) {
    // `from . import name` in a package's __init__.py says this when that submodule is not there.
    const std::string module = log.name_after(span.end, '\'') + "." + name;
    return {.code = Code::module_not_found,
            .library = module,
            .meaning = fmt::format("Python found no module {}, or the imports go in a circle", module),
            .is_symptom = true};
  }
  return log.skip(span.end, "' from '") ? missing_name(log.name_after(span.end, '\''), std::move(name))
                                        : LoggedError();
}

LoggedError read_attribute(const LogText& log, Span span) {
  std::string module = log.name_after(span.end, '\'');
  return log.skip(span.end, "' has no attribute")
             ? missing_name(std::move(module), log.name_after(span.end, '\''))
             : LoggedError();
}

LoggedError read_missing_module(const LogText& log, Span span) {
  std::string module = log.name_after(span.end, '\'');
  std::string meaning = fmt::format("Python found no module {} on its path", module);
  return {.code = module.empty() ? std::nullopt : std::optional(Code::module_not_found),
          .library = std::move(module),
          .meaning = std::move(meaning),
          .is_symptom = true};
}

constexpr auto kPythonPatterns = std::to_array<Pattern>({
    {"importerror: cannot import name", read_import_from},
    {"attributeerror: module", read_attribute},
    {"modulenotfounderror: no module named", read_missing_module},
});

constexpr std::string_view kOtherNumpy =
    "An extension module was built for another NumPy than the installed one";
constexpr std::string_view kRefused = "A package has checked the release of another, and refuses it";

constexpr auto kPythonPhrases = std::to_array<Phrase>({
    {"numpy.dtype size changed", Code::numpy_mismatch, kOtherNumpy, nullptr, true},
    {"core.multiarray failed to import", Code::numpy_mismatch, kOtherNumpy, nullptr, true},
    {"core.umath failed to import", Code::numpy_mismatch, kOtherNumpy, nullptr, true},
    {"was removed in the numpy", Code::name_not_found, "The code uses a name that NumPy has dropped", nullptr,
     true},
    {"is required for a normal functioning of this module", Code::version_refused, kRefused, nullptr, true},
    {"descriptors cannot be created directly", Code::version_refused, kRefused, nullptr, true},
    {"descriptors cannot not be created directly", Code::version_refused, kRefused, nullptr, true},
    {"() got an unexpected keyword argument", Code::parameter_not_found,
     "A function is called as another release of its package would take it", nullptr, true},
    {"runtime_version.versionerror:", Code::version_refused, kRefused, nullptr, true},
});

}  // namespace

Messages python_messages() { return {kPythonPatterns, kPythonPhrases}; }

}  // namespace elfcheck::logs
