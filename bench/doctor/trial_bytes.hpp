#pragma once

namespace peakmark::doctor {

/// What the trials `heap` and `opencl` hold.
inline constexpr int kTrialBytes = 3 << 20;

}  // namespace peakmark::doctor
