find_package(Boost 1.74 REQUIRED CONFIG)
target_sources(elfcheck_core PRIVATE graph.cpp)
target_link_libraries(elfcheck_core PRIVATE Boost::headers)
