elfcheck_add_test(stack_test environment_test.cpp import_scan_test.cpp recipe_test.cpp release_test.cpp)
