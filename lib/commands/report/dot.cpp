// All scenarios as one Graphviz graph, in which a file is one node however many of them load it.
#include <fmt/core.h>

#include "fs/path.hpp"
#include "report/formats.hpp"
#include "support/text.hpp"
#include "support/unicode.hpp"

namespace elfcheck::report {
namespace {

std::string dot_string(std::string_view text) {
  // Graphviz reads backslash sequences and character entities in a label.
  const std::string escaped = replace_all(replace_all(escape_unprintable(text), "\\", "\\\\"), "&", "&amp;");
  return '"' + replace_all(escaped, "\"", "\\\"") + '"';
}

class DotWriter {
 public:
  explicit DotWriter(const Report& report) {
    for (const Finding& finding : report.findings) {
      if (finding.severity == Severity::error) {
        at_fault_.insert({finding.object, finding.provider});
      }
    }
    at_fault_.erase("");
  }

  void add(const Scenario& scenario) {
    std::vector<std::size_t> nodes;
    nodes.reserve(scenario.loaded.size());
    for (const LoadedFile& file : scenario.loaded) {
      nodes.push_back(node(file.path, label_of(file), at_fault_.contains(file.path) ? ", color=red" : ""));
    }
    for (const Edge& edge : scenario.edges) {
      if (edge.from >= nodes.size() || edge.to.value_or(0) >= nodes.size()) {
        continue;
      }
      const std::size_t to = edge.to
                                 ? nodes[*edge.to]
                                 : node(edge.name + " (not loaded)", edge.name, ", color=red, style=dashed");
      const std::string line =
          fmt::format("  n{} -> n{}{};\n", nodes[edge.from], to, edge.dlopen ? " [style=dashed]" : "");
      text_ += edges_.insert(line).second ? line : "";
    }
    for (const DlopenCall& call : scenario.dlopens) {
      if (is_possible(call) && !call.path.empty()) {
        const std::size_t from = node(call.caller, std::string(fs::name_of(call.caller)), "");
        const std::string line =
            fmt::format("  n{} -> n{} [style=dotted, label={}];\n", from,
                        node(call.path, std::string(fs::name_of(call.path)), ""), dot_string(call.origin));
        text_ += edges_.insert(line).second ? line : "";
      }
    }
  }

  std::string finish() const {
    return "digraph elfcheck {\n  rankdir=LR;\n  node [shape=box];\n" + text_ + "}\n";
  }

 private:
  std::size_t node(const std::string& identity, const std::string& label, const char* attributes) {
    const auto [entry, is_new] = nodes_.try_emplace(identity, nodes_.size());
    if (is_new) {
      text_ += fmt::format("  n{} [label={}, tooltip={}{}];\n", entry->second, dot_string(label),
                           dot_string(identity), attributes);
    }
    return entry->second;
  }

  StringSet at_fault_;
  StringMap<std::size_t> nodes_;
  StringSet edges_;
  std::string text_;
};

}  // namespace

std::string to_dot(const Report& report) {
  DotWriter writer(report);
  for (const Scenario& scenario : report.scenarios) {
    writer.add(scenario);
  }
  return writer.finish();
}

}  // namespace elfcheck::report
