// Python source, with every body parsed. The evaluator relies on the depth and on the children of each kind.
#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "python/syntax/prose.hpp"
#include "python/syntax/tree.hpp"

namespace {

using namespace elfcheck::python;

bool may_have_null_children(Syntax kind) {
  using enum Syntax;
  for (const Syntax optional : {annotated_assign, return_, raise, assert_, alias, if_, while_, for_,
                                with_item, try_, handler, case_, parameter, field, dict, slice, yield}) {
    if (kind == optional) {
      return true;
    }
  }
  return false;
}

/// Returns a sum of the text, so that the sanitizer sees each byte read.
std::size_t walk(const Tree& tree, const Node& node, std::size_t depth) {
  if (depth > Tree::kMaxDepth || node.line == 0 || node.line > tree.source().size() + 1) {
    std::abort();
  }
  std::size_t sum = std::hash<std::string_view>{}(node.text);
  if (const Node* const block = node.kind == Syntax::body ? tree.block_of(node) : nullptr) {
    sum += walk(tree, *block, 1);
  }
  for (const Node* child : node.children) {
    if (child != nullptr) {
      sum += walk(tree, *child, depth + 1);
    } else if (!may_have_null_children(node.kind)) {
      std::abort();
    }
  }
  return sum;
}

/// Says whether every body is valid.
bool add_outline(std::vector<std::uint32_t>& outline, const Tree& tree, const Node* node) {
  if (node == nullptr) {
    return true;
  }
  outline.insert(outline.end(), {static_cast<std::uint32_t>(node->kind), node->line});
  if (node->kind == Syntax::body) {
    return tree.block_of(*node) != nullptr && add_outline(outline, tree, tree.block_of(*node));
  }
  return std::ranges::all_of(node->children,
                             [&](const Node* child) { return add_outline(outline, tree, child); });
}

/// Valid source has the same statements on the same lines without its prose.
void compare_without_prose(const Tree& tree, const std::string& source) {
  const Tree lean(syntax::without_prose(source));
  std::vector<std::uint32_t> whole;
  std::vector<std::uint32_t> kept;
  if (tree.module() != nullptr && add_outline(whole, tree, tree.module()) &&
      !(add_outline(kept, lean, lean.module()) && kept == whole)) {
    std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const Tree tree(std::string(data, data + size));
  if ((tree.module() != nullptr) != tree.error().empty()) {
    std::abort();
  }
  if (tree.module() != nullptr) {
    [[maybe_unused]] const volatile std::size_t sum = walk(tree, *tree.module(), 1);
  }
  compare_without_prose(tree, std::string(data, data + size));
  return 0;
}
