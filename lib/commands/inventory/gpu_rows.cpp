#include "inventory/gpu_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "fs/path.hpp"
#include "rules/gpu_files.hpp"

namespace elfcheck::commands {
namespace {

using Fit = rules::GpuFile::Fit;

/// Such as "sm_50 to sm_90, sm_120".
template <typename Accepts>
std::string range_of(Accepts accepts) {
  std::vector<std::string> runs;
  std::string first;
  for (const cuda::Gpu& gpu : cuda::known_gpus()) {
    if (gpu.is_integrated()) {
      continue;
    }
    if (!accepts(gpu)) {
      first.clear();
    } else if (first.empty()) {
      runs.push_back(first = gpu.name());
    } else {
      runs.back() = first + " to " + gpu.name();
    }
  }
  return runs.empty() ? "no GPU" : join(runs, ", ");
}

void add_range(const rules::GpuFiles& files, Report& report) {
  const auto range_without = [&](std::vector<Fit> unfit, bool only_main) {
    return range_of([&](const cuda::Gpu& gpu) {
      return std::ranges::all_of(files.packages, [&](const rules::GpuPackage& package) {
        const std::vector<Fit> fits = package.fits(gpu);
        const auto judged =
            only_main ? std::ranges::count_if(package.files, &rules::GpuFile::is_main) : std::ssize(fits);
        return std::none_of(fits.begin(), fits.begin() + judged, [&](Fit fit) { return has(unfit, fit); });
      });
    });
  };
  const std::string all = range_without({Fit::fails}, false);
  report.remarks.push_back("All the GPU code that is loaded runs on " + all + ".");
  if (const std::string native = range_without({Fit::fails, Fit::needs_ptx}, false); native != all) {
    report.remarks.push_back("Without compiling PTX, it runs on " + native + ".");
  }
  const bool has_main = std::ranges::any_of(
      files.packages, [](const rules::GpuPackage& package) { return package.files[0].is_main(); });
  if (const std::string main = range_without({Fit::fails}, true); has_main && main != all) {
    report.remarks.push_back("The main libraries run on " + main + ".");
  }
}

}  // namespace

void add_gpu_code(const Facts& facts, const Outcome& outcome, Report& report) {
  const rules::GpuFiles files = rules::find_gpu_files(facts, outcome.runs);
  std::vector<std::string> paths;
  for (const rules::GpuPackage& package : files.packages) {
    std::ranges::transform(package.files, std::back_inserter(paths), &rules::GpuFile::path);
  }
  std::ranges::copy(files.stubs, std::back_inserter(paths));
  const std::size_t loaded = paths.size();
  for (const Python& python : facts.contents->pythons) {
    std::ranges::copy(python.packages.libraries, std::back_inserter(paths));
  }
  std::set<const elf::Object*> listed{nullptr};
  const auto code_of = [&](const std::string& path) {
    const bool is_new = listed.insert(facts.file(path)).second;
    return is_new && facts.kernels(path) ? elf::architectures_of(*facts.kernels(path)) : GpuCode();
  };
  std::ranges::for_each(report.inventory, [&](Component& row) { row.gpu_code = code_of(row.path); });
  for (std::size_t i = 0; i < paths.size(); ++i) {
    if (GpuCode code = code_of(paths[i]); !code.empty()) {
      report.inventory.push_back({.name = std::string(fs::name_of(paths[i])),
                                  .path = paths[i],
                                  .owner = facts.owners->label_of(paths[i]),
                                  .wins = i < loaded,
                                  .remark = i < loaded ? "loaded" : "not loaded",
                                  .gpu_code = std::move(code)});
    }
  }
  if (!files.packages.empty()) {
    add_range(files, report);
  }
  if (!files.unreadable.empty()) {
    report.assumptions.push_back(
        fmt::format("The GPU code of {} loaded files could not be read, such as that of {}.",
                    files.unreadable.size(), files.unreadable[0]));
  }
}

}  // namespace elfcheck::commands
