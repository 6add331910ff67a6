#pragma once

#include <string>
#include <string_view>

#include "symbols/runtime_frames.hpp"
#include "symbols/symbolizer.hpp"

namespace peakmark {

/// What all the frames of one function share.
struct Function {
  std::string name;
  FunctionOwner owner;

  static Function from_symbol(std::string_view symbol) {
    std::string readable = demangle(symbol);
    const FunctionOwner by_name(readable, symbol);
    return {std::move(readable), by_name};
  }
};

}  // namespace peakmark
