#pragma once

#include <cstddef>

#include "model/json_writer.hpp"
#include "model/results.hpp"
#include "present/page/sources.hpp"

// Flame graphs for flame.js, as a value of at most about `max_bytes`. Null if there is no view.

namespace peakmark {

/// A view for each kind of memory at its peak, and for the heap's leaks, counts and turnover.
void write_flame_graph(JsonWriter& json, const CaseResult& result, Sources& sources,
                       std::size_t max_bytes);

/// A view for each kind of memory that both sides measured.
void write_differential_flame_graph(JsonWriter& json, const Profile& base, const Profile& candidate,
                                    std::size_t max_bytes);

}  // namespace peakmark
