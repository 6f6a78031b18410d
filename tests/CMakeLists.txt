find_package(GTest REQUIRED)
include(GoogleTest)

elfcheck_precompile(elfcheck_test_headers <gmock/gmock.h>)
target_link_libraries(elfcheck_test_headers PRIVATE elfcheck_test_support GTest::gmock)
target_compile_options(elfcheck_test_headers PRIVATE -O0)

# One test program for each part. Tests spend their time in the product and in real loaders, so they
# are compiled without optimisation.
function(elfcheck_add_test name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE elfcheck_test_support GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  target_precompile_headers(${name} REUSE_FROM elfcheck_test_headers)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

foreach(part support fs elf machine_code loader graph logs archive image container snapshot installed python recipes target
    simulate rules fixes report api)
  add_subdirectory(${part})
endforeach()
if(ELFCHECK_SANITIZE MATCHES "fuzzer-no-link")
  add_subdirectory(fuzz)
endif()
