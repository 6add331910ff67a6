#pragma once

#include <cstdint>
#include <cstring>

#include "probe/base/shared_word.hpp"
#include "probe/linking/loaded_module.hpp"

namespace peakmark::probe {

template <class T = std::uintptr_t>
[[gnu::always_inline]] inline T field_at(std::uintptr_t object, std::size_t offset) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void*>(object + offset), sizeof value);
  return value;
}

/// Where one build of CPython has the fields that the probe reads, in bytes.
struct PythonLayout {
  std::uint32_t minor;
  std::uint32_t runtime_finalizing;
  /// In the thread's state: its frame, or in 3.11 and 3.12 its C frame.
  std::uint32_t thread_frame;
  std::uint32_t frame_previous;
  std::uint32_t frame_code;
  std::uint32_t frame_instruction;
  std::uint32_t frame_owner;
  std::uint32_t code_file;
  std::uint32_t code_name;
  std::uint32_t code_lines;
  std::uint32_t code_first_line;
  std::uint32_t code_instructions;  ///< Also the size of the type, which so confirms the rest.
  std::uint32_t text_ascii_bytes;   ///< The size of the smallest kind of string.
  std::uint32_t object_type = 8;    ///< The last field of every object's head.
  std::uint32_t text_kind_shift = 2;
  /// The free-threaded 3.14 gives each thread a copy of the instructions.
  std::uint32_t frame_copy_index = 0;
  std::uint32_t code_copies = 0;

  /// Of a string, a bytes object or a type.
  [[nodiscard]] std::size_t object_length() const { return object_type + 8; }
};

inline bool is_python(const LoadedModule& module) {
  return module.find("Py_GetVersion") != nullptr || module.find("PyPy_GetVersion") != nullptr;
}

/// The CPython that is in the process, if the probe can read it. It holds for a forked child too.
class Interpreter {
 public:
  /// Returns false for a version or a build that it does not know.
  bool take_up(const LoadedModule& module);
  /// Runs `close`, which may unload the interpreter's library unless that is running.
  int close_library(int (*close)(void*), void* library);

  [[nodiscard]] bool is_known() const { return load(code_type_) != 0; }
  /// From then on it frees the states and frames of threads that may still be running.
  [[nodiscard]] bool is_finalizing() const { return load(*load(finalizing_)) != 0; }
  /// The calling thread's, with or without the GIL; 0 if it has never run Python.
  [[nodiscard]] std::uintptr_t thread_state() const { return thread_state_(); }
  [[nodiscard]] bool is_code(std::uintptr_t object) const {
    return object != 0 && field_at(object, layout.object_type) == code_type_;
  }

  PythonLayout layout{};
  AddressRange range;

 private:
  static constexpr std::uintptr_t kNever = 0;

  const std::uintptr_t* finalizing_ = &kNever;
  std::uintptr_t code_type_ = 0;
  std::uintptr_t (*thread_state_)() = nullptr;
  int (*is_initialized_)() = nullptr;
};

inline constinit Interpreter interpreter;

}  // namespace peakmark::probe
