# Finds the libraries that the parts use, but for those that read archives.
find_package(Threads REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
# toml++ is used header-only, so that the static program needs no archive of it.
find_path(TOMLPLUSPLUS_INCLUDE_DIR toml++/toml.h REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

if(ELFCHECK_WITH_LIEF)
  # tools/run installs LIEF in the user's cache.
  find_package(LIEF CONFIG QUIET COMPONENTS SHARED
    HINTS "$ENV{ELFCHECK_CACHE}/lief" "$ENV{XDG_CACHE_HOME}/elfcheck/lief" "$ENV{HOME}/.cache/elfcheck/lief")
  if(NOT LIEF_FOUND OR LIEF_VERSION VERSION_LESS 0.16)
    message(FATAL_ERROR "LIEF 0.16 or later was not found. Run tools/run, which installs it, or set "
      "CMAKE_PREFIX_PATH to its prefix, or configure with -DELFCHECK_WITH_LIEF=OFF.")
  endif()
endif()
