// Words for code that a GPU cannot run, and for frameworks that would not use one.
#include <fmt/format.h>

#include <algorithm>

#include "fs/path.hpp"
#include "report/wording/findings.hpp"

namespace elfcheck::report {
namespace {

using rules::GpuTrouble;

std::string labels_of(const std::vector<cuda::Gpu>& gpus) {
  std::vector<std::string> labels;
  std::ranges::transform(gpus, std::back_inserter(labels), &cuda::Gpu::label);
  return join(labels, ", ");
}

std::string files_of(const GpuTrouble& trouble) {
  const std::size_t more = trouble.paths.size() - 1;
  return std::string(fs::name_of(trouble.paths[0])) +
         (more == 0 ? "" : fmt::format(" and {} more file{}", more, more == 1 ? "" : "s"));
}

void list_files(const Facts& facts, const GpuTrouble& trouble, const char* role, Finding& finding) {
  std::vector<std::pair<std::string, std::vector<std::string>>> builds;
  for (const std::string& path : trouble.paths) {
    finding.files.push_back(file_of(causes::describe_file(facts, causes::Involved::Part::loaded, path)));
    finding.files.back().role = role;
    const GpuCode code = elf::architectures_of(*facts.kernels(path));
    const std::string built = (code.cubin.empty() ? "no cubin" : "code for " + join(code.cubin, ", ")) +
                              (code.ptx.empty() ? ", and no PTX" : ", and PTX for " + join(code.ptx, ", "));
    const auto same = std::ranges::find(builds, built, [](const auto& build) { return build.first; });
    (same == builds.end() ? builds.emplace_back(built, std::vector<std::string>()) : *same)
        .second.emplace_back(fs::name_of(path));
  }
  for (const auto& [built, names] : builds) {
    finding.evidence.push_back(
        fmt::format("{} {} {}.", join(names, ", "), names.size() == 1 ? "has" : "have", built));
  }
}

void add_what_would_serve(const Facts& facts, const Fault& fault, const GpuTrouble& trouble,
                          Finding& finding) {
  const std::vector<elf::Kernels>& kernels = *facts.kernels(fault.object);
  const unsigned oldest = std::ranges::min(kernels, {}, &elf::Kernels::architecture).architecture;
  Release least;
  std::vector<std::string> dotted;
  std::vector<std::string> plain;
  std::string options;
  for (const cuda::Gpu& gpu : facts.gpus) {
    least = std::max(least, gpu.least_cuda());
    dotted.push_back(fmt::format("{}.{}", gpu.architecture / 10, gpu.architecture % 10));
    plain.push_back(std::to_string(gpu.architecture));
    options += fmt::format(" -gencode arch=compute_{0},code=sm_{0}", gpu.architecture);
  }
  const std::string cuda =
      least ? fmt::format("CUDA {} or later", least.text()) : "a CUDA that knows that GPU";
  const std::string what = trouble.framework != nullptr ? trouble.framework->recipe->module : "it";
  finding.fixes.push_back(
      {std::ranges::all_of(trouble.gpus, [&](const cuda::Gpu& gpu) { return gpu.architecture < oldest; })
           ? fmt::format("Install a build of {} that goes back to {}. That is usually an older one, or one "
                         "for an older CUDA.",
                         what, fault.version)
           : fmt::format("Install a build of {} that has {}, which takes {}.", what, fault.version, cuda)});
  if (trouble.framework == nullptr && facts.recipes->component_of(fs::name_of(fault.object)) == nullptr) {
    finding.fixes.push_back(
        {fmt::format("If it is built from source, build it again with {}, and TORCH_CUDA_ARCH_LIST=\"{}\" or "
                     "CUDAARCHS=\"{}\", or give nvcc{}.",
                     cuda, join(dotted, ";"), join(plain, ";"), options)});
  }
}

std::string why_unjudged(const Facts& facts, const GpuTrouble& trouble) {
  if (trouble.paths.empty()) {
    return "No loaded file has GPU code, so nothing was";
  }
  return fmt::format("The GPU code of {} {}, so it was not", files_of(trouble),
                     facts.kernels(trouble.paths[0]) ? "is not where nvcc puts kernels" : "cannot be read");
}

void word_old_driver(const Facts& facts, const GpuTrouble& trouble, Finding& finding) {
  const cuda::KnownRelease& driver = trouble.driver.driver;
  const Release& needed = trouble.driver.needed;
  if (trouble.paths.empty()) {
    finding.message = fmt::format("{} needs driver {} or later, and the driver is {}",
                                  labels_of(trouble.gpus), needed[0], driver.release.text());
  } else {
    finding.message = fmt::format(
        "On {}, {} must be compiled from the PTX of CUDA {}, which needs driver {} or later, and the driver "
        "is {}",
        labels_of(trouble.gpus), files_of(trouble), trouble.cuda.text(), needed[0], driver.release.text());
    finding.program_message = "the provided PTX was compiled with an unsupported toolchain.";
    list_files(facts, trouble, "PTX only", finding);
  }
  finding.fixes.push_back({fmt::format("Upgrade the NVIDIA driver to {} or later.", needed.text())});
}

void word_fallback(const rules::CpuFallback& fallback, Finding& finding) {
  const recipes::Framework& framework = *fallback.framework;
  if (fallback.overwritten_by != nullptr) {
    finding.message = fmt::format("{} would run on the CPU, since {} was installed over {}", framework.label,
                                  fallback.overwritten_by->name, framework.distribution->name);
    finding.fixes.push_back(
        {fmt::format("Uninstall both, and install {} again.", framework.distribution->name)});
  } else if (fallback.is_for_other_maker) {
    finding.message =
        framework.label + " is built for the GPUs of another maker, and would not use one of NVIDIA's";
    finding.fixes.push_back({fmt::format("Install a build of {} for CUDA.", framework.recipe->module)});
  } else {
    finding.message = framework.label + " would run on the CPU, since this build of it has no CUDA part";
    finding.fixes.push_back({fmt::format("Install a build of {} for CUDA.", framework.recipe->module)});
  }
}

}  // namespace

bool word_gpu_fault(const Facts& facts, const Fault& fault, Finding& finding) {
  if (const auto* fallback = std::get_if<rules::CpuFallback>(&fault.details)) {
    word_fallback(*fallback, finding);
    return true;
  }
  if (const auto* dropped = std::get_if<rules::GpuDropped>(&fault.details)) {
    finding.message = fmt::format("{} no longer supports {}", dropped->label, labels_of(dropped->gpus));
    finding.when = "at the first use of the GPU";
    finding.fixes.push_back({"Install " + dropped->remedy + "."});
    return true;
  }
  const auto* trouble = std::get_if<GpuTrouble>(&fault.details);
  if (trouble == nullptr) {
    return false;
  }
  finding.when = "at the first use of the GPU";
  if (fault.code == Code::no_kernel_image) {
    finding.message = fmt::format("{} {} no code that {} can run", files_of(*trouble),
                                  trouble->paths.size() == 1 ? "has" : "have", labels_of(trouble->gpus));
    finding.when = fault.severity() == Severity::error ? "at the first kernel launch"
                                                       : "when one of its kernels is launched";
    finding.program_message = "no kernel image is available for execution on the device";
    list_files(facts, *trouble, "no code", finding);
    add_what_would_serve(facts, fault, *trouble, finding);
  } else if (fault.code == Code::ptx_only) {
    finding.message = fmt::format("On {}, {} must be compiled from PTX, so the first start is slow",
                                  labels_of(trouble->gpus), files_of(*trouble));
    list_files(facts, *trouble, "PTX only", finding);
  } else if (fault.code == Code::driver_too_old) {
    word_old_driver(facts, *trouble, finding);
  } else {
    finding.when.clear();
    finding.message = why_unjudged(facts, *trouble) + " judged for " + fault.version;
  }
  return true;
}

}  // namespace elfcheck::report
