// The blocks that are live, by the address or handle that frees them. Borrowed memory is never
// here, so freeing it changes nothing.
#pragma once

#include <utility>

#include "device/cuda/routes.hpp"

namespace peakmark::device::cuda {

using record::DeviceBlock;
using record::DeviceRequest;
using record::Memory;

enum class Space { address, registered, array };
using Key = std::pair<Space, Handle>;

struct Held {
  DeviceBlock block;
  Handle context;  ///< The one that takes it along when destroyed; 0 if it outlives them.
};

inline constinit Table<Key, Held> blocks;

[[nodiscard]] Handle current_context();
[[nodiscard]] int current_device();
[[nodiscard]] DeviceRequest request_on(int device, std::uint64_t bytes);
[[nodiscard]] DeviceRequest request_at(const Placement& placement, std::uint64_t bytes);

void keep(Key key, DeviceRequest& request, Handle context);
void drop(Key key);
void drop_context(Handle context);

/// Calls the driver unless the limit refuses. `on_success` settles the request.
template <class Call, class OnSuccess>
Result admit_and_call(DeviceRequest& request, Call call, OnSuccess on_success) {
  if (!record::peakmark_device_admit(request)) return kOutOfMemory;
  const Result result = call();
  if (result == kSuccess) {
    on_success();
  } else {
    record::peakmark_device_withdraw(request, result == kOutOfMemory);
  }
  return result;
}

/// `call` leaves the new block's name in `handle`.
template <class Call>
Result allocate(Call call, Space space, const Handle* handle, DeviceRequest request,
                Handle context = current_context()) {
  if (request.bytes == 0) return call();
  return admit_and_call(request, call, [&] { keep({space, *handle}, request, context); });
}

template <class Call>
Result release(Call call, Key key) {
  // Forget it first: once freed, another thread may be handed its name.
  const std::optional<Held> held = blocks.take(key);
  const Result result = call();
  if (held && result == kSuccess) record::peakmark_device_lose(held->block);
  if (held && result != kSuccess) blocks.put(key, *held);
  return result;
}

constexpr std::uint64_t product(std::uint64_t one, std::uint64_t other) {
  std::uint64_t total = 0;
  return __builtin_mul_overflow(one, other, &total) ? UINT64_MAX : total;
}

}  // namespace peakmark::device::cuda
