#pragma once

#include <concepts>
#include <filesystem>
#include <map>
#include <type_traits>
#include <utility>

#include "model/json_reader.hpp"
#include "model/json_writer.hpp"
#include "profile/enum_names.hpp"

// A saved struct has one list of its fields, which writes, reads and describes it:
//
//   void fields(auto& field, Is<GitState> auto& git) {
//     field("commit", git.commit);
//     field("dirty", git.is_dirty);
//   }
//
// Arguments after a field's value say how it is saved. They pass through optionals and lists to the
// item's own `fields`, or to a pair of write_json() and read_json() that takes them.

namespace peakmark {

template <typename T, typename Struct>
concept Is = std::same_as<std::remove_const_t<T>, Struct>;

/// A struct as a list of its values, without their names.
struct AsRow {};
/// A list of structs on one line, where each would have its own.
struct OnOneLine {};

template <typename T, template <typename...> typename Template>
inline constexpr bool kIsA = false;
template <template <typename...> typename Template, typename... Arguments>
inline constexpr bool kIsA<Template<Arguments...>, Template> = true;

template <typename T>
concept StringLike = std::same_as<T, std::string> || std::same_as<T, std::filesystem::path>;
template <typename T>
concept Scalar = std::is_scalar_v<T> || StringLike<T>;

class FieldWriter {
 public:
  explicit FieldWriter(JsonWriter& json, bool is_row = false) : json_(json), is_row_(is_row) {}

  /// Every file has it.
  void operator()(std::string_view key, const auto& value, const auto&... how) {
    for (; gaps_ > 0; --gaps_) json_.null();
    write_json(is_row_ ? json_ : json_.key(key), value, how...);
  }
  /// It is left out if `is_needless`, and then keeps its default when it is read.
  void unless(bool is_needless, std::string_view key, const auto& value, const auto&... how) {
    if (!is_needless) return (*this)(key, value, how...);
    if (is_row_) ++gaps_;
  }
  void unless_empty(std::string_view key, const auto& value, const auto&... how) {
    unless(is_empty(value), key, value, how...);
  }
  /// Older files lack it.
  template <typename T>
  void added(std::string_view key, const T& value, const auto&... how) {
    unless(is_row_ && kIsA<T, std::optional> && is_empty(value), key, value, how...);
  }
  /// Reading stops with this complaint about the field, or with no key about the whole struct.
  void require(bool /*holds*/, std::string_view /*key*/, std::string_view /*complaint*/) {}
  void spread_over_lines() { json_.spread_over_lines(); }

 private:
  static bool is_empty(const auto& value) {
    if constexpr (requires { value.empty(); }) {
      return value.empty();
    } else {
      return !static_cast<bool>(value);
    }
  }

  JsonWriter& json_;
  bool is_row_;
  int gaps_ = 0;  ///< Columns left out, which need a null only if another follows.
};

/// Throws JsonError.
class FieldReader {
 public:
  explicit FieldReader(const JsonValue& whole, bool is_row = false) : whole_(whole) {
    if (is_row) row_ = whole.items(2);
  }

  template <typename T>
  void operator()(std::string_view key, T& value, const auto&... how) {
    if (row_.empty() && kIsA<T, std::optional>) return added(key, value, how...);
    if (!row_.empty() && column_ >= row_.size()) whole_.reject("should have more items");
    read_json(row_.empty() ? whole_[key] : row_[column_++], value, how...);
  }
  void unless(bool /*is_needless*/, std::string_view key, auto& value, const auto&... how) {
    added(key, value, how...);
  }
  void unless_empty(std::string_view key, auto& value, const auto&... how) {
    added(key, value, how...);
  }
  void added(std::string_view key, auto& value, const auto&... how) {
    if (const std::optional<JsonValue> found = find(key)) read_json(*found, value, how...);
  }
  void require(bool holds, std::string_view key, std::string_view complaint) const {
    if (!holds) (key.empty() ? whole_ : whole_[key]).reject(complaint);
  }
  void spread_over_lines() {}

