add_subdirectory(targets)

target_sources(elfcheck_core PRIVATE commands.cpp inspect.cpp ldd.cpp open_files.cpp process.cpp snapshot.cpp)
set_property(SOURCE commands.cpp TARGET_DIRECTORY elfcheck_core
  APPEND PROPERTY COMPILE_DEFINITIONS ELFCHECK_VERSION="${PROJECT_VERSION}")

add_library(elfcheck::elfcheck ALIAS elfcheck_core)
