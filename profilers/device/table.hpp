#pragma once

#include <pthread.h>
#include <sys/mman.h>

#include <cstddef>
#include <optional>
#include <utility>

#include "probe/base/lock.hpp"
#include "probe/base/node_map.hpp"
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
    if (!map_.reserve(1, map_own)) return std::nullopt;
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
    const auto entry = map_->find(key);
    if (entry == map_->end()) return std::nullopt;
    const bool is_kept = edit(entry->second);
    const Value value = entry->second;
    if (!is_kept) map_->erase(entry);
    return value;
  }

  /// The last entry whose key is not above this one.
  [[nodiscard]] std::optional<Entry> last_up_to(const Key& key) {
    const probe::Locked locked(lock_);
    const auto after = map_->upper_bound(key);
    return after == map_->begin() ? std::nullopt : std::optional<Entry>(*std::prev(after));
  }

  /// The same as `change`, for every entry.
  template <class Edit>
  void change_all(Edit edit) {
    const probe::Locked locked(lock_);
    for (auto entry = map_->begin(); entry != map_->end();) {
      entry = edit(entry->second) ? std::next(entry) : map_->erase(entry);
    }
  }

 private:
  probe::Lock lock_;
  probe::NodeMap<Key, Value> map_;
};

/// A forked child starts with nothing, as its ledger does: what it inherits stays its parent's.
template <auto&... States>
void reset_in_children() {
  pthread_atfork(nullptr, nullptr, [] { ((States = {}), ...); });
}

inline bool has_probe() { return record::peakmark_device_gain != nullptr; }

}  // namespace peakmark::device
