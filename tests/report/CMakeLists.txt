elfcheck_add_test(report_test comparison_test.cpp report_test.cpp)
