#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "model/json_writer.hpp"

namespace peakmark {

/// A whole file, as UTF-8 if a byte-order mark says what it is in.
/// Throws InputError if it cannot be read, or holds more than `max_bytes`.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Throws InputError if write_atomically() could not write there. Leaves nothing behind.
void check_writable(const std::filesystem::path& path);

/// Gives `produce` a sink, and puts what it writes at `path` in one step: a reader sees the old
/// file or the whole new one. A link is followed, and a device or pipe is written in place.
/// Throws InputError.
void write_atomically(const std::filesystem::path& path,
                      const std::function<void(const TextSink&)>& produce);

}  // namespace peakmark
