#include "python/syntax/tree.hpp"

#include <memory_resource>
#include <mutex>
#include <unordered_map>

#include "python/syntax/encoding.hpp"
#include "python/syntax/parser.hpp"
#include "python/syntax/skip.hpp"

namespace elfcheck::python {

struct Tree::State {
  explicit State(std::string bytes) : source(syntax::decoded_source(std::move(bytes))) {}

  const std::string source;
  const Node* module = nullptr;
  std::string error;

  /// Guards the two below.
  std::mutex mutex;
  std::pmr::monotonic_buffer_resource arena{std::pmr::new_delete_resource()};
  /// By where the body starts.
  std::pmr::unordered_map<const char*, const Node*> blocks{&arena};
};

Tree::Tree(std::string source) : state_(std::make_unique<State>(std::move(source))) {
  const std::string& text = state_->source;
  try {
    if (const std::size_t null = text.find('\0'); null != std::string::npos) {
      throw syntax::SyntaxError{&text[null], "the source holds a null byte"};
    }
    state_->module = syntax::Parser(text, state_->arena).parse_module();
  } catch (const syntax::SyntaxError& error) {
    state_->error =
        "line " + std::to_string(syntax::count_newlines(text.data(), error.where) + 1) + ": " + error.cause;
  }
}

Tree::~Tree() = default;

const Node* Tree::module() const { return state_->module; }

const std::string& Tree::error() const { return state_->error; }

std::string_view Tree::source() const { return state_->source; }

const Node* Tree::block_of(const Node& body) const {
  const std::scoped_lock lock(state_->mutex);
  const auto [entry, is_new] = state_->blocks.try_emplace(body.text.data(), nullptr);
  if (is_new) {
    try {
      entry->second = syntax::Parser(state_->source, state_->arena).parse_body(body);
    } catch (const syntax::SyntaxError&) {
      return nullptr;
    }
  }
  return entry->second;
}

void Tree::visit_block_of(const Node& body, const std::function<void(const Node& block)>& visit) const {
  std::pmr::monotonic_buffer_resource arena{std::pmr::new_delete_resource()};
  try {
    visit(*syntax::Parser(state_->source, arena).parse_body(body));
  } catch (const syntax::SyntaxError&) {
    return;
  }
}

}  // namespace elfcheck::python
