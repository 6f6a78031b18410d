#include "cuda/gpus.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::cuda {
namespace {

struct TableFile {
  std::string_view name;
  const char* text;
};

constexpr std::array kTable{
#include "gpus.inc"
};

constexpr std::size_t kMaxName = 200;

struct Row {
  unsigned architecture;
  Release cuda;
  std::vector<std::string_view> products;
};

const std::vector<Row>& rows() {
  static const std::vector<Row> all = [] {
    std::vector<Row> read;
    for (const std::string_view line : trimmed_lines(kTable[0].text)) {
      if (const std::vector<std::string_view> fields = split(line, "|"); !line.starts_with('#')) {
        read.push_back(
            {static_cast<unsigned>(Release(fields[0])[0]), Release(trim(fields[1])), split(fields[2], ",")});
      }
    }
    return read;
  }();
  return all;
}

struct Generation {
  std::string_view name;
  unsigned first;
  unsigned last;
};

/// Null for any other word. Ada is a part of its products' names.
const Generation* generation_named(std::string_view word) {
  static constexpr auto kGenerations = std::to_array<Generation>({{"kepler", 30, 37},
                                                                  {"maxwell", 50, 53},
                                                                  {"pascal", 60, 62},
                                                                  {"volta", 70, 72},
                                                                  {"turing", 75, 75},
                                                                  {"ampere", 80, 87},
                                                                  {"hopper", 90, 90},
                                                                  {"blackwell", 100, 121}});
  const auto* const found = std::ranges::find(kGenerations, word, &Generation::name);
  return found == kGenerations.end() ? nullptr : found;
}

/// The words that tell one architecture from another, joined: "NVIDIA A100-SXM4-80GB" gives "a100".
std::string key_of(std::string_view name) {
  static const std::vector<std::string> idle{
      "nvidia", "geforce", "tesla",  "quadro", "grid",       "gpu",    "laptop", "mobile",      "with",
      "max",    "q",       "maxq",   "design", "generation", "super",  "server", "workstation", "edition",
      "sff",    "nvl",     "nvlink", "pcie",   "sxm",        "sxm?",   "hbm?",   "hbm?e",       "3e",
      "?gb",    "??gb",    "???gb",  "???g",   "dgxs",       "active", "v2",     "nvgpu"};
  const std::string lower = to_lower(name);
  std::string key;
  for (std::string_view word : split(lower, " \t\r\n-_()")) {
    for (const std::string_view brand : {"nvidia", "geforce", "tesla", "quadro"}) {
      word.remove_prefix(word.starts_with(brand) ? brand.size() : 0);
    }
    // What follows is the size of a slice.
    if (word == "mig") {
      break;
    }
    // "a10g" and "t4g" are products.
    const bool is_idle = (any_glob_matches(idle, word) || generation_named(word) != nullptr) &&
                         (!word.ends_with('g') || is_digit(word[0]));
    key += is_idle ? "" : word.substr(0, word.find("super"));
  }
  return key;
}

/// Of "sm_120", "sm_90a", "compute_86", "12.0" or "86"; zero for anything else.
unsigned architecture_in(std::string_view key) {
  for (const std::string_view prefix : {"sm", "compute"}) {
    key.remove_prefix(key.starts_with(prefix) ? prefix.size() : 0);
  }
  key.remove_suffix(key.ends_with('a') || key.ends_with('f') ? 1 : 0);
  const Release numbers(key);
  const unsigned long number = numbers.size() == 2 && numbers[1] < 10 && numbers[0] < 100
                                   ? 10 * numbers[0] + numbers[1]
                               : numbers.size() == 1 ? numbers[0]
                                                     : 0;
  return numbers.text() == key && number >= 30 && number < 300 ? static_cast<unsigned>(number) : 0;
}

std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> costs(other.size() + 1);
  std::iota(costs.begin(), costs.end(), 0);
  for (const char c : one) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t i = 1; i < costs.size(); ++i) {
      diagonal = std::exchange(
          costs[i], std::min({costs[i] + 1, costs[i - 1] + 1, diagonal + (c == other[i - 1] ? 0 : 1)}));
    }
  }
  return costs.back();
}

/// `nvidia-smi -L` prints "GPU 0: NAME (UUID: ...)".
std::string_view without_listing(std::string_view name) {
  name = name.substr(0, std::min(name.find("(UUID"), kMaxName));
  return glob_matches("GPU *: *", name) ? name.substr(name.find(':') + 1) : name;
}

/// Whether the key is the product's, or that without some of the words which people leave out.
bool may_stand_for(std::string_view key, std::string_view product) {
  for (const std::string_view line : {"rtx", "gtx", "pro"}) {
    if (product.starts_with(line)) {
      product.remove_prefix(line.size());
      key.remove_prefix(key.starts_with(line) ? line.size() : 0);
    }
  }
  return key == product || std::string(key) + "ada" == product;
}

