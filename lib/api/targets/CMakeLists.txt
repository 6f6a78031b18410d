target_sources(elfcheck_core PRIVATE
  ../open_subject.cpp detect.cpp python_search.cpp system_targets.cpp variables.cpp)
