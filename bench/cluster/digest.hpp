#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "model/results_fields.hpp"

namespace peakmark {

/// FNV-1a: unlike std::hash, the same on every machine. Give it nothing that may hold a secret.
struct Digest {
  std::uint64_t value = 0xcbf29ce484222325;

  void operator()(std::string_view bytes) {
    for (const unsigned char byte : bytes) value = (value ^ byte) * 0x100000001b3;
  }
};

/// Of any values that can be saved.
[[nodiscard]] std::uint64_t digest_of(const auto&... values) {
  Digest digest;
  JsonWriter json(std::ref(digest));
  json.begin_array();
  (write_json(json, values), ...);
  json.end();
  return digest.value;
}

}  // namespace peakmark
