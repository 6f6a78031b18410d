#include "diagnose/log_parser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "diagnose/log_text.hpp"
#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::diagnose {
namespace {

constexpr std::size_t kMaxErrors = 50;

using Span = LogText::Span;

std::string file_before(const LogText& log, std::size_t position) {
  std::string name = log.name_before(position);
  return contains(name, ".so") || contains(name, "/") ? name : "";
}

std::string asker(const std::string& object) {
  return object.empty() ? "A file" : std::string(fs::name_of(object));
}

LoggedError missing_symbol(std::string object, std::string symbol, std::string version, std::string library) {
  if (library.empty() && contains(version, ".so")) {
    library = version;
  }
  std::string meaning =
      library.empty()
          ? asker(object) +
                " needs a symbol that no loaded library defines, so it was built against other releases"
          : fmt::format("{} needs a symbol that the loaded {} lacks, so the two come from different releases",
                        asker(object), library);
  return {symbol.empty() ? "" : "undefined-symbol",
          std::move(object),
          std::move(library),
          std::move(symbol),
          std::move(version),
          std::move(meaning)};
}

LoggedError missing_library(std::string library, std::string object = {}) {
  std::string meaning = fmt::format("The loader did not find {} in any folder that it searches", library);
  return {.code = contains(library, ".so") ? "library-not-found" : "",
          .object = std::move(object),
          .library = std::move(library),
          .meaning = std::move(meaning)};
}

LoggedError read_undefined_symbol(const LogText& log, Span span) {
  // The phrase is matched by its end, as its start is often mistyped.
  std::size_t before = span.begin;
  log.name_before(before);
  std::string object = file_before(log, before);
  if (object.empty()) {
    log.name_before(before);
    object = file_before(log, before);
  }
  log.skip(span.end, ":");
  std::string symbol = log.symbol_after(span.end);
  log.skip(span.end, "...");
  std::string version = log.skip(span.end, ", version") ? log.name_after(span.end) : "";
  return missing_symbol(std::move(object), std::move(symbol), std::move(version), "");
}

LoggedError read_relocation_error(const LogText& log, Span span) {
  std::string symbol = log.symbol_after(span.end);
  std::string version = log.skip(span.end, "version", 1) ? log.name_after(span.end) : "";
  if (!log.skip(span.end, "not defined in file")) {
    return {};
  }
  return missing_symbol(file_before(log, span.begin), std::move(symbol), std::move(version),
                        log.name_after(span.end));
}

LoggedError read_musl_relocation(const LogText& log, Span span) {
  std::string object = log.name_after(span.end);
  log.skip(span.end, ":");
  std::string symbol = log.symbol_after(span.end);
  if (log.skip(span.end, ": initial-exec tls")) {
    return {.code = "static-tls",
            .object = object,
            .meaning = "musl cannot open a library that uses initial-exec TLS"};
  }
  LoggedError error = missing_symbol(std::move(object), std::move(symbol), "", "");
  error.meaning += ", or for glibc and not for musl";
  return error;
}

LoggedError read_musl_library(const LogText& log, Span span) {
  std::string library = log.name_after(span.end);
  if (log.skip(span.end, ": exec format error")) {
    return {.code = "bad-library",
            .library = library,
            .meaning = library + " is not a shared library that musl can load"};
  }
  return missing_library(std::move(library),
                         log.skip(span.end, "(needed by", 40) ? log.name_after(span.end) : "");
}

LoggedError read_missing_version(const LogText& log, Span span) {
  std::string version = log.name_before(span.begin);
  span.begin -= span.begin > 0 ? 1 : 0;  // The opening quote.
  log.name_before(span.begin);
  std::string library = file_before(log, span.begin);
  std::string object = log.name_after(span.end);
  std::string meaning =
      fmt::format("{} needs version {}, and the {} that was loaded is older than that", asker(object),
                  version, library.empty() ? "library" : fs::name_of(library));
  return {"version-not-found", std::move(object), std::move(library), "",
          std::move(version),  std::move(meaning)};
}

LoggedError read_cannot_open(const LogText& log, Span span) {
  const bool is_preload = log.skip(span.end, "): ignored");
  return is_preload ? LoggedError() : missing_library(log.name_before(span.begin));
}

LoggedError read_name_before(const LogText& log, Span span) {
  return missing_library(file_before(log, span.begin));
}

LoggedError read_torch_glob(const LogText& log, Span span) {
  span.begin -= std::min<std::size_t>(span.begin, 1);
  return missing_library(log.name_before(span.begin) + ".so");
}

LoggedError read_cudnn_alternatives(const LogText& log, Span span) {
  const std::string first = log.name_after(span.end);
  const std::size_t minor = first.find('.', first.find(".so.") + 4);
  LoggedError error = missing_library(first.substr(0, minor));
  error.meaning =
      fmt::format("cuDNN could not load its part {}, which is missing or of another release", error.library);
  return error;
}

LoggedError older_cudnn(const char* framework, const std::string& built, const std::string& loaded) {
  return {.code = built.empty() || loaded.empty() ? "" : "release-mismatch",
          .library = "libcudnn.so." + loaded.substr(0, loaded.find('.')),
          .version = built,
          .meaning =
              fmt::format("{} was built with cuDNN {} and loaded {}. It needs the same major version, and a "
                          "minor one at least as high",
                          framework, built, loaded)};
}

LoggedError read_tensorflow_cudnn(const LogText& log, Span span) {
  const std::string loaded = log.release_after(span.end);
  return older_cudnn(
      "The framework",
      log.skip(span.end, "compiled with", 60) && log.skip(span.end, ":") ? log.release_after(span.end) : "",
      loaded);
}

LoggedError read_torch_cudnn(const LogText& log, Span span) {
  const std::string built = log.skip(span.end, "compiled against", 30) ? log.release_after(span.end) : "";
  return older_cudnn("torch", built, log.skip(span.end, "version", 30) ? log.release_after(span.end) : "");
}

struct Pattern {
  std::string_view phrase;
  LoggedError (*read)(const LogText&, Span);
};

constexpr auto kPatterns = std::to_array<Pattern>({
    {"ined symbol:", read_undefined_symbol},
    {": symbol", read_relocation_error},
    {"error relocating", read_musl_relocation},
    {"error loading shared library", read_musl_library},
    {"not found (required by", read_missing_version},
    {"cannot open shared object file", read_cannot_open},
    {"is not found or cannot be loaded", read_name_before},
    {"so.*[0-9] not found in the system path", read_torch_glob},
    {"unable to load any of {", read_cudnn_alternatives},
    {"loaded runtime cudnn library:", read_tensorflow_cudnn},
    {"cudnn version incompatibility", read_torch_cudnn},
});

/// A message that needs no reading beyond the file that it may start with.
struct Phrase {
  std::string_view phrase;
  std::string_view code;
  std::string_view meaning;
  bool names_file = false;
  bool is_symptom = false;
};

constexpr auto kPhrases = std::to_array<Phrase>({
    {"file too short", "bad-library",
     "The file is empty or cut off, as a flattened symlink or a failed copy is", true},
    {"invalid elf header", "bad-library",
     "The file is no ELF library: a git-lfs pointer, a linker script or one for another system", true},
    {"wrong elf class", "library-not-found", "The only copy that the loader found is for the other word size",
     true},
    {"cannot allocate memory in static tls block", "static-tls",
     "The library was opened too late to get the thread-local storage that it needs. Loading it first helps",
     true},
    {"cannot enable executable stack", "executable-stack",
     "The library wants an executable stack, which glibc refuses from 2.41 on", true},
    {"cpu isa level is lower than required", "isa-level", "The file was built for a newer CPU", true},
    {"no version information available", "no-version-information",
     "The library that was loaded is another build than the one linked against", true},
    {"cannot be preloaded", "preload-ignored",
     "A library named for preloading could not be loaded, and was ignored"},
    {"driver version is insufficient", "driver-too-old",
     "The NVIDIA driver is older than this CUDA release needs, or is absent"},
    {"driver on your system is too old", "driver-too-old",
     "The NVIDIA driver is older than this CUDA release needs"},
    {"driver is a stub library", "stub-driver",
     "The toolkit's stub libcuda was loaded in place of the driver's"},
    {"omp: error #15", "duplicate-runtime", "Two OpenMP runtimes were loaded into one process"},
    {"sublibrary_version_mismatch", "mixed-releases",
     "The parts of cuDNN that were loaded come from different releases"},
    {"compiled with different cuda", "wrong-cuda-major",
     "Two packages were built for different CUDA versions"},
    {"operator torchvision::nms does not exist", "undefined-symbol",
     "torchvision's extension did not load, most often as it was built for another torch", false, true},
    {"unable to find an engine to execute", "undefined-symbol",
     "cuDNN could not run a convolution, most often as one of its parts did not load", false, true},
    {"failed to get convolution algorithm", "release-mismatch",
     "cuDNN did not start, most often as it is older than the framework's build", false, true},
});

}  // namespace

