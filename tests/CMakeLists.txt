find_package(GTest REQUIRED)
include(GoogleTest)

# One test program for each part. Tests spend their time in the product and in real loaders, so they
# are compiled without optimisation.
function(elfcheck_add_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE elfcheck_test_support GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(support)
add_subdirectory(fs)

add_subdirectory(elf)

add_subdirectory(archive)
add_subdirectory(targets)

add_subdirectory(loader)
add_subdirectory(graph)
add_subdirectory(stack)
add_subdirectory(diagnose)
add_subdirectory(api)
