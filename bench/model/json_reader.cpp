#include "model/json_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>

#include "model/utf8.hpp"

namespace peakmark {
namespace {

using Json = nlohmann::json;

/// Searching only after a fault spares every good value the cost of carrying its path.
std::optional<std::string> path_to(const Json& wanted, const Json& from) {
  if (&wanted == &from) return "";
  if (!from.is_structured()) return std::nullopt;
  std::size_t index = 0;
  for (auto child = from.begin(); child != from.end(); ++child, ++index) {
    const std::optional<std::string> rest = path_to(wanted, *child);
    if (!rest) continue;
    return from.is_array() ? fmt::format("[{}]{}", index, *rest)
                           : fmt::format(".{}{}", child.key(), *rest);
  }
  return std::nullopt;
}

void check_depth(std::string_view text) {
  std::int64_t depth = 0;
  bool is_in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') is_in_string = !is_in_string;
    if (is_in_string) {
      if (c == '\\') ++i;
      continue;
    }
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > JsonDocument::kMaxDepth) {
      throw JsonError(fmt::format("it nests more than {} levels deep", JsonDocument::kMaxDepth));
    }
  }
}

/// nlohmann's words for a fault, without its code, its position and the text that it echoes.
std::string cause_of(const Json::parse_error& error) {
  std::string_view words = error.what();
  words = words.substr(0, words.find("; last read"));
  const std::size_t dash = words.find(" - ");
  return std::string(dash == std::string_view::npos ? words : words.substr(dash + 3));
}

/// Some tools write 3 as 3.0, which JSON Schema also calls an integer.
bool is_whole(const Json& value) {
  if (!value.is_number_float()) return value.is_number();
  const auto number = value.get<double>();
  return number == std::trunc(number) && std::abs(number) <= 0x1p53;
}

}  // namespace

JsonDocument::JsonDocument(std::string_view text) {
  if (text.empty()) throw JsonError("it is empty");
  check_depth(text);
  try {
    root_ = std::make_shared<const Json>(Json::parse(text));
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) throw JsonError("it ends too early, as if cut short");
    if (!is_utf8(text)) throw JsonError("it is not in UTF-8");
    const std::string_view before = text.substr(0, error.byte - 1);
    throw JsonError(fmt::format("line {} is not valid JSON: {}",
                                std::ranges::count(before, '\n') + 1, cause_of(error)));
  } catch (const Json::out_of_range&) {
    throw JsonError("it holds a number that is too large");
  }
}

std::size_t JsonDocument::bytes_for(std::string_view text) {
  // A list's item with its spare room, a list, an object's member and half of a string.
  std::array<std::size_t, 256> cost{};
  cost[','] = 24;
  cost['['] = 64;
  cost[':'] = 64;
  cost['"'] = 16;
  std::size_t bytes = text.size();
  for (const unsigned char c : text) bytes += cost[c];
  return bytes;
}

void JsonValue::reject(std::string_view complaint) const {
  std::string path = path_to(*value_, *root_).value_or("");
  if (path.starts_with('.')) path.erase(0, 1);
  throw JsonError(fmt::format("{} {}", path.empty() ? "the top level" : path, complaint));
}

bool JsonValue::is_null() const { return value_->is_null(); }
bool JsonValue::is_number() const { return value_->is_number(); }
bool JsonValue::is_text() const { return value_->is_string(); }
bool JsonValue::is_object() const { return value_->is_object(); }

JsonValue JsonValue::operator[](std::string_view key) const {
  if (!is_object()) reject("should be an object");
  const auto found = value_->find(std::string(key));
  if (found == value_->end()) reject(fmt::format("lacks \"{}\"", key));
  return {*found, *root_};
}

std::optional<JsonValue> JsonValue::find(std::string_view key) const {
  if (!is_object()) reject("should be an object");
  const auto found = value_->find(std::string(key));
  if (found == value_->end() || found->is_null()) return std::nullopt;
  return JsonValue(*found, *root_);
}

std::vector<std::pair<std::string, JsonValue>> JsonValue::members() const {
  if (!is_object()) reject("should be an object");
  std::vector<std::pair<std::string, JsonValue>> result;
  for (auto member = value_->begin(); member != value_->end(); ++member) {
    result.emplace_back(unspell_bytes(member.key()), JsonValue(*member, *root_));
  }
  return result;
}

std::vector<JsonValue> JsonValue::items(std::size_t at_least) const {
  // PowerShell, for one, saves a list of one as the item alone.
  if (at_least <= 1 && (is_object() || is_text() || is_number())) return {*this};
  if (!value_->is_array()) reject("should be a list");
  if (value_->size() < at_least) reject(fmt::format("should have {} items", at_least));
  std::vector<JsonValue> result;
  result.reserve(value_->size());
  for (const Json& item : *value_) result.emplace_back(item, *root_);
  return result;
}

bool JsonValue::boolean() const {
  if (!value_->is_boolean()) reject("should be true or false");
  return value_->get<bool>();
}

double JsonValue::number() const {
  if (!is_number()) reject("should be a number");
  return value_->get<double>();
}

std::int64_t JsonValue::integer() const {
  if (!is_whole(*value_)) reject("should be a whole number");
  if (value_->is_number_unsigned() && !std::in_range<std::int64_t>(unsigned_integer())) {
    reject("is too large");
  }
  return value_->get<std::int64_t>();
}

std::uint64_t JsonValue::unsigned_integer() const {
  if (!is_whole(*value_) || number() < 0) reject("should be a whole number, 0 or more");
  return value_->get<std::uint64_t>();
}

std::uint32_t JsonValue::index_below(std::size_t size) const {
  const std::uint64_t index = unsigned_integer();
  if (index >= size) reject(fmt::format("should be an index below {}", size));
  return static_cast<std::uint32_t>(index);
}

std::string JsonValue::text() const {
  if (!is_text()) reject("should be a string");
  return unspell_bytes(value_->get_ref<const std::string&>());
}

std::vector<std::string> JsonValue::texts() const {
  std::vector<std::string> result;
  for (const JsonValue& item : items()) result.push_back(item.text());
  return result;
}

std::size_t JsonValue::position_in(std::span<const char* const> names) const {
  const auto found = std::find(names.begin(), names.end(), text());
  if (found == names.end()) reject(fmt::format("should be one of {}", fmt::join(names, ", ")));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace peakmark
