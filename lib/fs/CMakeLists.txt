target_sources(elfcheck_core PRIVATE host.cpp memory.cpp overlay.cpp path.cpp view.cpp walk.cpp)
