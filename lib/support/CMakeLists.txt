target_sources(elfcheck_core PRIVATE control.cpp text.cpp unicode.cpp)
