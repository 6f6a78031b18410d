// Makes the values of one evaluation, which last as long as it does.
#pragma once

#include <array>
#include <memory_resource>
#include <string>

#include "python/evaluate/budget.hpp"
#include "python/evaluate/value.hpp"

namespace elfcheck::python {

class Heap {
 public:
  static constexpr std::size_t kMaxItems = 4096;
  static constexpr std::size_t kMaxTextSize = std::size_t{1} << 20;

  Heap() = default;
  Heap(const Heap&) = delete;
  Heap& operator=(const Heap&) = delete;

  Value none() { return &none_; }
  Value something() { return &something_; }
  Value boolean(Truth truth) { return truth ? &booleans_.at(*truth ? 1 : 0) : nullptr; }
  Value integer(std::int64_t value) { return make<Integer>(Kind::integer, value); }
  Value text(std::string_view text, Kind kind = Kind::string, bool is_partial = false);
  Sequence* sequence(Kind kind, const Values& items = {});
  Value texts(const std::vector<std::string>& texts);
  Dict* dict();
  /// For a dict whose keys are all strings.
  void index_keys(Dict& dict);
  Namespace* space(Kind kind, std::string_view name = {}, Namespace* outer = nullptr);
  /// The locals of a call. Most are dropped when it returns, and a later call takes their memory.
  Namespace* new_locals(Namespace* outer);
  void drop_locals(Namespace& locals);
  /// For a scope that a new value refers to.
  static Namespace* capture(Namespace* scope);
  Value names_of(Namespace* space) {
    capture(space);
    return make<NamesView>(Kind::names, space);
  }
  const Unit* new_unit(const Source& source, Unit::Origin origin, Namespace& globals);
  std::string_view keep(std::string_view text);
  /// Has messages show … for a text, or for the texts in a sequence, that was made after `since`.
  Value conceal(Value value, Moment since = 0);
  static bool is_concealed(Value value);
  /// What is known of a value that is one of the two.
  Value either_of(Value first, Value second);

  Moment now() const { return now_; }
  Moment tick() { return ++now_; }
  Budget& budget() { return budget_; }
  void spend(std::size_t steps) { budget_.spend(steps); }

 protected:
  ~Heap() = default;

  template <typename T, typename... Fields>
  T* make(Kind kind, Fields&&... fields) {
    return new (memory_.allocate(sizeof(T), alignof(T))) T{{kind, ++now_}, std::forward<Fields>(fields)...};
  }

  Budget budget_;

 private:
  std::pmr::monotonic_buffer_resource memory_;
  /// For what grows, and so gives back its earlier room.
  std::pmr::unsynchronized_pool_resource growing_{{.largest_required_pool_block = 1 << 16}, &memory_};
  Object none_{Kind::none};
  Object something_{Kind::something};
  std::array<Integer, 2> booleans_{{{{Kind::boolean}, 0}, {{Kind::boolean}, 1}}};
  Moment now_ = 0;
  std::vector<Namespace*> spare_locals_;
};

}  // namespace elfcheck::python
