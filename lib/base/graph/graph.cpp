// Questions about a finished load: chains, reverse dependencies and cycles.
#include <algorithm>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/dominator_tree.hpp>
#include <boost/graph/strong_components.hpp>

#include "elfcheck/report.hpp"
#include "graph/dominators.hpp"

namespace elfcheck {
namespace {

using Graph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS>;

enum class Edges { first_requests, reversed, needed_only };

Graph graph_of(const Scenario& scenario, Edges which) {
  const std::size_t count = scenario.loaded.size();
  Graph graph(count);
  std::vector<bool> is_requested(count);
  for (const Edge& edge : scenario.edges) {
    if (!edge.to || edge.from >= count || *edge.to >= count || (which == Edges::needed_only && edge.dlopen)) {
      continue;
    }
    if (which == Edges::reversed) {
      boost::add_edge(*edge.to, edge.from, graph);
    } else if (which == Edges::needed_only || !is_requested[*edge.to]) {
      boost::add_edge(edge.from, *edge.to, graph);
      is_requested[*edge.to] = true;
    }
  }
  return graph;
}

/// The edges by which a breadth-first search first reaches each vertex, in that order.
class TreeEdges : public boost::default_bfs_visitor {
 public:
  using List = std::vector<std::pair<std::size_t, std::size_t>>;

  static List from(const Graph& graph, std::size_t start) {
    List edges;
    boost::breadth_first_search(graph, start, boost::visitor(TreeEdges(edges)));
    return edges;
  }

  void tree_edge(Graph::edge_descriptor edge, const Graph& graph) const {
    edges_->emplace_back(boost::source(edge, graph), boost::target(edge, graph));
  }

 private:
  explicit TreeEdges(List& edges) : edges_(&edges) {}

  List* edges_;
};

}  // namespace

std::vector<std::size_t> chain_to(const Scenario& scenario, std::size_t file) {
  if (file >= scenario.loaded.size()) {
    return {};
  }
  // An interpreter that nothing names has no edge, and hangs from the program.
  std::vector<std::size_t> parents(scenario.loaded.size(), 0);
  for (const auto& [parent, child] : TreeEdges::from(graph_of(scenario, Edges::first_requests), 0)) {
    parents[child] = parent;
  }
  std::vector<std::size_t> chain{file};
  while (chain.back() != 0) {
    chain.push_back(parents[chain.back()]);
  }
  std::reverse(chain.begin(), chain.end());
  return chain;
}

std::vector<std::size_t> dependents_of(const Scenario& scenario, std::size_t file) {
  std::vector<std::size_t> dependents;
  if (file < scenario.loaded.size()) {
    for (const auto& edge : TreeEdges::from(graph_of(scenario, Edges::reversed), file)) {
      dependents.push_back(edge.second);
    }
  }
  return dependents;
}

std::vector<std::vector<std::size_t>> cycles_of(const Scenario& scenario) {
  if (scenario.loaded.empty()) {
    return {};
  }
  const Graph graph = graph_of(scenario, Edges::needed_only);
  std::vector<std::size_t> components(scenario.loaded.size());
  std::vector<std::vector<std::size_t>> groups(boost::strong_components(graph, components.data()));
  for (std::size_t file = 0; file < components.size(); ++file) {
    groups[components[file]].push_back(file);
  }
  std::erase_if(groups, [&](const std::vector<std::size_t>& group) {
    return group.size() == 1 && !boost::edge(group[0], group[0], graph).second;
  });
  std::sort(groups.begin(), groups.end());
  return groups;
}

std::vector<std::size_t> graph::immediate_dominators(const Scenario& scenario) {
  const std::size_t count = scenario.loaded.size();
  boost::adjacency_list<boost::vecS, boost::vecS, boost::bidirectionalS> requests(count);
  for (const Edge& edge : scenario.edges) {
    if (edge.to && edge.from < count && *edge.to < count) {
      boost::add_edge(edge.from, *edge.to, requests);
    }
  }
  std::vector<std::size_t> dominators(count, 0);
  if (count != 0) {
    boost::lengauer_tarjan_dominator_tree(
        requests, 0,
        boost::make_iterator_property_map(dominators.begin(), boost::get(boost::vertex_index, requests)));
  }
  return dominators;
}

}  // namespace elfcheck
