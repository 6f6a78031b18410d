// What NVIDIA's container runtime does to an image's files before the entry point starts.
#pragma once

#include "diagnose/subject.hpp"
#include "elfcheck/options.hpp"

namespace elfcheck::api {

/// Changes the files of an image that asks for a GPU, or that --driver says will get one, and states that.
void apply_gpu_runtime(diagnose::Subject& subject, const Options& options);

}  // namespace elfcheck::api
