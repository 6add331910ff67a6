// Access to plain fields that another thread, or the reading process, also touches.
#pragma once

#include <atomic>
#include <type_traits>

namespace peakmark::probe {

template <class T>
T load(const T& word) {
  return __atomic_load_n(&word, __ATOMIC_ACQUIRE);
}

template <class T>
void store(T& word, std::type_identity_t<T> value) {
  __atomic_store_n(&word, value, __ATOMIC_RELEASE);
}

/// Returns the value before.
template <class T>
T add_to(T& word, std::type_identity_t<T> amount) {
  return __atomic_fetch_add(&word, amount, __ATOMIC_ACQ_REL);
}

template <class T>
void add_bits(T& word, std::type_identity_t<T> bits) {
  __atomic_fetch_or(&word, bits, __ATOMIC_RELAXED);
}

template <class T>
T exchange(T& word, std::type_identity_t<T> value) {
  return __atomic_exchange_n(&word, value, __ATOMIC_ACQ_REL);
}

template <class T>
bool replace_if(T& word, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return __atomic_compare_exchange_n(&word, &expected, value, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_RELAXED);
}

template <class T>
void raise_to(T& word, std::type_identity_t<T> value) {
  T seen = load(word);
  while (seen < value && !replace_if(word, seen, value)) seen = load(word);
}

/// Keeps stores in the order written, for a signal handler or a kill that lands between them.
inline void keep_order() { std::atomic_signal_fence(std::memory_order_seq_cst); }

}  // namespace peakmark::probe
