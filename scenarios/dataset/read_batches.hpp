// The measured loop of the libraries in C and C++. plan.py has that of the others.
#pragma once

#include <cstdint>

#include "plan.hpp"
#include "reader.hpp"

namespace peakmark::dataset {

/// Each thread takes the next batch, as a data loader's workers do. Fails the case unless the
/// checksum is the plan's.
[[nodiscard]] Counters read_batches(Reader& reader, const Plan& plan, std::uint64_t threads);

}  // namespace peakmark::dataset
