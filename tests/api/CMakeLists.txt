elfcheck_add_test(api_test api_test.cpp)
