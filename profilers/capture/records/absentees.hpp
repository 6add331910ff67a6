#pragma once

#include <filesystem>
#include <vector>

#include "record/record.hpp"

namespace peakmark {

/// Writes the empty list. If the disk has no room for it, there is none.
void create_absentees(const std::filesystem::path& record_folder);

/// The forked children that could not make a record.
[[nodiscard]] std::vector<record::Absentee> read_absentees(
    const std::filesystem::path& record_folder);

}  // namespace peakmark
