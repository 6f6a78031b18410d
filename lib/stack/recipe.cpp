#include "stack/recipe.hpp"

#include <array>
#include <iterator>

#include "fs/host.hpp"
#include "fs/view.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::stack {
namespace {

constexpr std::size_t kMaxRecipeSize = std::size_t{1} << 20;

struct BuiltInFile {
  const char* name;
  std::string_view text;
};

constexpr std::array kBuiltInFiles = {
#include "built_in_recipes.inc"
};

template <typename T>
void move_to_end(std::vector<T>& all, std::vector<T>& more) {
  all.insert(all.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

void append(Recipes& all, Recipes more) {
  move_to_end(all.packages, more.packages);
  move_to_end(all.dispatchers, more.dispatchers);
  move_to_end(all.components, more.components);
  move_to_end(all.exclusives, more.exclusives);
  move_to_end(all.driver.libraries, more.driver.libraries);
  move_to_end(all.driver.video_libraries, more.driver.video_libraries);
  all.driver.floors.merge(more.driver.floors);
  all.driver.released_with.merge(more.driver.released_with);
  if (all.driver.library.empty()) {
    all.driver.library = more.driver.library;
  }
  if (all.driver.stub_marker.empty()) {
    all.driver.stub_marker = more.driver.stub_marker;
  }
}

template <typename Rule>
const Rule* first_match(const std::vector<Rule>& rules, std::string_view name) {
  for (const Rule& rule : rules) {
    if (any_glob_matches(rule.libraries, name)) {
      return &rule;
    }
  }
  return nullptr;
}

}  // namespace

Release DriverRules::floor_for(const Release& cuda) const {
  if (const auto major = floors.find(cuda.first(1)); major != floors.end()) {
    return major->second;
  }
  const auto exact = released_with.find(cuda.first(2));
  return exact == released_with.end() ? Release() : exact->second;
}

Release DriverRules::highest_cuda(const Release& driver) const {
  Release highest;
  for (const auto& [cuda, first_driver] : released_with) {
    // A whole branch supports the release that it came out with.
    if (first_driver[0] <= driver[0]) {
      highest = cuda;
    }
  }
  return highest;
}

const ComponentRule* Recipes::component_of(std::string_view library) const {
  return first_match(components, library_stem(library));
}

const Dispatcher* Recipes::dispatcher_of(std::string_view library) const {
  return first_match(dispatchers, library);
}

const ExclusiveRule* Recipes::exclusive_of(std::string_view library) const {
  return first_match(exclusives, library_stem(library));
}

Recipes load_recipes(const std::vector<std::string>& user_files) {
  Recipes recipes;
  for (const std::string& path : user_files) {
    const auto text =
        fs::View(fs::host_filesystem(), fs::host_working_directory()).read(path, kMaxRecipeSize);
    if (!text) {
      throw Failure(path + ": " + describe(text.error()));
    }
    append(recipes, parse_recipes(*text, path));
  }
  for (const BuiltInFile& file : kBuiltInFiles) {
    append(recipes, parse_recipes(file.text, file.name));
  }
  return recipes;
}

}  // namespace elfcheck::stack
