// Writes results.schema.json from the lists of fields that read and write results.

#include <fstream>
#include <nlohmann/json.hpp>

#include "model/results_fields.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

using Schema = nlohmann::ordered_json;

template <typename T>
Schema schema_of(const T& value, const auto&... how);

class FieldDescriber {
 public:
  explicit FieldDescriber(bool is_row) : schema{{"type", is_row ? "array" : "object"}} {}

  void operator()(std::string_view key, const auto& value, const auto&... how) {
    added(key, value, how...);
    if (is_row()) schema["minItems"] = schema["prefixItems"].size();
    if (!is_row()) schema["required"].push_back(key);
  }
  void unless(bool /*is_needless*/, std::string_view key, const auto& value, const auto&... how) {
    added(key, value, how...);
  }
  void unless_empty(std::string_view key, const auto& value, const auto&... how) {
    added(key, value, how...);
  }
  void added(std::string_view key, const auto& value, const auto&... how) {
    Schema item = schema_of(value, how...);
    if (is_row()) item["title"] = key;
    if (is_row()) schema["prefixItems"].push_back(item);
    if (!is_row()) schema["properties"][std::string(key)] = item;
  }
  void require(bool /*holds*/, std::string_view /*key*/, std::string_view /*complaint*/) {}
  void spread_over_lines() {}

  Schema schema;

 private:
  [[nodiscard]] bool is_row() const { return schema["type"] == "array"; }
};

Schema describe(const auto& value, const auto&... how) {
  FieldDescriber field(false);
  fields(field, value, how...);
  return field.schema;
}

Schema describe(const auto& value, const AsRow&, const auto&... how) {
  FieldDescriber field(true);
  fields(field, value, how...);
  return field.schema;
}

Schema describe(const auto& value, const OnOneLine&, const auto&... how) {
  return describe(value, how...);
}

Schema describe(int /*signal_number*/, const AsSignal&) {
  return {{"type", "string"}, {"pattern", "^SIG[A-Z0-9]+$"}};
}

Schema index_into(const std::string& list) {
  return {{"description", "An index into " + list}, {"type", "integer"}, {"minimum", 0}};
}

Schema or_null(const Schema& schema) { return {{"anyOf", {schema, {{"type", "null"}}}}}; }

Schema describe(const std::string&, const FrameTexts&) { return index_into("strings"); }
Schema describe(std::uint32_t, const std::vector<Frame>&) { return index_into("frames"); }
Schema describe(StackId, const StackTable&) { return or_null(index_into("stacks")); }

template <typename T>
Schema schema_of(const T& value, const auto&... how) {
  if constexpr (std::same_as<T, Metrics>) {
    return {
        {"description", "Null was not measured; a missing name does not apply."},
        {"type", "object"},
        {"patternProperties", {{"(_seconds|_per_iteration)$", schema_of(std::optional<double>())}}},
        {"additionalProperties", schema_of(std::optional<std::int64_t>())}};
  } else if constexpr (kIsA<T, std::optional>) {
    return or_null(schema_of(typename T::value_type{}, how...));
  } else if constexpr (kIsA<T, std::vector>) {
    return {{"type", "array"}, {"items", schema_of(typename T::value_type{}, how...)}};
  } else if constexpr (kIsA<T, std::map>) {
    return {{"type", "object"}, {"additionalProperties", schema_of(typename T::mapped_type{})}};
  } else if constexpr (!Scalar<T> || sizeof...(how) != 0) {
    return describe(value, how...);
  } else if constexpr (std::is_enum_v<T>) {
    return {{"enum", names_of(value)}};
  } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
    return {{"type", "integer"}};
  } else {
    return {{"type", Schema(value).type_name()}};
  }
}

constexpr const char* kForecast = R"({
  "description": "Only in a file that `peakmark predict` saved. See docs/predict.md.",
  "type": "object",
  "required": ["version", "predictions"],
  "properties": {
    "version": {"const": 1},
    "predictions": {
      "type": "array",
      "items": {"type": "object", "required": ["name", "at", "metrics", "verdict", "assumptions"]}
    }
  }
})";

Schema results_schema() {
  FieldDescriber field(false);
  Schema& schema = field.schema;
  schema["$schema"] = "https://json-schema.org/draft/2020-12/schema";
  schema["title"] = "peakmark results, version " + std::to_string(kResultsVersion);
  schema["description"] =
      "A later peakmark may add fields, and items at the end of a row, within one version.";
  schema["required"] = {"format", "version"};
  schema["properties"]["format"]["const"] = kResultsFormat;
  schema["properties"]["version"]["const"] = kResultsVersion;
  const Results results;
  fields(field, results, Facts());
  field("cases", results.cases);
  schema["properties"]["forecast"] = Schema::parse(kForecast);
  return schema;
}

}  // namespace
}  // namespace peakmark

// NOLINTNEXTLINE(bugprone-exception-escape): any fault should stop the build.
int main(int argc, char** argv) {
  return argc == 2 && std::ofstream(argv[1]) << peakmark::results_schema().dump(1) << std::endl ? 0
                                                                                                : 1;
}
