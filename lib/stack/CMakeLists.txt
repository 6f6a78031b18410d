target_sources(elfcheck_core PRIVATE wanted.cpp)
