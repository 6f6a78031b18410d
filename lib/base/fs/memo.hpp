// A table whose values are each computed once, by whichever thread asks first.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace elfcheck::fs {

template <typename Key, typename Value, typename Hash = std::hash<Key>>
class Memo {
 public:
  /// The value stays at its address for the life of the table. If `compute` throws, nothing is kept.
  template <typename KeyLike, typename Compute>
  const Value& get(const KeyLike& key, Compute&& compute) const {
    Slot& slot = slot_for(key);
    if (!slot.ready.load(std::memory_order_acquire)) {
      const std::lock_guard lock(slot.mutex);
      if (!slot.value) {
        slot.value.emplace(compute());
        slot.ready.store(true, std::memory_order_release);
      }
    }
    return *slot.value;
  }

  /// Null unless the value is there already.
  template <typename KeyLike>
  const Value* find(const KeyLike& key) const {
    Shard& shard = shards_[Hash()(key) % kShards];
    const std::lock_guard lock(shard.mutex);
    const auto known = shard.slots.find(key);
    return known != shard.slots.end() && known->second.ready.load(std::memory_order_acquire)
               ? &*known->second.value
               : nullptr;
  }

  /// Whether nobody has asked for the value yet.
  template <typename KeyLike>
  bool is_new(const KeyLike& key) const {
    Shard& shard = shards_[Hash()(key) % kShards];
    const std::lock_guard lock(shard.mutex);
    return !shard.slots.contains(key);
  }

 private:
  struct Slot {
    std::atomic<bool> ready = false;
    std::mutex mutex;
    std::optional<Value> value;
  };

  /// With one lock for all keys, threads spent their time waking each other.
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<Key, Slot, Hash, std::equal_to<>> slots;
  };
  static constexpr std::size_t kShards = 13;

  template <typename KeyLike>
  Slot& slot_for(const KeyLike& key) const {
    Shard& shard = shards_[Hash()(key) % kShards];
    const std::lock_guard lock(shard.mutex);
    const auto known = shard.slots.find(key);
    return known != shard.slots.end() ? known->second : shard.slots[Key(key)];
  }

  mutable std::array<Shard, kShards> shards_;
};

}  // namespace elfcheck::fs
