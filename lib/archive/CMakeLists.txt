target_sources(elfcheck_core PRIVATE
  bundle.cpp capture.cpp choose_image.cpp decompress.cpp digest.cpp elf_tables.cpp entry_point.cpp
  entry_reader.cpp gzip_isal.cpp image.cpp layer.cpp manifest.cpp merged_tree.cpp partial_file.cpp reading.cpp
  recorder.cpp snapshot.cpp snapshot_reader.cpp snapshot_writer.cpp spool.cpp stream.cpp wheel.cpp)
target_link_libraries(elfcheck_core PRIVATE archive nettle zstd isal)
