#include "model/profile_fields.hpp"

#include <cmath>

#include "model/names.hpp"

namespace peakmark {

void write_json(JsonWriter& json, int signal_number, AsSignal) {
  json.value(signal_name(signal_number));
}

void read_json(const JsonValue& json, int& signal_number, AsSignal) {
  constexpr int kHighestSignal = 127;
  for (signal_number = 1; signal_number <= kHighestSignal; ++signal_number) {
    if (signal_name(signal_number) == json.text()) return;
  }
  json.reject("should name a signal");
}

void read_json(const JsonValue& json, Metrics& metrics) {
  for (const auto& [name, saved] : json.members()) {
    read_json(saved, metrics[name]);
    const double value = metrics[name].value_or(0);
    if (std::abs(value) > 0x1p64) saved.reject("is too large");
    if (!may_have_fraction(name) && value != std::trunc(value)) {
      saved.reject("should be a whole number");
    }
  }
}

void write_json(JsonWriter& json, StackId stack, const StackTable& /*table*/) {
  json.value(stack == kNoStack ? std::nullopt : std::optional(stack));
}

void read_json(const JsonValue& json, StackId& stack, const StackTable& table) {
  stack = json.is_null() ? kNoStack : json.index_below(table.nodes.size());
}

FrameTexts::FrameTexts(const std::vector<Frame>& frames) {
  for (const Frame& frame : frames) {
    for (const std::string* text : {&frame.function, &frame.file, &frame.module}) {
      if (indices.try_emplace(*text, texts.size()).second) texts.push_back(*text);
    }
  }
}

void write_json(JsonWriter& json, const std::string& text, const FrameTexts& table) {
  json.value(table.indices.at(text));
}

void read_json(const JsonValue& json, std::string& text, const FrameTexts& table) {
  text = table.texts[json.index_below(table.texts.size())];
}

void write_json(JsonWriter& json, std::uint32_t frame, const std::vector<Frame>& /*frames*/) {
  json.value(frame);
}

void read_json(const JsonValue& json, std::uint32_t& frame, const std::vector<Frame>& frames) {
  frame = json.index_below(frames.size());
}

}  // namespace peakmark
