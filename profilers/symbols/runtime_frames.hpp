#pragma once

#include <string_view>

namespace peakmark {

/// Whether all the code of a library is the allocator's, libc's or a standard library's.
bool is_runtime_module(std::string_view path);

/// What a function's name says about whose code it is.
/// Worked out once for each function, since a frame's file changes with each address.
class FunctionOwner {
 public:
  FunctionOwner() = default;
  /// `symbol` is the mangled form of `function`, or empty.
  FunctionOwner(std::string_view function, std::string_view symbol);

  /// For a frame of this function at a line of `file`, which may be empty.
  [[nodiscard]] bool is_runtime(std::string_view file, bool is_inlined) const;

 private:
  enum class Kind {
    other,
    mangled_outside_library,
    allocator_or_libc,
    cpp_library,
    cpp_customisation,  ///< In namespace std, but users specialise it: std::hash.
    rust_library,       ///< Or C++ in a namespace of the same name, such as core.
  };

  Kind kind_ = Kind::other;
};

}  // namespace peakmark
