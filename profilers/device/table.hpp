#pragma once

#include <pthread.h>
#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <map>
#include <new>
#include <optional>
#include <utility>

#include "probe/base/lock.hpp"
#include "probe/base/spare_nodes.hpp"
#include "record/device_calls.hpp"

namespace peakmark::device {

/// Memory that is neither the program's heap nor its mappings. Null when there is none.
inline void* map_own(std::size_t bytes) {
  const long start = probe::system_call(SYS_mmap, nullptr, bytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start >= 0) return reinterpret_cast<void*>(start);
  record::peakmark_device_untracked();
  return nullptr;
}

/// An ordered map for a hook's own notes. It needs no constructor and has no destructor, because
/// drivers are called before the first and after the last. It is locked only within a call, so
/// never while a driver runs.
template <class Key, class Value>
class Table {
 public:
  using Entry = std::pair<Key, Value>;

  /// Gives the value that it replaced.
  std::optional<Value> put(const Key& key, const Value& value) {
    const probe::Locked locked(lock_);
    if (!prepare()) return std::nullopt;
    const auto [entry, is_new] = map_->try_emplace(key, value);
    return is_new ? std::nullopt : std::optional(std::exchange(entry->second, value));
  }

  [[nodiscard]] std::optional<Value> find(const Key& key) {
    return change(key, [](Value&) { return true; });
  }

  std::optional<Value> take(const Key& key) {
    return change(key, [](Value&) { return false; });
  }

  /// `edit` returns whether to keep the entry. Gives the value after the edit.
  template <class Edit>
  std::optional<Value> change(const Key& key, Edit edit) {
    const probe::Locked locked(lock_);
    if (map_ == nullptr) return std::nullopt;
    const auto entry = map_->find(key);
    if (entry == map_->end()) return std::nullopt;
    const bool is_kept = edit(entry->second);
    const Value value = entry->second;
    if (!is_kept) map_->erase(entry);
    return value;
  }

  /// The first entry whose key is not below this one.
  [[nodiscard]] std::optional<Entry> first_from(const Key& key) {
    const probe::Locked locked(lock_);
    if (map_ == nullptr) return std::nullopt;
    const auto entry = map_->lower_bound(key);
    return entry == map_->end() ? std::nullopt : std::optional<Entry>(*entry);
  }

  /// The last entry whose key is not above this one.
  [[nodiscard]] std::optional<Entry> last_up_to(const Key& key) {
    const probe::Locked locked(lock_);
    if (map_ == nullptr) return std::nullopt;
    const auto after = map_->upper_bound(key);
    return after == map_->begin() ? std::nullopt : std::optional<Entry>(*std::prev(after));
  }

  template <class Edit>
  void change_all(Edit edit) {
    const probe::Locked locked(lock_);
    if (map_ == nullptr) return;
    for (auto& entry : *map_) edit(entry.second);
  }

  template <class Test>
  void erase_if(Test test) {
    const probe::Locked locked(lock_);
    if (map_ != nullptr)
      std::erase_if(*map_, [&](const auto& entry) { return test(entry.second); });
  }

 private:
  static constexpr std::size_t kLinkBytes = 4 * sizeof(void*);
  static constexpr std::size_t kChunkBytes = 16 << 10;
  using Spare = probe::SpareNodes<probe::round_up(kLinkBytes + sizeof(Entry), 16)>;
  using Allocator = probe::NodeAllocator<std::pair<const Key, Value>, Spare>;
  using Map = std::map<Key, Value, std::less<>, Allocator>;

  bool prepare() {
    if (map_ == nullptr) map_ = new (storage_.data()) Map(Allocator(&spare_));
    if (spare_.count != 0) return true;
    auto* const chunk = static_cast<std::byte*>(map_own(kChunkBytes));
    if (chunk == nullptr) return false;
    for (std::size_t i = 0; i < kChunkBytes / Spare::kNodeBytes; ++i) {
      spare_.put(chunk + i * Spare::kNodeBytes);
    }
    return true;
  }

  probe::Lock lock_;
  Spare spare_;
  Map* map_ = nullptr;
  alignas(Map) std::array<std::byte, sizeof(Map)> storage_{};
};

/// A forked child starts with nothing, as its ledger does: what it inherits stays its parent's.
template <auto&... States>
void reset_in_children() {
  pthread_atfork(nullptr, nullptr, [] { ((States = {}), ...); });
}

inline bool has_probe() { return record::peakmark_device_gain != nullptr; }

}  // namespace peakmark::device
