add_library(elfcheck_test_support STATIC command.cpp temp_directory.cpp)
target_include_directories(elfcheck_test_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(elfcheck_test_support PUBLIC elfcheck_core)
target_compile_definitions(elfcheck_test_support PUBLIC ELFCHECK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_compile_options(elfcheck_test_support PRIVATE -O0)

elfcheck_add_test(support_test control_test.cpp release_test.cpp)
