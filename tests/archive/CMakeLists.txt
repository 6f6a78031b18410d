find_package(LibArchive REQUIRED)
find_package(ZLIB REQUIRED)

add_library(elfcheck_test_archives STATIC archives.cpp)
target_link_libraries(elfcheck_test_archives PUBLIC elfcheck_test_support PRIVATE LibArchive::LibArchive ZLIB::ZLIB)
target_compile_options(elfcheck_test_archives PRIVATE -O0)

elfcheck_add_test(archive_test capture_test.cpp stream_test.cpp)
target_link_libraries(archive_test PRIVATE elfcheck_test_archives)

# Builds without ISA-L have this decoder, whose object stands in for the library's own here.
add_executable(zlib_stream_test stream_test.cpp ${PROJECT_SOURCE_DIR}/lib/formats/archive/gzip_zlib.cpp)
target_link_libraries(zlib_stream_test PRIVATE elfcheck_test_archives GTest::gmock GTest::gtest_main)
target_compile_options(zlib_stream_test PRIVATE -O0)
set_target_properties(zlib_stream_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
add_test(NAME Decompress.WithZlib COMMAND zlib_stream_test --gtest_filter=Decompress.*)
