// A table whose values are each computed once, by whichever thread asks first.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace elfcheck::loader {

template <typename Key, typename Value>
class Memo {
 public:
  /// The value stays at its address for the life of the table. If `compute` throws, nothing is kept.
  template <typename Compute>
  const Value& get(const Key& key, Compute&& compute) const {
    Slot& slot = slot_for(key);
    const std::lock_guard lock(slot.mutex);
    if (!slot.value) {
      slot.value.emplace(compute());
    }
    return *slot.value;
  }

 private:
  struct Slot {
    std::mutex mutex;
    std::optional<Value> value;
  };

  Slot& slot_for(const Key& key) const {
    const std::lock_guard lock(mutex_);
    return slots_[key];
  }

  mutable std::mutex mutex_;
  mutable std::unordered_map<Key, Slot> slots_;
};

}  // namespace elfcheck::loader
