#pragma once

#include <cstddef>
#include <deque>
#include <map>

namespace peakmark {

/// Numbers distinct values from 0, in the order in which they first come.
template <typename Value>
class Numbering {
 public:
  std::size_t number_of(const Value& value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, values_.size());
    if (is_new) values_.push_back(value);
    return entry->second;
  }

  [[nodiscard]] const Value& operator[](std::size_t number) const { return values_[number]; }
  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] auto begin() const { return values_.begin(); }
  [[nodiscard]] auto end() const { return values_.end(); }

 private:
  std::map<Value, std::size_t> numbers_;
  std::deque<Value> values_;
};

}  // namespace peakmark
