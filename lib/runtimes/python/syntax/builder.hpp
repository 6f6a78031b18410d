// Makes nodes in an arena, and refuses one that would make its tree too deep.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "python/syntax/tree.hpp"

namespace elfcheck::python::syntax {

/// Thrown by the builder, which knows no place in the source.
struct TooDeep {};

/// A node without its children.
struct Label {
  Syntax kind;
  std::uint32_t line;
  std::string_view text = {};
  std::uint8_t variant = 0;
};

class Builder {
 public:
  explicit Builder(std::pmr::monotonic_buffer_resource& arena);

  const Node* make(const Label& label, std::initializer_list<const Node*> children = {}) {
    return make_from(label, children);
  }

  // A list of unknown length is gathered on a stack that all lists share: take a mark, push, and finish.
  std::size_t mark() const { return pending_.size(); }
  void push(const Node* child) { pending_.push_back(child); }
  const Node* pop();
  /// Valid until the next push.
  std::span<const Node*> since(std::size_t mark) { return std::span(pending_).subspan(mark); }
  const Node* finish(const Label& label, std::size_t mark);

  /// A copy that lives as long as the nodes.
  std::string_view keep(std::string_view text);

 private:
  const Node* make_from(const Label& label, std::span<const Node* const> children);

  std::pmr::monotonic_buffer_resource& arena_;
  std::vector<const Node*> pending_;
};

}  // namespace elfcheck::python::syntax
