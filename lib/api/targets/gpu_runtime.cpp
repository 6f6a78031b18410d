#include "api/targets/gpu_runtime.hpp"

#include "fs/overlay.hpp"
#include "fs/path.hpp"
#include "loader/ldconfig.hpp"
#include "stack/recipe.hpp"

namespace elfcheck::api {
namespace {

// The runtime mounts the real libraries beside the empty ones, and its ldconfig turns the links to those.
StringSet links_to_empty_drivers(const fs::View& view, const stack::DriverRules& driver) {
  StringSet links;
  for (const char* pattern : {"usr/lib/*-linux-gnu/lib*", "usr/lib64/lib*"}) {
    for (const std::string& path : view.glob("/", pattern)) {
      if (any_glob_matches(driver.libraries, fs::name_of(path)) && view.read_link(path) &&
          view.is_file(path) && view.resolve(path)->status.size == 0) {
        links.insert(view.resolve_link(path)->real_path);
      }
    }
  }
  return links;
}

}  // namespace

void apply_gpu_runtime(diagnose::Subject& subject, const Options& options) {
  const std::string devices = subject.variable("NVIDIA_VISIBLE_DEVICES");
  if (subject.place != diagnose::Subject::Place::image ||
      (options.driver.empty() && (devices.empty() || devices == "void"))) {
    return;
  }
  subject.files = fs::overlay(
      subject.files, nullptr,
      links_to_empty_drivers(fs::View(subject.files), stack::load_recipes(options.recipe_files).driver));
  subject.files = loader::after_ldconfig(
      loader::System(std::make_shared<fs::View>(subject.files), std::make_shared<elf::Store>()));
  subject.assumptions.push_back(std::string("The image runs with a GPU, as ") +
                                (options.driver.empty() ? "its NVIDIA_VISIBLE_DEVICES" : "--driver") +
                                " says, so the runtime reruns ldconfig: the cache was rebuilt from "
                                "ld.so.conf. Without a GPU the image's own cache applies.");
}

}  // namespace elfcheck::api
