#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "symbols/wrappers.hpp"

namespace peakmark {

/// Whether all the code of a library is the allocator's, libc's or a standard library's.
bool is_runtime_module(std::string_view path);

/// A demangled name without its return type and its parameters.
std::string_view qualified_name(std::string_view function);

/// What all the frames of one function share: its name, and what that says about whose code it is.
class Function {
 public:
  Function() = default;
  /// `symbol` is the mangled form of the name, or empty.
  Function(std::string readable, std::string_view symbol);

  /// For a frame of this function at a line of `file`, which may be empty.
  [[nodiscard]] bool is_runtime(std::string_view file, bool is_inlined,
                                const std::optional<Signature>& types = {}) const;
  /// For a runtime frame: whether it is a project's own allocator, by its name.
  [[nodiscard]] bool is_allocator(std::string_view file, bool is_inlined) const;

  std::string name;

 private:
  enum class Kind {
    other,
    mangled_outside_library,
    allocator_or_libc,
    cpp_library,
    cpp_customisation,  ///< In namespace std, but users specialise it: std::hash.
    rust_library,       ///< Or C++ in a namespace of the same name, such as core.
  };

  [[nodiscard]] bool is_standard(std::string_view file, bool is_inlined) const;

  Kind kind_ = Kind::other;
  AllocatorName allocator_name_;
};

}  // namespace peakmark
