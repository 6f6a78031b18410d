// NVIDIA's names for files, folders and variables, where recipes do not give them.
#pragma once

#include <string_view>

namespace elfcheck::cuda {

inline constexpr std::string_view kRuntimeLibrary = "libcudart*.so*";
inline constexpr const char* kDefaultToolkit = "/usr/local/cuda";
inline constexpr const char* kCompiler = "/bin/nvcc";

/// The folder in site-packages that NVIDIA's wheels share, and their libraries' folders from there.
inline constexpr const char* kWheelNamespace = "nvidia";
inline constexpr const char* kWheelLibraryFolders = "nvidia/*/lib";
/// What comes before the CUDA major version in a wheel's name.
inline constexpr std::string_view kWheelSuffix = "-cu";

inline constexpr const char* kCapabilitiesVariable = "NVIDIA_DRIVER_CAPABILITIES";
inline constexpr const char* kDevicesVariable = "NVIDIA_VISIBLE_DEVICES";
inline constexpr const char* kDisableRequireVariable = "NVIDIA_DISABLE_REQUIRE";
inline constexpr std::string_view kRequirePrefix = "NVIDIA_REQUIRE_";
/// All that an image from before those variables has.
inline constexpr const char* kLegacyVariable = "CUDA_VERSION";
inline constexpr const char* kApptainerVariable = "APPTAINER_CONTAINER";

}  // namespace elfcheck::cuda
