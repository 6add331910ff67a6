#pragma once

#include <vector>

#include "host_tensor.hpp"

namespace peakmark::tensor {

/// How far a result is from right, as a share of its norm. It applies both sides to random vectors,
/// so it costs only as much as the tensors are large. An SVD must not absorb to the left.
[[nodiscard]] double probe_residual(const Operation& operation, std::vector<HostTensor> inputs,
                                    const Result& result);

}  // namespace peakmark::tensor
