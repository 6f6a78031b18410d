target_sources(elfcheck_core PRIVATE
  bindings.cpp cache.cpp candidate.cpp cpu.cpp dependencies.cpp installation.cpp ldconfig.cpp linkage.cpp
  lookup.cpp machine.cpp map_object.cpp map_program.cpp messages.cpp path_list.cpp process.cpp relocate.cpp
  relocation_order.cpp requirements.cpp search.cpp state.cpp static_tls.cpp steps.cpp trace.cpp traits.cpp)
