elfcheck_add_test(diagnose_test log_parser_test.cpp shell_test.cpp)
