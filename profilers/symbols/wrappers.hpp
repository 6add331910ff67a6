// Tells a wrapper: a function whose caller chooses the size and gets the block. Only the code
// is judged, never how a run used it, so that blame is the same at every size.
#pragma once

#include <optional>
#include <string_view>

namespace peakmark {

/// What a function's types say, where the debug information has them.
struct Signature {
  bool takes_integer = false;
  bool takes_size = false;  ///< An integer as wide as a pointer.
  // What it returns, or stores through a parameter.
  bool gives_pointer = false;
  bool gives_bytes = false;  ///< A pointer to void or to characters.
  bool returns_void_pointer = false;
  bool is_implicit_copy = false;     ///< A copy or an assignment that the compiler wrote.
  bool has_several_callers = false;  ///< Looked for only if it is like malloc.

  [[nodiscard]] bool is_like_malloc() const { return returns_void_pointer && takes_size; }
};

/// What a function's name says, by the convention of malloc's family.
class AllocatorName {
 public:
  AllocatorName() = default;
  /// `own_name` has no scope. `parameters` is empty where the name does not show them, as in C.
  AllocatorName(std::string_view own_name, std::string_view parameters);

  [[nodiscard]] bool speaks_of_allocating() const { return form_ != Form::none; }
  /// The types overrule the name.
  [[nodiscard]] bool is_wrapper(const std::optional<Signature>& types) const;

 private:
  enum class Form {
    none,
    with_object,  ///< alloc_rows, AllocateHeap: it may have a purpose of its own.
    plain,        ///< zmalloc, ngx_alloc, g_malloc0_n
    string_copy,  ///< xstrdup: its size is in its argument.
  };

  Form form_ = Form::none;
  bool is_generic_ = false;  ///< A template, or a C++ allocator's `allocate`.
  bool is_wrapper_without_types_ = false;
};

}  // namespace peakmark
