// What the analysis reads of a target, for readers of streams, which must choose before it has begun.
#pragma once

#include "archive/wanted.hpp"
#include "recipes/recipe.hpp"

namespace elfcheck::target {

archive::Wanted wanted_by(const recipes::Recipes& recipes);

}  // namespace elfcheck::target
