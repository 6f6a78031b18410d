elfcheck_add_test(fs_test view_test.cpp overlay_test.cpp)
