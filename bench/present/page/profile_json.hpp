#pragma once

#include <cstddef>
#include <string>

#include "model/results.hpp"
#include "present/page/report_json.hpp"
#include "present/page/sources.hpp"

namespace peakmark {

/// Its peaks or its failure, and the line that is most to blame.
[[nodiscard]] std::string profile_headline(const CaseResult& result);

/// One case's detail, as an object. It is one of `count` that share the room.
void write_profile_detail(JsonWriter& json, Room& room, std::size_t count, const CaseResult& result,
                          Sources& sources);

}  // namespace peakmark
