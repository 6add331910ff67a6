#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace peakmark {

/// Takes a long text piece by piece.
using TextSink = std::function<void(std::string_view)>;
/// A sink.
void write_to_stdout(std::string_view text);

/// Writes JSON as it goes, since a document tree of a million sites would take gigabytes.
/// Any bytes give valid UTF-8, from which JsonValue gets them back. A number that is not finite
/// becomes null.
class JsonWriter {
 public:
  /// With `one_line`, nothing inside the object or array starts a new line.
  enum class Layout { lines, one_line };

  explicit JsonWriter(TextSink sink) : sink_(std::move(sink)) {}

  JsonWriter& begin_object(Layout layout = Layout::lines) { return begin('{', '}', layout); }
  JsonWriter& begin_array(Layout layout = Layout::lines) { return begin('[', ']', layout); }
  /// Gives each member of the object that was just begun a line, unless it is within a line itself.
  void spread_over_lines();
  /// Closes the innermost object or array. Closing the outermost hands the rest to the sink.
  JsonWriter& end();

  JsonWriter& key(std::string_view name);
  JsonWriter& null() { return literal("null"); }
  JsonWriter& value(std::string_view any_bytes);
  JsonWriter& value(double number);  ///< A whole number has no point and no exponent.

  template <std::integral T>
  JsonWriter& value(T number) {
    if constexpr (std::same_as<T, bool>) return literal(number ? "true" : "false");
    return literal(std::to_string(number));
  }

  template <typename T>
  JsonWriter& value(const std::optional<T>& maybe) {
    return maybe ? value(*maybe) : null();
  }

  template <typename T>
  JsonWriter& value(const std::vector<T>& items) {
    begin_array(Layout::one_line);
    for (const T& item : items) value(item);
    return end();
  }

  template <typename T>
  JsonWriter& field(std::string_view name, const T& content) {
    return key(name).value(content);
  }

  /// A field that is an object, from any range of name and value pairs.
  template <typename Pairs>
  JsonWriter& object_field(std::string_view name, const Pairs& pairs) {
    key(name).begin_object(Layout::one_line);
    for (const auto& [member, content] : pairs) field(member, content);
    return end();
  }

  /// A field that is a list, with an object for each item. `write_fields` fills that object.
  JsonWriter& list_field(std::string_view name, const auto& items, const auto& write_fields) {
    key(name).begin_array();
    for (const auto& item : items) {
      begin_object(Layout::one_line);
      write_fields(item);
      end();
    }
    return end();
  }

 private:
  struct Level {
    char closer;
    Layout layout;
    bool is_empty = true;
  };

  JsonWriter& begin(char opener, char closer, Layout layout);
  JsonWriter& literal(std::string_view text);
  void start_item();
  void start_line();

  TextSink sink_;
  std::string buffer_;
  std::vector<Level> levels_;
  bool is_after_key_ = false;
};

inline constexpr auto kOneLine = JsonWriter::Layout::one_line;

}  // namespace peakmark
