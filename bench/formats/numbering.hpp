#pragma once

#include <cstddef>
#include <map>
#include <vector>

namespace peakmark {

/// Numbers distinct values from 0, in the order in which they first come.
template <typename Value>
class Numbering {
 public:
  Numbering() = default;
  Numbering(const Numbering&) = delete;
  Numbering& operator=(const Numbering&) = delete;

  std::size_t number_of(const Value& value) {
    const auto [entry, is_new] = numbers_.try_emplace(value, values_.size());
    if (is_new) values_.push_back(&entry->first);
    return entry->second;
  }

  [[nodiscard]] const Value& operator[](std::size_t number) const { return *values_[number]; }
  [[nodiscard]] std::size_t size() const { return values_.size(); }

 private:
  std::map<Value, std::size_t> numbers_;
  std::vector<const Value*> values_;
};

}  // namespace peakmark
