target_sources(elfcheck_core PRIVATE
  bundle.cpp capture.cpp choose_image.cpp decompress.cpp digest.cpp elf_tables.cpp entry_point.cpp
  entry_reader.cpp image.cpp layer.cpp manifest.cpp merged_tree.cpp partial_file.cpp reading.cpp recorder.cpp
  snapshot.cpp snapshot_reader.cpp snapshot_writer.cpp spool.cpp stream.cpp wheel.cpp)
target_include_directories(elfcheck_core SYSTEM PUBLIC ${ELFCHECK_ARCHIVE_INCLUDES})
target_link_libraries(elfcheck_core PRIVATE ${ELFCHECK_SHARED_ARCHIVES})

if(ISAL_LIBRARY)
  target_sources(elfcheck_core PRIVATE gzip_isal.cpp)
  target_link_libraries(elfcheck_core PRIVATE ${ISAL_LIBRARY})
else()
  message(STATUS "ISA-L was not found, so gzip layers are read with zlib, which is slower")
  target_sources(elfcheck_core PRIVATE gzip_zlib.cpp)
endif()
