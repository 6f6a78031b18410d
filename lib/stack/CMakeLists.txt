# toml++ is used header-only, so that the static program needs no archive of it.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
target_include_directories(elfcheck_core SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})

set(recipe_literals "")
foreach(name torch frameworks nvidia runtimes)
  file(READ data/${name}.toml text)
  string(APPEND recipe_literals "BuiltInFile{\"${name}.toml\", R\"toml(${text})toml\"},\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS data/${name}.toml)
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/built_in_recipes.inc CONTENT "@recipe_literals@" @ONLY)
target_include_directories(elfcheck_core PRIVATE ${PROJECT_BINARY_DIR}/generated)

target_sources(elfcheck_core PRIVATE
  catalog.cpp distribution.cpp environment.cpp framework.cpp import_scan.cpp lookalike.cpp owners.cpp
  package.cpp python_source.cpp recipe.cpp recipe_parser.cpp release.cpp release_reader.cpp toolkit.cpp
  wanted.cpp)
