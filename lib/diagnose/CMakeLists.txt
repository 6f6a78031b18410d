target_sources(elfcheck_core PRIVATE
  advice.cpp analysis.cpp candidates.cpp causes.cpp change.cpp check.cpp declared_rules.cpp deferred_plans.cpp
  driver_rules.cpp explain.cpp
  fault.cpp file_plans.cpp fixes.cpp folder_rules.cpp import_order.cpp install_rules.cpp inventory.cpp
  load_faults.cpp log_parser.cpp log_text.cpp near_misses.cpp python_plans.cpp python_runner.cpp recipe_runner.cpp run.cpp
  scenario.cpp shell.cpp simulation.cpp symbols.cpp version_rules.cpp why.cpp)

target_sources(elfcheck_core PRIVATE container_rules.cpp)
