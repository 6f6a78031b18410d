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

/// `name` is that of the recipe.
LoggedError first_use(std::string name, std::string_view lacks) {
  std::string meaning = fmt::format("{} lacks {} at its first use of the GPU", name, lacks);
  return {.code = Code::first_use, .library = std::move(name), .meaning = std::move(meaning)};
}

/// A package that survives the failure of its extension has not registered its operators with torch.
LoggedError read_missing_operator(const LogText& log, Span span) {
  const std::string package = log.name_after(span.end);
  constexpr std::size_t kLongestOperator = 80;
  const bool is_missing = log.skip(span.end, "::") && log.skip(span.end, "does not exist", kLongestOperator);
  return {.code = is_missing ? std::optional(Code::undefined_symbol) : std::nullopt,
          .meaning = package + "'s extension did not load, most often as it was built for another torch",
          .is_symptom = true,
          .package = package};
}

constexpr auto kPatterns = std::to_array<logs::Pattern>({
    {"is not found or cannot be loaded", read_name_before},
    {"so.*[0-9] not found in the system path", read_torch_glob},
    {"unable to load any of {", read_cudnn_alternatives},
    {"loaded runtime cudnn library:", read_tensorflow_cudnn},
    {"cudnn version incompatibility", read_torch_cudnn},
    {"failed to find c compiler", [](const LogText&, Span) { return first_use("Triton", "a C compiler"); }},
    {"python.h: no such file", [](const LogText&, Span) { return first_use("Triton", "Python's headers"); }},
    {"stdlib.h: no such file",
     [](const LogText&, Span) { return first_use("Triton", "the C library's headers"); }},
    {"no such file or directory: '/sbin/ldconfig'",
     [](const LogText&, Span) { return first_use("Triton", "ldconfig"); }},
    {"cuda_home environment variable is not set",
     [](const LogText&, Span) { return first_use("torch.utils.cpp_extension", "nvcc"); }},
    {"unsupported gnu version",
     [](const LogText&, Span) {
       return first_use("torch.utils.cpp_extension", "a compiler that nvcc takes");
     }},
    {"mismatches the version that was used to compile",
     [](const LogText&, Span) { return first_use("torch.utils.cpp_extension", "nvcc of torch's CUDA"); }},
    {"cuda_home does not exist, unable to compile",
     [](const LogText&, Span) { return first_use("DeepSpeed", "nvcc"); }},
    {"does not match the version torch was compiled with",
     [](const LogText&, Span) { return first_use("DeepSpeed", "nvcc of torch's CUDA"); }},
    {"could not find nvcc and default", [](const LogText&, Span) { return first_use("FlashInfer", "nvcc"); }},
    {"no such file or directory: 'ninja'",
     [](const LogText&, Span) { return first_use("FlashInfer", "ninja"); }},
    {"runtimeerror: operator ", read_missing_operator},
    {"libdevice not found at", [](const LogText&, Span) { return first_use("XLA", "libdevice"); }},
    {"couldn't find a suitable version of ptxas",
     [](const LogText&, Span) { return first_use("XLA", "ptxas"); }},
    {"not compatible with the installed jaxlib version",
     [](const LogText&, Span) { return first_use("JAX", "a plug-in of jaxlib's release"); }},
    {"bitsandbytes was compiled without gpu support",
     [](const LogText&, Span) { return first_use("bitsandbytes", "its library for torch's CUDA"); }},
    {"no compatible cuda binary found",
     [](const LogText&, Span) { return first_use("bitsandbytes", "its library for torch's CUDA"); }},
});

constexpr auto kPhrases = std::to_array<logs::Phrase>({
    {"driver version is insufficient", Code::driver_too_old,
     "The NVIDIA driver is older than this CUDA release needs, or is absent"},
    {"driver on your system is too old", Code::driver_too_old,
     "The NVIDIA driver is older than this CUDA release needs"},
    {"driver is a stub library", Code::stub_driver,
     "The toolkit's stub libcuda was loaded in place of the driver's"},
    {"forward compatibility was attempted on non supported hw", Code::compat_driver,
     "The image's forward-compatibility driver was used on a card that it does not serve, such as a GeForce"},
    {"is not compatible with devices with sm <", Code::gpu_dropped, "This cuDNN no longer supports the GPU"},
    {"omp: error #15", Code::duplicate_runtime, "Two OpenMP runtimes were loaded into one process"},
    {"sublibrary_version_mismatch", Code::mixed_releases,
     "The parts of cuDNN that were loaded come from different releases"},
    {"compiled with different cuda", Code::wrong_cuda_major,
     "Two packages were built for different CUDA versions"},
    {"unable to find an engine to execute", Code::undefined_symbol,
     "cuDNN could not run a convolution, most often as one of its parts did not load", nullptr, true},
    {"failed to get convolution algorithm", Code::release_mismatch,
     "cuDNN did not start, most often as it is older than the framework's build", nullptr, true},
});

}  // namespace

logs::Messages log_messages() { return {kPatterns, kPhrases}; }

}  // namespace elfcheck::cuda
