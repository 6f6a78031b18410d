#include "python/syntax/builder.hpp"

#include <algorithm>
#include <new>

namespace elfcheck::python::syntax {

Builder::Builder(std::pmr::monotonic_buffer_resource& arena) : arena_(arena) { pending_.reserve(64); }

const Node* Builder::pop() {
  const Node* const last = pending_.back();
  pending_.pop_back();
  return last;
}

const Node* Builder::finish(const Label& label, std::size_t mark) {
  const Node* const node = make_from(label, since(mark));
  pending_.resize(mark);
  return node;
}

std::string_view Builder::keep(std::string_view text) {
  char* const copy = static_cast<char*>(arena_.allocate(text.size(), 1));
  return {copy, text.copy(copy, text.size())};
}

const Node* Builder::make_from(const Label& label, std::span<const Node* const> children) {
  void* const room = arena_.allocate(sizeof(Node) + children.size_bytes(), alignof(Node));
  auto* const copies = reinterpret_cast<const Node**>(static_cast<Node*>(room) + 1);
  std::size_t below = 0;
  for (std::size_t i = 0; i < children.size(); ++i) {
    copies[i] = children[i];
    if (children[i] != nullptr) {
      below = std::max<std::size_t>(below, children[i]->height);
    }
  }
  if (below >= Tree::kMaxDepth) {
    throw TooDeep{};
  }
  return new (room) Node{label.kind, label.variant, static_cast<std::uint16_t>(below + 1),
                         label.line, label.text,    {copies, children.size()}};
}

}  // namespace elfcheck::python::syntax
