add_subdirectory(targets)

target_sources(elfcheck_core PRIVATE c_api.cpp commands.cpp inspect.cpp ldd.cpp open_files.cpp process.cpp snapshot.cpp)
set_property(SOURCE c_api.cpp commands.cpp TARGET_DIRECTORY elfcheck_core
  APPEND PROPERTY COMPILE_DEFINITIONS ELFCHECK_VERSION="${PROJECT_VERSION}")
