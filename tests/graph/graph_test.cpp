#include <gmock/gmock.h>

#include "elfcheck/report.hpp"

namespace elfcheck {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Scenario with_edges(std::size_t files, std::vector<Edge> edges) {
  return {.loaded = std::vector<LoadedFile>(files), .edges = std::move(edges)};
}

TEST(Graph, TheChainFollowsTheRequestsThatLoadedEachFile) {
  const Scenario scenario = with_edges(4, {{0, 1}, {1, 2}, {2, 3}, {0, 3}, {2, std::nullopt}});
  EXPECT_THAT(chain_to(scenario, 3), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(chain_to(scenario, 0), ElementsAre(0));
  EXPECT_THAT(chain_to(scenario, 4), IsEmpty());
}

TEST(Graph, DependentsComeNearestFirst) {
  const Scenario scenario = with_edges(5, {{0, 1}, {1, 2}, {2, 3}, {0, 4}});
  EXPECT_THAT(dependents_of(scenario, 3), ElementsAre(2, 1, 0));
  EXPECT_THAT(dependents_of(scenario, 0), IsEmpty());
}

TEST(Graph, ADlopenBackToItsCallerIsNoCycle) {
  const Scenario scenario =
      with_edges(6, {{0, 1}, {1, 2}, {2, 1}, {3, 3}, {.from = 4, .to = 5, .dlopen = true}, {5, 4}});
  EXPECT_THAT(cycles_of(scenario), ElementsAre(ElementsAre(1, 2), ElementsAre(3)));
}

TEST(Graph, ALongChainNeedsNoDeepStack) {
  constexpr std::size_t kLength = 100'000;
  Scenario scenario = with_edges(kLength, {});
  for (std::size_t i = 0; i < kLength; ++i) {
    scenario.edges.push_back({i, (i + 1) % kLength});
  }
  EXPECT_EQ(chain_to(scenario, kLength - 1).size(), kLength);
  EXPECT_EQ(cycles_of(scenario).at(0).size(), kLength);
}

}  // namespace
}  // namespace elfcheck
