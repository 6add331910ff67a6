#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace peakmark {

/// FNV-1a: unlike std::hash, the same on every machine. Give it nothing that may hold a secret.
class Digest {
 public:
  Digest() = default;
  explicit Digest(std::span<const std::string> words) { add_words(words); }

  void add(std::string_view text) {
    add_bytes(std::to_string(text.size()) + ':');
    add_bytes(text);
  }

  void add_words(std::span<const std::string> words) {
    add(std::to_string(words.size()));
    for (const std::string& word : words) add(word);
  }

  template <typename Pairs>
  void add_pairs(const Pairs& pairs) {
    add(std::to_string(pairs.size()));
    for (const auto& [name, value] : pairs) {
      add(name);
      add(value);
    }
  }

  [[nodiscard]] std::string hex() const { return fmt::format("{:016x}", state_); }
  [[nodiscard]] std::uint32_t low_bits() const { return static_cast<std::uint32_t>(state_); }

 private:
  void add_bytes(std::string_view bytes) {
    for (const unsigned char byte : bytes) state_ = (state_ ^ byte) * 0x100000001b3;
  }

  std::uint64_t state_ = 0xcbf29ce484222325;
};

}  // namespace peakmark
