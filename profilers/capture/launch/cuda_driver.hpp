#pragma once

#include <string>

namespace peakmark {

/// Whether a program could load the CUDA driver. It only looks at files: loading the driver here
/// would cost time and memory. `library_path` is the program's LD_LIBRARY_PATH.
[[nodiscard]] bool has_cuda_driver(const std::string& library_path);

}  // namespace peakmark
