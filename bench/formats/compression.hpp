#pragma once

#include <filesystem>
#include <functional>

#include "model/json_writer.hpp"

namespace peakmark {

/// As write_atomically(), through gzip for a name that ends in .gz, and zstd for .zst.
void write_compressed(const std::filesystem::path& path,
                      const std::function<void(const TextSink&)>& produce);

}  // namespace peakmark