std::vector<LoggedError> parse_log(std::string_view log) {
  const LogText text(log);
  std::multimap<std::size_t, LoggedError> in_order;
  for (const Pattern& pattern : kPatterns) {
    for (const Span span : text.find_all(pattern.phrase)) {
      in_order.emplace(span.begin, pattern.read(text, span));
    }
  }
  for (const Phrase& phrase : kPhrases) {
    for (const Span span : text.find_all(phrase.phrase)) {
      in_order.emplace(span.begin,
                       LoggedError{.code = std::string(phrase.code),
                                   .library = phrase.names_file ? file_before(text, span.begin) : "",
                                   .meaning = std::string(phrase.meaning),
                                   .is_symptom = phrase.is_symptom});
    }
  }
  std::vector<LoggedError> errors;
  for (auto& entry : in_order) {
    LoggedError& error = entry.second;
    const auto same = std::ranges::find_if(errors, [&](const LoggedError& other) {
      return other.code == error.code && other.symbol == error.symbol && other.meaning == error.meaning &&
             other.library == error.library;
    });
    if (same != errors.end()) {
      ++same->count;
    } else if (!error.code.empty() && errors.size() < kMaxErrors) {
      errors.push_back(std::move(error));
    }
  }
  return errors;
}

}  // namespace elfcheck::diagnose
