// The blocks that are live, by the address or handle that frees them. Borrowed memory is never
// here, so freeing it changes nothing.
#pragma once

#include <utility>

#include "device/cuda/routes.hpp"

namespace peakmark::device::cuda {

using probe::product;
using record::DeviceBlock;
using record::DeviceRequest;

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

/// Calls the driver unless the limit refuses. `on_success` settles the request.
template <class OnSuccess>
Result admit_and_call(DeviceRequest& request, const Call& call, OnSuccess on_success) {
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
Result allocate(const Call& call, Space space, const Handle* handle, DeviceRequest request,
                Handle context = current_context());

template <Space Where>
Result release(const Call& call, Handle handle) {
  // Forget it first: once freed, another thread may be handed its name.
  const std::optional<Held> held = blocks.take({Where, handle});
  const Result result = call();
  if (held && result == kSuccess) record::peakmark_device_lose(held->block);
  if (held && result != kSuccess) blocks.put({Where, handle}, *held);
  return result;
}

}  // namespace peakmark::device::cuda
