# The forms in which elfcheck_core is delivered. All share one compilation of it.
set(exports -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_compile_definitions(ELFCHECK_VERSION="${PROJECT_VERSION}")

get_target_property(objects elfcheck_core PART_OBJECTS)
add_library(elfcheck SHARED ${objects})
add_library(elfcheck::elfcheck ALIAS elfcheck)
target_link_libraries(elfcheck PRIVATE elfcheck_core)
target_link_options(elfcheck PRIVATE ${exports})
target_compile_features(elfcheck INTERFACE cxx_std_20)
target_include_directories(elfcheck INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(elfcheck PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINKER_LANGUAGE CXX
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib INSTALL_RPATH $ORIGIN/elfcheck)

# The programs name elfcheck_core by its file, to leave out the shared libraries that it would bring. Their own
# objects come first, and so stand in for its members that define the same functions.
function(elfcheck_add_linkage name)
  cmake_parse_arguments(PARSE_ARGV 1 with "" "" "SOURCES;LIBRARIES")
  add_library(${name}_objects OBJECT EXCLUDE_FROM_ALL ${with_SOURCES})
  target_link_libraries(${name}_objects PRIVATE elfcheck_core)
  add_library(${name} INTERFACE)
  add_dependencies(${name} ${name}_objects elfcheck_core)
  target_sources(${name} INTERFACE $<TARGET_OBJECTS:${name}_objects>)
  target_link_libraries(${name} INTERFACE $<TARGET_FILE:elfcheck_core> ${with_LIBRARIES} Threads::Threads)
  target_link_options(${name} INTERFACE -Wl,--as-needed)
endfunction()

if(ELFCHECK_STATIC_LIBRARIES)
  if(ISAL_LIBRARY AND ISAL_STATIC_LIBRARY)
    set(gzip LIBRARIES ${ISAL_STATIC_LIBRARY})
  else()
    set(gzip SOURCES ../../lib/formats/archive/gzip_zlib.cpp)
  endif()
  elfcheck_add_linkage(elfcheck_static_linkage
    SOURCES fmt_definitions.cpp ../../lib/formats/elf/without_lief.cpp LIBRARIES ${ELFCHECK_STATIC_LIBRARIES} ${gzip})
  target_link_options(elfcheck_static_linkage INTERFACE -static-pie -s)
endif()

# The shared libarchive brings libxml2 and ICU, which take longer to load than a small check takes to run.
if(ELFCHECK_STATIC_LIBRARIES)
  set(libraries ${ELFCHECK_STATIC_LIBRARIES})
else()
  set(libraries ${ELFCHECK_SHARED_LIBRARIES})
endif()
list(APPEND libraries fmt::fmt ${CMAKE_DL_LIBS})
if(ISAL_LIBRARY)
  list(APPEND libraries ${ISAL_LIBRARY})
endif()

if(ELFCHECK_WITH_LIEF)
  add_library(elfcheck_lief MODULE lief_module.cpp)
  target_link_libraries(elfcheck_lief PRIVATE elfcheck_core)
  target_link_options(elfcheck_lief PRIVATE ${exports} -Wl,--as-needed -Wl,--disable-new-dtags)
  elfcheck_add_linkage(elfcheck_program_linkage SOURCES lief_on_demand.cpp LIBRARIES ${libraries})
  add_dependencies(elfcheck_program_linkage elfcheck_lief)

  # The module lies the same way from the program in the build tree as in an installation.
  file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/elfcheck)
  target_compile_definitions(elfcheck_program_linkage_objects PRIVATE ELFCHECK_LIEF_MODULE="${from_program}/lief.so")
  set_target_properties(elfcheck_lief PROPERTIES PREFIX "" OUTPUT_NAME lief INSTALL_RPATH $ORIGIN
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${from_program})
else()
  elfcheck_add_linkage(elfcheck_program_linkage SOURCES ../../lib/formats/elf/without_lief.cpp LIBRARIES ${libraries})
endif()

# DT_RPATH, unlike DT_RUNPATH, comes before LD_LIBRARY_PATH, and also serves the libraries' own needs. It
# names every folder that a library was taken from, so a broken LD_LIBRARY_PATH is never reached.
set(folders "")
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
  OUTPUT_VARIABLE standard_library OUTPUT_STRIP_TRAILING_WHITESPACE)
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libc.so.6
  OUTPUT_VARIABLE c_library OUTPUT_STRIP_TRAILING_WHITESPACE)
foreach(library IN LISTS standard_library c_library ISAL_LIBRARY ELFCHECK_SHARED_LIBRARIES)
  if(IS_ABSOLUTE "${library}")
    get_filename_component(folder ${library} DIRECTORY)
    get_filename_component(folder ${folder} REALPATH)
    list(APPEND folders ${folder})
  endif()
endforeach()
list(APPEND folders $<TARGET_FILE_DIR:fmt::fmt>)
target_link_options(elfcheck_program_linkage INTERFACE
  -Wl,--disable-new-dtags "-Wl,-rpath=$<JOIN:$<REMOVE_DUPLICATES:${folders}>,:>")
