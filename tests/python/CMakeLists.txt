elfcheck_add_test(python_test environment_test.cpp evaluation_test.cpp)
elfcheck_add_test(site_test site_test.cpp)
elfcheck_add_test(import_cases_test import_cases_test.cpp)

elfcheck_add_test(python_syntax_test syntax_test.cpp find_words_test.cpp prose_test.cpp cut_source_test.cpp embedded_imports_test.cpp)
target_link_libraries(python_syntax_test PRIVATE ZLIB::ZLIB)

add_executable(syntax_dump syntax_dump.cpp)
target_link_libraries(syntax_dump PRIVATE elfcheck_core)
set_target_properties(syntax_dump PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_test(NAME Syntax.AgreesWithCPythonOnItsStandardLibrary
  COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/syntax_compare.py $<TARGET_FILE:syntax_dump>)
