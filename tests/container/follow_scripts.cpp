// Reads one launch a line as JSON, follows it on this machine's files, and prints what it comes to.
#include <iostream>
#include <nlohmann/json.hpp>

#include "container/entry_point.hpp"
#include "fs/host.hpp"

namespace {

using namespace elfcheck;

nlohmann::json follow(const nlohmann::json& launch) {
  const container::Start start = container::follow_command(
      fs::View(fs::host_filesystem(), launch.at("folder")), {launch.at("command"), launch.at("variables")});
  nlohmann::json result{{"folder", start.context.directory},
                        {"variables", start.context.variables},
                        {"uncertain", start.context.uncertain},
                        {"gaps", nlohmann::json::array()}};
  if (!start.programs.empty()) {
    const container::StartedProgram& last = start.programs.back();
    result.update({{"program", last.path}, {"name", last.name}, {"arguments", last.arguments}});
  }
  for (const gaps::Gap& gap : start.gaps) {
    result["gaps"].push_back(std::string(gaps::name_of(gap.reason)) + " " + gap.file + ":" +
                             std::to_string(gap.line));
  }
  if (start.stop || start.failure) {
    const bool is_certain =
        (start.stop && start.stop->is_certain) || (start.failure && start.failure->is_certain);
    result["failure"] = is_certain ? "error" : "warning";
    result["cause"] =
        start.stop ? start.stop->name + " at " + std::to_string(start.stop->line) : start.failure->program;
  }
  return result;
}

}  // namespace

int main() try {
  for (std::string line; std::getline(std::cin, line);) {
    std::cout
        << follow(nlohmann::json::parse(line)).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)
        << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
