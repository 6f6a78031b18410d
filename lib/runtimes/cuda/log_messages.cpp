#include "cuda/log_messages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace elfcheck::cuda {
namespace {

using logs::LoggedError;
using logs::LogText;
using logs::missing_library;
using Span = LogText::Span;

LoggedError read_name_before(const LogText& log, Span span) {
  return missing_library(log.name_before(span.begin));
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
  return {.code = built.empty() || loaded.empty() ? std::nullopt : std::optional(Code::release_mismatch),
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

constexpr auto kPatterns = std::to_array<logs::Pattern>({
    {"is not found or cannot be loaded", read_name_before},
    {"so.*[0-9] not found in the system path", read_torch_glob},
    {"unable to load any of {", read_cudnn_alternatives},
    {"loaded runtime cudnn library:", read_tensorflow_cudnn},
    {"cudnn version incompatibility", read_torch_cudnn},
});

constexpr auto kPhrases = std::to_array<logs::Phrase>({
    {"driver version is insufficient", Code::driver_too_old,
     "The NVIDIA driver is older than this CUDA release needs, or is absent"},
    {"driver on your system is too old", Code::driver_too_old,
     "The NVIDIA driver is older than this CUDA release needs"},
    {"driver is a stub library", Code::stub_driver,
     "The toolkit's stub libcuda was loaded in place of the driver's"},
    {"omp: error #15", Code::duplicate_runtime, "Two OpenMP runtimes were loaded into one process"},
    {"sublibrary_version_mismatch", Code::mixed_releases,
     "The parts of cuDNN that were loaded come from different releases"},
    {"compiled with different cuda", Code::wrong_cuda_major,
     "Two packages were built for different CUDA versions"},
    {"operator torchvision::nms does not exist", Code::undefined_symbol,
     "torchvision's extension did not load, most often as it was built for another torch", nullptr, true},
    {"unable to find an engine to execute", Code::undefined_symbol,
     "cuDNN could not run a convolution, most often as one of its parts did not load", nullptr, true},
    {"failed to get convolution algorithm", Code::release_mismatch,
     "cuDNN did not start, most often as it is older than the framework's build", nullptr, true},
});

}  // namespace

logs::Messages log_messages() { return {kPatterns, kPhrases}; }

}  // namespace elfcheck::cuda