 private:
  std::optional<JsonValue> find(std::string_view key) {
    if (row_.empty()) return whole_.find(key);
    const std::size_t column = column_++;
    if (column >= row_.size() || row_[column].is_null()) return std::nullopt;
    return row_[column];
  }

  JsonValue whole_;
  std::vector<JsonValue> row_;
  std::size_t column_ = 0;
};

/// Adds a struct's fields to the object that is open.
void write_fields(JsonWriter& json, const auto& value, const auto&... how) {
  FieldWriter field(json);
  fields(field, value, how...);
}

void write_struct(JsonWriter& json, const auto& value, const auto&... how) {
  write_fields(json.begin_object(kOneLine), value, how...);
  json.end();
}

void write_struct(JsonWriter& json, const auto& value, const AsRow&, const auto&... how) {
  FieldWriter field(json.begin_array(kOneLine), true);
  fields(field, value, how...);
  json.end();
}

template <typename T>
void write_json(JsonWriter& json, const std::vector<T>& items, const OnOneLine&,
                const auto&... how) {
  json.begin_array(kOneLine);
  for (const T& item : items) write_json(json, item, how...);
  json.end();
}

template <typename T>
void write_json(JsonWriter& json, const T& value, const auto&... how) {
  if constexpr (kIsA<T, std::optional>) {
    if (value) return write_json(json, *value, how...);
    json.null();
  } else if constexpr (kIsA<T, std::vector>) {
    json.begin_array(Scalar<typename T::value_type> ? kOneLine : JsonWriter::Layout::lines);
    for (const auto& item : value) write_json(json, item, how...);
    json.end();
  } else if constexpr (kIsA<T, std::map>) {
    json.begin_object(kOneLine);
    for (const auto& [name, item] : value) write_json(json.key(name), item, how...);
    json.end();
  } else if constexpr (std::is_enum_v<T>) {
    json.value(name_of(value));
  } else if constexpr (std::same_as<T, std::filesystem::path>) {
    json.value(value.native());
  } else if constexpr (Scalar<T>) {
    json.value(value);
  } else {
    write_struct(json, value, how...);
  }
}

void read_struct(const JsonValue& json, auto& value, const auto&... how) {
  FieldReader field(json);
  fields(field, value, how...);
}

void read_struct(const JsonValue& json, auto& value, const AsRow&, const auto&... how) {
  FieldReader field(json, true);
  fields(field, value, how...);
}

template <typename T>
void read_json(const JsonValue& json, std::vector<T>& items, const OnOneLine&, const auto&... how) {
  read_json(json, items, how...);
}

/// Throws JsonError.
template <typename T>
void read_json(const JsonValue& json, T& value, const auto&... how) {
  if constexpr (kIsA<T, std::optional>) {
    if (!json.is_null()) read_json(json, value.emplace(), how...);
  } else if constexpr (kIsA<T, std::vector>) {
    for (const JsonValue& saved : json.items()) {
      // Added only once it is read, so that an index in it can be held to the items before it.
      typename T::value_type item{};
      read_json(saved, item, how...);
      value.push_back(std::move(item));
    }
  } else if constexpr (kIsA<T, std::map>) {
    for (const auto& [name, item] : json.members()) read_json(item, value[name], how...);
  } else if constexpr (std::is_enum_v<T>) {
    value = json.enumerator<T>();
  } else if constexpr (StringLike<T>) {
    value = json.text();
  } else if constexpr (std::same_as<T, bool>) {
    value = json.boolean();
  } else if constexpr (std::floating_point<T>) {
    value = static_cast<T>(json.number());
  } else if constexpr (std::integral<T>) {
    value = json.whole_number<T>();
  } else {
    read_struct(json, value, how...);
  }
}

template <typename T>
[[nodiscard]] T read_as(const JsonValue& json, const auto&... how) {
  T value{};
  read_json(json, value, how...);
  return value;
}

}  // namespace peakmark
