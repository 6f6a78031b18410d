# Language level, warnings and sanitizers for every target of this project, and of no parent project.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# -O3 costs build time and buys nothing measurable here.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Designated initialisers leave fields at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND ELFCHECK_UNITY_BUILD)
  # GCC takes each source file of a unity build for a header, where an anonymous namespace would be a mistake.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 raises these falsely inside std::string and std::optional.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict> -Wno-stringop-overflow -Wno-maybe-uninitialized)
endif()
if(ELFCHECK_WERROR)
  add_compile_options(-Werror)
endif()
if(ELFCHECK_SANITIZE)
  add_compile_options(-fsanitize=${ELFCHECK_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ELFCHECK_SANITIZE})
endif()

# Most of the time for a source file goes to the same headers. Targets share these with REUSE_FROM, which takes
# equal options. An executable's code is position-independent in another way, so it is told to match.
add_compile_options(-fPIC)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Otherwise Clang refuses a precompiled header that ccache has restored.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:SHELL:-Xclang -fno-pch-timestamp>")
endif()
function(elfcheck_precompile name)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_precompile_headers(${name} PRIVATE <algorithm> <array> <atomic> <deque> <functional> <map> <memory> <mutex>
    <optional> <set> <span> <stop_token> <string> <unordered_map> <unordered_set> <variant> <vector> <fmt/format.h> ${ARGN})
endfunction()
