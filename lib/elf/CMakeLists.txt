target_sources(elfcheck_core PRIVATE
  decoder.cpp demangle.cpp dlopen_notes.cpp object.cpp read_outline.cpp read_symbols.cpp store.cpp
  symbol_table.cpp table_builder.cpp)

if(ELFCHECK_WITH_LIEF)
  target_sources(elfcheck_core PRIVATE lief_inspect.cpp lief_parse.cpp lief_reader.cpp)
  target_link_libraries(elfcheck_core PRIVATE LIEF::LIEF)
  target_compile_definitions(elfcheck_core INTERFACE ELFCHECK_WITH_LIEF)
else()
  target_sources(elfcheck_core PRIVATE without_lief.cpp)
endif()
