find_package(CLI11 REQUIRED)

add_executable(elfcheck_cli arguments.cpp main.cpp progress_line.cpp streams.cpp)
set_target_properties(elfcheck_cli PROPERTIES OUTPUT_NAME elfcheck)
target_link_libraries(elfcheck_cli PRIVATE elfcheck::elfcheck CLI11::CLI11)
