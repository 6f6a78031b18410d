#include "stack/wanted.hpp"

#include <algorithm>
#include <array>

#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::stack {
namespace {

constexpr std::uint64_t kMaxMetadataSize = std::uint64_t{64} << 20;
// A stub driver is a few dozen kilobytes; flattened links and linker scripts are smaller still.
constexpr std::uint64_t kMaxStubSize = std::uint64_t{256} << 10;
constexpr std::uint64_t kMaxFakeLibrarySize = 4096;

constexpr std::array kWholeFiles = {"*.dist-info/METADATA",
                                    "*.dist-info/RECORD",
                                    "*.dist-info/INSTALLER",
                                    "*.dist-info/WHEEL",
                                    "*.egg-info/PKG-INFO",
                                    "*.pth",
                                    "*/pyvenv.cfg",
                                    "*/conda-meta/*.json",
                                    "/var/lib/dpkg/status",
                                    "/var/lib/dpkg/info/*.list",
                                    "/etc/ld.so.*",
                                    "*/etc/ld-musl-*.path",
                                    "*/version.json",
                                    "*/version.txt",
                                    "*/version.py",
                                    "*/build_info.py",
                                    "*/_wheel.json",
                                    "*/cudnn.h",
                                    "*/cudnn_v?.h",
                                    "*/cudnn_version*.h",
                                    "*/caffe2/core/macros.h",
                                    "*/build_and_package_info.py",
                                    "*/include/cublas_api.h",
                                    "*/include/cufft.h",
                                    "*/include/curand.h",
                                    "*/include/cusolver_common.h",
                                    "*/include/cusparse.h",
                                    "*/include/nccl.h",
                                    "*/include/NvInferVersion.h"};

}  // namespace

bool is_read_whole(std::string_view path, std::uint64_t size) {
  const std::string_view name = fs::name_of(path);
  if ((name.starts_with("libcuda.so") && size <= kMaxStubSize) ||
      (contains(name, ".so") && size <= kMaxFakeLibrarySize)) {
    return true;
  }
  return size <= kMaxMetadataSize &&
         std::ranges::any_of(kWholeFiles, [&](const char* glob) { return glob_matches(glob, path); });
}

bool is_python_source(std::string_view path) { return path.ends_with(".py") && contains(path, "-packages/"); }

bool is_version_symbol(std::string_view name) {
  return name == "cudnnGetVersion" || glob_matches("cudnn_*_version", name);
}

bool may_have_version_symbols(std::string_view path) { return fs::name_of(path).starts_with("libcudnn"); }

}  // namespace elfcheck::stack
