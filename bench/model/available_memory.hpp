#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace peakmark {

/// What a new job could take without swapping, on the machine and in the container.
[[nodiscard]] std::int64_t available_bytes();

/// Throws InputError, which names the file, if reading it would take more memory than the machine,
/// the container or `ulimit` leaves. The kernel would kill peakmark without a word.
void check_fits_in_memory(std::string_view file_name, std::size_t needed_bytes);

}  // namespace peakmark
