# One target for each part, and a folder of parts for each wing. A part's include path holds only itself and the
# parts that it uses, so reaching into any other does not compile. It can use only parts that are declared before it,
# which keeps each wing from using a later one.
add_library(elfcheck_core STATIC)

elfcheck_precompile(elfcheck_headers <nlohmann/json.hpp>)
target_link_libraries(elfcheck_headers PRIVATE fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

# Takes WING/PART.
function(part folder)
  cmake_parse_arguments(PARSE_ARGV 1 "" "" "" "USES;LIBRARIES;WITHOUT")
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(pattern IN LISTS _WITHOUT)
    list(FILTER sources EXCLUDE REGEX "/${name}/${pattern}[a-z_]*\\.cpp$")
  endforeach()
  set(own_headers ${PROJECT_BINARY_DIR}/parts/${name}/lib)
  file(MAKE_DIRECTORY ${own_headers})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${own_headers}/${name} SYMBOLIC)
  list(TRANSFORM _USES PREPEND elfcheck_part_)
  foreach(used IN LISTS _USES)
    if(NOT TARGET ${used})
      message(FATAL_ERROR "${folder} uses ${used}, which is not declared before it")
    endif()
  endforeach()

  add_library(elfcheck_part_${name} OBJECT ${sources})
  target_include_directories(elfcheck_part_${name} PUBLIC ${own_headers})
  target_link_libraries(elfcheck_part_${name} PUBLIC ${_USES} PRIVATE ${_LIBRARIES})
  target_precompile_headers(elfcheck_part_${name} REUSE_FROM elfcheck_headers)
  set_target_properties(elfcheck_part_${name} PROPERTIES UNITY_BUILD ${ELFCHECK_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
  # The tests link this, to reach what is not exported.
  target_link_libraries(elfcheck_core PUBLIC elfcheck_part_${name})
  set_property(TARGET elfcheck_core APPEND PROPERTY PART_OBJECTS $<TARGET_OBJECTS:elfcheck_part_${name}>)
endfunction()

# The programs replace these objects with their own, so each must stay an object by itself.
file(GLOB replaceable formats/archive/gzip_*.cpp formats/elf/*lief*.cpp)
set_source_files_properties(${replaceable} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

if(ELFCHECK_WITH_LIEF)
  set(readers LIBRARIES LIEF::LIEF WITHOUT without_lief)
  target_compile_definitions(elfcheck_core INTERFACE ELFCHECK_WITH_LIEF)
else()
  set(readers WITHOUT lief_)
endif()
if(ISAL_LIBRARY)
  set(gzip ${ISAL_LIBRARY} WITHOUT gzip_zlib)
else()
  message(STATUS "ISA-L was not found, so gzip layers are read with zlib, which is slower")
  set(gzip WITHOUT gzip_isal)
endif()

# Knows nothing of loading.
part(base/support)
part(base/finding_codes USES support)
part(base/fs USES support)
part(base/graph USES support LIBRARIES Boost::headers)

# Reads bytes into values.
part(formats/elf USES fs ${readers})
part(formats/machine_code USES elf LIBRARIES ${CAPSTONE_LIBRARY})
part(formats/logs USES finding_codes elf)
part(formats/archive USES elf LIBRARIES ${ELFCHECK_ARCHIVE_LIBRARIES} ${gzip})
part(formats/image USES archive)
part(formats/snapshot USES archive)
part(formats/installed USES fs LIBRARIES ${SQLITE_LIBRARY})

# Models what would run.
part(runtimes/loader USES elf)
part(runtimes/shell USES fs)
part(runtimes/container USES shell)
part(runtimes/python USES archive installed machine_code LIBRARIES ZLIB::ZLIB ${PCRE2_LIBRARY})
part(runtimes/recipes USES python)
part(runtimes/cuda USES loader logs recipes)

# The chain from a target to its fixes.
part(analysis/target USES container cuda image machine_code snapshot)
part(analysis/facts USES target)
part(analysis/simulate USES facts)
part(analysis/rules USES simulate)
part(analysis/causes USES graph rules)
part(analysis/fixes USES causes)

# Asks, and words the answer.
part(commands/report USES fixes)
part(commands/check USES report)
part(commands/explain USES check)
part(commands/inventory USES check)
part(commands/why USES check)
part(commands/diff USES check)
part(commands/capture USES inventory)
# It is written on the public interface alone, and so sees no part of the analysis.
part(commands/needs USES fs)
part(commands/api USES capture diff explain needs why)

target_include_directories(elfcheck_part_support SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
target_include_directories(elfcheck_part_support PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(elfcheck_part_support PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
# LIEF's package sets macros of the standard library, which the shared headers were not compiled with.
set_target_properties(elfcheck_part_elf PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
target_include_directories(elfcheck_part_archive SYSTEM PUBLIC ${ELFCHECK_ARCHIVE_INCLUDES})
target_include_directories(elfcheck_part_machine_code SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIR})
target_include_directories(elfcheck_part_python SYSTEM PRIVATE ${PCRE2_INCLUDE_DIR})
target_compile_definitions(elfcheck_part_api PRIVATE ELFCHECK_VERSION="${PROJECT_VERSION}")

# Writes each file as TYPE{"NAME", "TEXT"}, for a part to include.
function(embed part output type)
  set(literals "")
  foreach(path IN LISTS ARGN)
    file(READ ${path} text)
    cmake_path(GET path FILENAME name)
    string(APPEND literals "${type}{\"${name}\", R\"file(${text})file\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${output} CONTENT "@literals@" @ONLY)
  target_include_directories(elfcheck_part_${part} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

file(GLOB models CONFIGURE_DEPENDS runtimes/python/models/model_*.py)
embed(python python_models.inc ModelFile ${models})
embed(installed debian_libraries.inc TableFile formats/installed/debian-libraries.txt)
embed(logs translations.inc TableFile formats/logs/translations.txt)
embed(cuda gpus.inc TableFile runtimes/cuda/gpus.txt)
file(GLOB hosts CONFIGURE_DEPENDS runtimes/recipes/data/hosts/*.toml)
embed(recipes built_in_recipes.inc BuiltInFile runtimes/recipes/data/torch.toml runtimes/recipes/data/frameworks.toml
  runtimes/recipes/data/nvidia.toml runtimes/recipes/data/runtimes.toml runtimes/recipes/data/alternatives.toml
  runtimes/recipes/data/first_uses.toml ${hosts})
target_include_directories(elfcheck_part_recipes SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
