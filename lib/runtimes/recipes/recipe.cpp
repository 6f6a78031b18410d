#include "recipes/recipe.hpp"

#include <array>
#include <iterator>
#include <span>

#include <fnmatch.h>

#include "fs/host.hpp"
#include "fs/view.hpp"
#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::recipes {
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
  move_to_end(all.hosts, more.hosts);
  move_to_end(all.first_uses, more.first_uses);
  move_to_end(all.alternatives, more.alternatives);
  move_to_end(all.driver.libraries, more.driver.libraries);
  move_to_end(all.driver.video_libraries, more.driver.video_libraries);
  move_to_end(all.driver.symbols, more.driver.symbols);
  move_to_end(all.driver.needs, more.driver.needs);
  // An earlier file's floor for a whole major version holds for all its releases.
  std::erase_if(more.driver.floors, [&](const auto& floor) {
    const auto earlier = all.driver.floors.find(floor.first.first(1));
    return earlier != all.driver.floors.end() && earlier->first.size() == 1;
  });
  all.driver.floors.merge(more.driver.floors);
  all.driver.released_with.merge(more.driver.released_with);
  all.driver.last_branches.merge(more.driver.last_branches);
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

bool DriverRules::may_define(std::string_view soname, const std::string& symbol) const {
  bool is_listed = false;
  for (const auto& [glob, patterns] : symbols) {
    for (const std::string& pattern :
         glob_matches(glob, soname) ? std::span(patterns) : std::span<std::string>()) {
      is_listed = true;
      if (const bool excludes = pattern.starts_with('!');
          ::fnmatch(&pattern[excludes ? 1 : 0], symbol.c_str(), 0) == 0) {
        return !excludes;
      }
    }
  }
  return !is_listed;
}

Release DriverRules::floor_for(const Release& cuda) const {
  const auto released = released_with.find(cuda.first(2));
  Release own = released == released_with.end() ? Release() : released->second;
  // A key of "11" and one of "11.0" compare equal, so an entry holds from its release to the next entry.
  const auto after = floors.upper_bound(cuda.first(2));
  if (after == floors.begin() || std::prev(after)->first[0] != cuda[0]) {
    return own;
  }
  // No release needs more than the driver that it came with.
  return own ? std::min(std::prev(after)->second, own) : std::prev(after)->second;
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

Recipes load_recipes(const std::vector<std::string>& user_files, bool with_built_in_steps) {
  Recipes recipes;
  for (const std::string& path : user_files) {
    const auto text =
        fs::View(fs::host_filesystem(), fs::host_working_directory()).read(path, kMaxRecipeSize);
    if (!text) {
      const bool is_pipe =
          text.error() == std::errc::invalid_argument || path.starts_with("/dev/fd/") || path == "/dev/stdin";
      throw Failure(path + ": " +
                    (text.error() == std::errc::file_too_large ? "a recipe larger than the limit of 1 MiB"
                     : is_pipe                                 ? "a pipe or device; save the recipe as a file"
                                                               : describe(text.error())));
    }
    Recipes own = parse_recipes(*text, path);
    std::ranges::for_each(own.packages, [&](PackageRecipe& package) { package.user_file = path; });
    append(recipes, std::move(own));
  }
  for (const BuiltInFile& file : kBuiltInFiles) {
    Recipes built_in = parse_recipes(file.text, file.name);
    if (!with_built_in_steps) {
      built_in.packages.clear();
      built_in.dispatchers.clear();
      built_in.first_uses.clear();
    }
    append(recipes, std::move(built_in));
  }
  return recipes;
}

}  // namespace elfcheck::recipes