bool is_geforce(std::string_view product) {
  // GeForce's RTX numbers end in 50 to 90, and those of workstation cards in 00 or have a further word.
  return any_glob_matches({"GTX *", "GT *", "MX*", "*MX", "TITAN *"}, product) ||
         (any_glob_matches({"RTX ???0", "RTX ???0 Ti", "RTX ???0 D"}, product) && is_digit(product[4]));
}

/// Those that the name may stand for.
std::vector<Gpu> products_named(const std::string& name) {
  const std::string key = key_of(name);
  const std::string lower = to_lower(name);
  std::vector<Gpu> found;
  for (const Row& row : rows()) {
    for (const std::string_view product : row.products) {
      if (may_stand_for(key, key_of(product))) {
        found.push_back({row.architecture, std::string(trim(product)), is_geforce(trim(product))});
      }
    }
  }
  for (const std::string_view word : split(lower, " \t-_()")) {
    if (const Generation* generation = generation_named(word)) {
      std::erase_if(found, [&](const Gpu& gpu) {
        return gpu.architecture < generation->first || gpu.architecture > generation->last;
      });
    }
  }
  const auto is_quadro = [](const Gpu& gpu) { return gpu.product.starts_with("Quadro"); };
  if (contains(lower, "quadro") && std::ranges::any_of(found, is_quadro)) {
    std::erase_if(found, std::not_fn(is_quadro));
  }
  return found;
}

Gpu parse_gpu(const std::string& name) {
  const std::string key = key_of(without_listing(name));
  if (const unsigned architecture = architecture_in(key)) {
    return {architecture};
  }
  if (const std::vector<Gpu> found = products_named(std::string(without_listing(name))); !found.empty()) {
    if (std::ranges::count(found, found[0]) == std::ssize(found)) {
      return found[0];
    }
    std::vector<std::string> labels;
    std::ranges::transform(found, std::back_inserter(labels), &Gpu::label);
    throw Failure(fmt::format(
        "--gpu {}: may be {}. Add its generation or its full name, or give its compute capability",
        name.substr(0, kMaxName), join(labels, " or ")));
  }
  std::vector<std::pair<std::size_t, std::string>> nearest;
  for (const Row& row : rows()) {
    for (const std::string_view product : row.products) {
      nearest.emplace_back(edit_distance(key, key_of(product)), trim(product));
    }
  }
  std::ranges::stable_sort(nearest, {}, [](const auto& entry) { return entry.first; });
  throw Failure(fmt::format(
      "--gpu {}: not a known GPU. The nearest are {}, {} and {}; or give its compute capability, such as 8.9",
      name.substr(0, kMaxName), nearest[0].second, nearest[1].second, nearest[2].second));
}

}  // namespace

Release Gpu::least_cuda() const {
  const auto row = std::ranges::find(rows(), architecture, &Row::architecture);
  return row == rows().end() ? Release() : row->cuda;
}

bool Gpu::is_integrated() const {
  return has(std::vector<unsigned>{32, 53, 62, 72, 87, 101, 110}, architecture);
}

Release Gpu::capability() const {
  return Release(fmt::format("{}.{}", architecture / 10, architecture % 10));
}

bool Gpu::runs(const elf::Kernels& kernels, const Release& built_with) const {
  // Until CUDA 13.2, a Jetson ran no cubin that was built for a card of its generation.
  if (is_integrated() && !kernels.is_ptx && built_with && built_with < Release("13.2")) {
    return kernels.architecture == architecture;
  }
  if (kernels.variant == 'a' || kernels.architecture >= architecture) {
    return kernels.architecture == architecture;
  }
  return kernels.architecture / 10 == architecture / 10 || (kernels.is_ptx && kernels.variant != 'f');
}

std::vector<Gpu> parse_gpus(const std::vector<std::string>& names) {
  std::vector<Gpu> gpus;
  for (const std::string& name : names) {
    if (to_lower(trim(name)) != "any") {
      const Gpu gpu = parse_gpu(name);
      add_once(gpus, gpu);
      if (gpu.is_geforce) {
        *std::ranges::find(gpus, gpu) = gpu;
      }
    }
  }
  std::ranges::sort(gpus, {}, &Gpu::architecture);
  return gpus;
}

std::vector<Gpu> known_gpus() {
  std::vector<Gpu> gpus;
  std::ranges::transform(rows(), std::back_inserter(gpus),
                         [](const Row& row) { return Gpu{row.architecture}; });
  return gpus;
}

Release cuda_for_ptx(const elf::Kernels& ptx) {
  // From the release notes of the PTX ISA: 6.3 came with CUDA 10.0, and there was no CUDA 12.7.
  const unsigned major = ptx.language / 10;
  const unsigned minor = ptx.language % 10;
  if (major < 7) {
    return Release(ptx.language < 63 ? "9.0" : fmt::format("10.{}", minor - 3));
  }
  return Release(fmt::format("{}.{}", major + 4, major == 8 && minor >= 7 ? minor + 1 : minor));
}

}  // namespace elfcheck::cuda
