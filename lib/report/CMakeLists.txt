target_sources(elfcheck_core PRIVATE
  dot.cpp finding_text.cpp html.cpp html_graph.cpp json.cpp render.cpp terminal.cpp text.cpp tree.cpp)
