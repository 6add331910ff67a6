#pragma once

#include <cstddef>

#include "network.hpp"
#include "schedule.hpp"

namespace peakmark::tensor {

/// Of the three ways to pair three tensors, takes the one that needs least.
[[nodiscard]] Schedule best_schedule(const Operation& operation, const Network& network,
                                     const Backend& backend);

/// For the same pairing, a shorter bond changes nothing but the sizes of the outputs.
[[nodiscard]] Schedule make_schedule(const Operation& operation, const Network& network,
                                     const Backend& backend, std::size_t pairing);

}  // namespace peakmark::tensor
