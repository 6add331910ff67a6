#pragma once

#include <cstdint>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace peakmark {

/// Says what is wrong and where, as in "cases[2].name should be a string".
class JsonError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A value in a JsonDocument, which must outlive it. Each accessor checks the type and the range,
/// and throws JsonError.
class JsonValue {
 public:
  JsonValue(const nlohmann::json& value, const nlohmann::json& root)
      : value_(&value), root_(&root) {}

  [[nodiscard]] bool is_null() const;
  [[nodiscard]] bool is_number() const;
  [[nodiscard]] bool is_text() const;
  [[nodiscard]] bool is_object() const;

  [[nodiscard]] JsonValue operator[](std::string_view key) const;
  /// Empty if the member is missing or null.
  [[nodiscard]] std::optional<JsonValue> find(std::string_view key) const;
  [[nodiscard]] std::vector<std::pair<std::string, JsonValue>> members() const;
  [[nodiscard]] std::vector<JsonValue> items(std::size_t at_least = 0) const;

  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double number() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::uint64_t unsigned_integer() const;
  [[nodiscard]] std::uint32_t index_below(std::size_t size) const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::vector<std::string> texts() const;

  template <typename T>
  [[nodiscard]] T whole_number() const {
    if (std::is_signed_v<T> ? !std::in_range<T>(integer())
                            : !std::in_range<T>(unsigned_integer())) {
      reject("is too large");
    }
    return std::is_signed_v<T> ? static_cast<T>(integer()) : static_cast<T>(unsigned_integer());
  }

  template <typename Enum>
  [[nodiscard]] Enum enumerator() const {
    return static_cast<Enum>(position_in(names_of(Enum())));
  }

  /// Throws JsonError with this value's place, followed by `complaint`.
  [[noreturn]] void reject(std::string_view complaint) const;

 private:
  [[nodiscard]] std::size_t position_in(std::span<const char* const> names) const;

  const nlohmann::json* value_;
  const nlohmann::json* root_;
};

class JsonDocument {
 public:
  static constexpr int kMaxDepth = 32;

  /// Throws JsonError if the text is not JSON, or nests deeper than kMaxDepth.
  explicit JsonDocument(std::string_view text);

  /// About the memory that a document of this text takes.
  [[nodiscard]] static std::size_t bytes_for(std::string_view text);

  [[nodiscard]] JsonValue root() const { return {*root_, *root_}; }

 private:
  std::shared_ptr<const nlohmann::json> root_;
};

}  // namespace peakmark
