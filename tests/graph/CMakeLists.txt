elfcheck_add_test(graph_test graph_test.cpp)
