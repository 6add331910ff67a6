#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

#include "library/gather.hpp"

namespace peakmark::tensor {

/// Queues the copy on the default stream. An element is `components` floats or doubles.
cudaError_t launch_gather(const Gather& gather, bool is_double, std::uint64_t components,
                          const void* source, const void* scale, void* target);

}  // namespace peakmark::tensor
