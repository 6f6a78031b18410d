// What an environment is for: the packages that nothing else in it requires.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "python/package.hpp"

namespace elfcheck::facts {

/// By top-level package, the modules that a user of those packages imports.
std::map<std::string, std::vector<std::string>> find_top_modules(const python::Environment& environment,
                                                                 const python::Packages& packages);

}  // namespace elfcheck::facts
