#pragma once

#include <string>
#include <vector>

#include "model/results.hpp"

namespace peakmark {

inline constexpr std::size_t kNameWidth = 34;

/// The bytes that one line of the user's code holds, through however many stacks.
struct BlamedLine {
  std::string label;
  double bytes = 0;
  std::string share;
  /// The blamed frame, then the callers that all its stacks have in common. Empty for no stack.
  std::vector<const Frame*> frames;

  std::string what;  ///< In plain words, for memory that no line holds.
  std::string note;  ///< As in "in 12 processes".

  [[nodiscard]] const Frame* blame() const { return frames.empty() ? nullptr : frames[0]; }
};

/// Joins the holders whose blame is the same line. Largest first.
[[nodiscard]] std::vector<BlamedLine> blame_lines(const StackTable& stacks,
                                                  const std::vector<Holder>& holders,
                                                  const std::string& label);

/// Without template arguments and types: "int* load<int>(char*) const" gives "load".
[[nodiscard]] std::string short_name(std::string_view function);

/// "job.cpp:12", or "libjob.so+0x1a2b" without debug information.
[[nodiscard]] std::string place_of(const Frame& frame);

/// Its short name, "(no name)", or for null "(no stack)".
[[nodiscard]] std::string function_of(const Frame* frame);

/// "load (job.c:12)", or only the place if it has no name.
[[nodiscard]] std::string name_and_place(const Frame& frame);

/// Its short name, or its place if it has no name or is Python's.
[[nodiscard]] std::string caller_name(const Frame& frame);

/// For a stack that is blamed on a Python line: "in pyarrow", or "in polars, inferred".
[[nodiscard]] std::string describe_origin(const StackTable& stacks, StackId stack);

}  // namespace peakmark
