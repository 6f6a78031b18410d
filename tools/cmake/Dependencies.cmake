# Finds the libraries that more than one part uses. A part finds the rest in its own CMakeLists.txt.
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

if(ELFCHECK_WITH_LIEF)
  # tools/run installs LIEF in the user's cache.
  find_package(LIEF CONFIG QUIET COMPONENTS SHARED
    HINTS "$ENV{ELFCHECK_CACHE}/lief" "$ENV{XDG_CACHE_HOME}/elfcheck/lief" "$ENV{HOME}/.cache/elfcheck/lief")
  if(NOT LIEF_FOUND OR LIEF_VERSION VERSION_LESS 0.16)
    message(FATAL_ERROR "LIEF 0.16 or later was not found. Run tools/run, which installs it, or set "
      "CMAKE_PREFIX_PATH to its prefix, or configure with -DELFCHECK_WITH_LIEF=OFF.")
  endif()
endif()
