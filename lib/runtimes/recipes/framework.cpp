#include "recipes/framework.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fs/release_in_file.hpp"
#include "support/text.hpp"

namespace elfcheck::recipes {
namespace {

Release release_in_file(const fs::View& view, const python::Environment& environment,
                        const std::string& pattern, const std::vector<std::string>& keys) {
  const std::string path = pattern.empty() ? "" : environment.find_file(view, pattern);
  if (path.empty()) {
    return {};
  }
  for (const std::string& key : keys) {
    if (Release release = fs::release_in_file(view, path, key, std::size_t{1} << 20)) {
      return release;
    }
  }
  return {};
}

Release read_build(const fs::View& view, const python::Environment& environment, const Framework& framework,
                   const Release& installed, const BuildSource& source) {
  if (Release release = release_in_file(view, environment, source.file, source.keys)) {
    return release;
  }
  if (framework.distribution != nullptr && !source.requirement.empty()) {
    for (const std::string& requirement : framework.distribution->requirements) {
      if (Release least(installed::least_version(requirement));
          least && glob_matches(source.requirement, installed::required_name(requirement))) {
        return least;
      }
    }
  }
  const auto listed = source.by_release.find(installed.first(2).text());
  return listed == source.by_release.end() ? Release() : Release(listed->second);
}

void choose_release(const Release& installed, Framework& framework) {
  const PackageRecipe& recipe = *framework.recipe;
  framework.label = installed ? recipe.module + " " + installed.text() : recipe.module;
  framework.recipe_release = installed;
  if (!recipe.newest) {
    return;
  }
  if (!installed || installed.first(recipe.newest.size()) > recipe.newest) {
    framework.recipe_release = recipe.newest;
  } else if (installed < recipe.oldest) {
    framework.recipe_release = recipe.oldest;
  } else {
    return;
  }
  framework.assumption =
      fmt::format("{}, so it is assumed to load as release {} does, the nearest with a recipe.",
                  installed ? "There is no recipe for " + framework.label
                            : "The release of " + recipe.module + " is unknown",
                  framework.recipe_release.text());
}

}  // namespace

std::vector<Framework> find_frameworks(const fs::View& view, const python::Environment& environment,
                                       const python::Packages& packages, const Recipes& recipes) {
  std::vector<Framework> frameworks;
  for (const PackageRecipe& recipe : recipes.packages) {
    const python::Package* package = packages.find(recipe.module);
    if (package == nullptr || std::ranges::count(frameworks, package, &Framework::package) != 0) {
      continue;
    }
    Framework framework{&recipe, package, environment.find_distribution(recipe.distributions)};
    if (framework.distribution == nullptr) {
      framework.distribution = environment.find_distribution(recipe.cpu_distributions);
      framework.cpu_only = framework.distribution != nullptr;
    }
    Release installed(framework.distribution != nullptr ? framework.distribution->version : "");
    if (!installed) {
      installed = release_in_file(view, environment, recipe.release_file, {"__version__"});
    }
    choose_release(installed, framework);
    for (const BuildSource& source : recipe.built_with) {
      if (const Release built = read_build(view, environment, framework, installed, source)) {
        framework.built_with[source.component] = built;
      }
    }
    frameworks.push_back(std::move(framework));
  }
  return frameworks;
}

}  // namespace elfcheck::recipes
