#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <new>
#include <utility>

namespace peakmark::probe {

/// A std::map that works without the program's heap, and before any constructor has run.
template <class Key, class Value>
class NodeMap {
 public:
  /// Call before inserting, since the tree cannot be told that there is no memory. `take` gives so
  /// many bytes, or null.
  template <class Take>
  bool reserve(std::size_t count, Take take) {
    if (spare_count_ >= count) return true;
    auto* const nodes = static_cast<Node*>(take(kChunkBytes));
    for (std::size_t i = 0; nodes != nullptr && i < kChunkBytes / sizeof(Node); ++i) put(&nodes[i]);
    return nodes != nullptr;
  }

  auto* operator->() {
    if (map_ == nullptr) map_ = new (storage_.data()) Map(Allocator<Entry>(this));
    return map_;
  }

 private:
  using Entry = std::pair<const Key, Value>;
  static constexpr std::size_t kChunkBytes = 4 << 10;

  union Node {
    Node* next_spare;
    std::array<std::byte, 4 * sizeof(void*) + sizeof(Entry)> links_and_entry;
  };

  template <class T>
  struct Allocator {
    using value_type = T;

    explicit Allocator(NodeMap* map) : owner(map) {}
    template <class Other>
    Allocator(const Allocator<Other>& other) : owner(other.owner) {}

    T* allocate(std::size_t /*count*/) {
      static_assert(sizeof(T) <= sizeof(Node));
      --owner->spare_count_;
      return reinterpret_cast<T*>(std::exchange(owner->spare_, owner->spare_->next_spare));
    }
    void deallocate(T* node, std::size_t /*count*/) { owner->put(node); }
    bool operator==(const Allocator&) const = default;

    NodeMap* owner;
  };
  using Map = std::map<Key, Value, std::less<>, Allocator<Entry>>;

  void put(void* node) {
    spare_ = new (node) Node{spare_};
    ++spare_count_;
  }

  Node* spare_ = nullptr;
  std::size_t spare_count_ = 0;
  Map* map_ = nullptr;
  alignas(Map) std::array<std::byte, sizeof(Map)> storage_{};
};

}  // namespace peakmark::probe
