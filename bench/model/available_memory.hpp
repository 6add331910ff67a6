#pragma once

#include <cstddef>
#include <string_view>

namespace peakmark {

/// Throws InputError, which names the file, if reading it would take more memory than the machine,
/// the container or `ulimit` leaves. The kernel would kill peakmark without a word.
void check_fits_in_memory(std::string_view file_name, std::size_t needed_bytes);

}  // namespace peakmark
