target_sources(elfcheck_core PRIVATE
  ../open_subject.cpp detect.cpp gpu_runtime.cpp image_subject.cpp input.cpp python_search.cpp snapshot_subject.cpp
  system_targets.cpp variables.cpp wheel_targets.cpp)
