add_library(elfcheck_loader_harness STATIC
  harness/compare.cpp harness/description.cpp harness/elf_writer.cpp harness/expect.cpp harness/generator.cpp
  harness/memory_target.cpp harness/real_loader.cpp)
target_link_libraries(elfcheck_loader_harness PUBLIC elfcheck_test_support GTest::gtest)
target_compile_options(elfcheck_loader_harness PRIVATE -O0)
# It writes a million symbols for one test.
set_source_files_properties(harness/elf_writer.cpp PROPERTIES COMPILE_OPTIONS -O1)

elfcheck_add_test(differential_test candidates_test.cpp random_scenarios_test.cpp scopes_test.cpp
  search_test.cpp start_up_test.cpp static_tls_test.cpp symbols_test.cpp)
target_link_libraries(differential_test PRIVATE elfcheck_loader_harness)

elfcheck_add_test(loader_test damage_test.cpp host_programs_test.cpp ldconfig_test.cpp process_test.cpp
  scale_test.cpp)
target_link_libraries(loader_test PRIVATE elfcheck_loader_harness)
