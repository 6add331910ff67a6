// A context that ends takes its linear, managed and pinned memory and its arrays with it.
#include "device/cuda/blocks.hpp"

namespace peakmark::device::cuda {
namespace {

constinit Symbol get_primary_state{"cuDevicePrimaryCtxGetState"};
constinit Symbol retain_primary{"cuDevicePrimaryCtxRetain"};
constinit Symbol release_primary{"cuDevicePrimaryCtxRelease_v2"};

/// How often each was attached, beyond its creation.
constinit Table<Handle, int> attachments;

[[gnu::constructor]] void start_contexts() { reset_in_children<attachments>(); }

bool is_primary_active(int device) {
  unsigned flags = 0;
  int is_active = 0;
  return get_primary_state(device, &flags, &is_active) == kSuccess && is_active != 0;
}

/// Asked for, not remembered: the runtime may retain it by a private route. 0 if it is not active.
Handle primary_context(int device) {
  Handle context = 0;
  if (is_primary_active(device) && retain_primary(&context, device) == kSuccess) {
    release_primary(device);
  }
  return context;
}

void drop_context(Handle context) {
  blocks.change_all([context](const Held& held) {
    if (context == 0 || held.context != context) return true;
    record::peakmark_device_lose(held.block);
    return false;
  });
}

template <bool IsReset>
Result leave_primary(const Call& call, int device) {
  const Handle context = primary_context(device);
  const Result result = call();
  if (result == kSuccess && (IsReset || !is_primary_active(device))) drop_context(context);
  return result;
}

void hand_over(Handle from, Handle to) {
  blocks.change_all([=](Held& held) {
    if (held.context == from) held.context = to;
    return true;
  });
}

Result destroy(const Call& call, Handle context) {
  if (context == 0) return call();
  // This can outlast its turn, and another thread's new context may then have the same name.
  const Handle doomed = ~context;
  hand_over(context, doomed);
  attachments.take(context);
  const Result result = call();
  if (result == kSuccess) drop_context(doomed);
  hand_over(doomed, context);
  return result;
}

Result attach(const Call& call, const Handle* context) {
  const Result result = call();
  if (result == kSuccess) attachments.put(*context, attachments.find(*context).value_or(0) + 1);
  return result;
}

Result detach(const Call& call, Handle context) {
  const bool has_other_user =
      attachments.change(context, [](int& count) { return --count > 0; }).has_value();
  return has_other_user ? call() : destroy(call, context);
}

}  // namespace

PEAKMARK_CUDA_HOOK(cuCtxDestroy, 0, destroy)
PEAKMARK_CUDA_HOOK(cuCtxDestroy_v2, 4000, destroy)
PEAKMARK_CUDA_HOOK(cuCtxAttach, 0, attach)
PEAKMARK_CUDA_HOOK(cuCtxDetach, 0, detach)
PEAKMARK_CUDA_HOOK(cuDevicePrimaryCtxRelease, 0, leave_primary<false>)
PEAKMARK_CUDA_HOOK(cuDevicePrimaryCtxRelease_v2, 11000, leave_primary<false>)
PEAKMARK_CUDA_HOOK(cuDevicePrimaryCtxReset, 0, leave_primary<true>)
PEAKMARK_CUDA_HOOK(cuDevicePrimaryCtxReset_v2, 11000, leave_primary<true>)

}  // namespace peakmark::device::cuda
