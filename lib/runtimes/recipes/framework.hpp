// An installed package that has a recipe.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "python/environment.hpp"
#include "python/package.hpp"
#include "recipes/recipe.hpp"

namespace elfcheck::recipes {

struct Framework {
  const PackageRecipe* recipe = nullptr;
  const python::Package* package = nullptr;
  /// Null without metadata.
  const installed::Distribution* distribution = nullptr;
  /// The installed release, or the nearest that the recipe describes.
  Release recipe_release;
  /// Such as "torch 2.2.2".
  std::string label;
  bool cpu_only = false;
  /// By component; one that could not be learnt is left out.
  std::map<std::string, Release> built_with;
  /// Says so if the recipe is for other releases.
  std::string assumption;

  Release built(const std::string& component) const {
    const auto found = built_with.find(component);
    return found == built_with.end() ? Release() : found->second;
  }
  Release cuda() const { return built("CUDA"); }
};

std::vector<Framework> find_frameworks(const fs::View& view, const python::Environment& environment,
                                       const python::Packages& packages, const Recipes& recipes);

}  // namespace elfcheck::recipes
