// Under a limit the card seems that small, since frameworks size their pools by what it reports.
#include <algorithm>

#include "device/cuda/routes.hpp"

namespace peakmark::device::cuda {
namespace {

void lower(size_t* bytes, std::uint64_t most) {
  if (bytes != nullptr) *bytes = std::min<size_t>(*bytes, most);
}

Result get_free_and_total(const Call& call, size_t* free_bytes, size_t* total_bytes) {
  const Result result = call();
  if (result != kSuccess) return result;
  const record::DeviceRoom room = record::peakmark_device_room();
  lower(free_bytes, room.free_bytes);
  lower(total_bytes, room.total_bytes);
  return result;
}

Result get_total(const Call& call, size_t* total_bytes) {
  return get_free_and_total(call, nullptr, total_bytes);
}

}  // namespace

PEAKMARK_CUDA_PLAIN_HOOK(cuMemGetInfo_v2, 3020, get_free_and_total)
PEAKMARK_CUDA_PLAIN_HOOK(cuDeviceTotalMem_v2, 3020, get_total)

}  // namespace peakmark::device::cuda
