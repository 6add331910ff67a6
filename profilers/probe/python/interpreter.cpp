#include "probe/python/interpreter.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "probe/linking/find_module.hpp"

namespace peakmark::probe {
namespace {

// In the order of PythonLayout's fields, from each version's headers.
constexpr std::array<PythonLayout, 3> kFixedLayouts{{
    {10, 16, 24, 24, 32, 96, 0, 104, 112, 120, 40, 176, 48},
    {11, 24, 56, 48, 32, 56, 68, 112, 128, 136, 72, 184, 48},
    {12, 24, 56, 8, 0, 56, 70, 112, 128, 136, 68, 192, 40},
}};

/// Later versions list their offsets at the start of _PyRuntime. These are the places in that
/// list, counted in words.
constexpr std::array<PythonLayout, 2> kListedLayouts{{
    {13, 4, 23, 29, 30, 31, 33, 35, 37, 38, 39, 43, 70, 45},
    {14, 4, 26, 32, 33, 34, 36, 40, 42, 43, 44, 48, 80, 51, 2, 38, 49},
}};

PythonLayout read_listed(PythonLayout layout, std::uintptr_t runtime) {
  using Layout = PythonLayout;
  for (const auto field :
       {&Layout::runtime_finalizing, &Layout::thread_frame, &Layout::frame_previous,
        &Layout::frame_code, &Layout::frame_instruction, &Layout::frame_owner, &Layout::code_file,
        &Layout::code_name, &Layout::code_lines, &Layout::code_first_line,
        &Layout::code_instructions, &Layout::text_ascii_bytes, &Layout::object_type,
        &Layout::frame_copy_index, &Layout::code_copies}) {
    if (layout.*field != 0) layout.*field = field_at<std::uint32_t>(runtime, layout.*field * 8UL);
  }
  const bool is_free_threaded = field_at(runtime, 16) != 0;
  if (is_free_threaded && layout.minor >= 14) layout.text_kind_shift = 8;
  return layout;
}

/// A program that embeds Python may have its own copy of a variable, which the library then uses.
std::uintptr_t bound_address_of(const char* name, const LoadedModule& module) {
  const ElfSymbol* const wanted = module.find(name);
  for (const ElfRelocation& relocation : module.data_relocations()) {
    const ElfSymbol& symbol = module.symbol_of(relocation);
    if (&symbol == wanted && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT &&
        relocation.r_addend == 0)
      return reinterpret_cast<std::uintptr_t>(*module.slot_of(relocation));
  }
  return reinterpret_cast<std::uintptr_t>(module.address_of(name));
}

/// Nothing for an alpha or a beta, whose structures were still changing.
std::optional<std::uint32_t> minor_version_of(const LoadedModule& module) {
  constexpr std::uint32_t kReleaseCandidate = 0xc;
  const auto* const version = static_cast<const std::uint32_t*>(module.address_of("Py_Version"));
  // The variable came with 3.11, and the function with 3.10.
  if (version == nullptr) return module.find("PyGC_Enable") ? std::optional(10U) : std::nullopt;
  if (*version >> 24 != 3 || (*version >> 4 & 15) < kReleaseCandidate) return std::nullopt;
  return *version >> 16 & 255;
}

std::optional<PythonLayout> layout_of(const LoadedModule& module, std::uintptr_t runtime) {
  const std::optional<std::uint32_t> minor = minor_version_of(module);
  for (const PythonLayout& layout : kFixedLayouts) {
    if (layout.minor == minor) return layout;
  }
  for (const PythonLayout& places : kListedLayouts) {
    if (places.minor == minor && std::memcmp(reinterpret_cast<void*>(runtime), "xdebugpy", 8) == 0)
      return read_listed(places, runtime);
  }
  return std::nullopt;
}

}  // namespace

bool Interpreter::take_up(const LoadedModule& module) {
  const auto address_of = [&](const char* name) { return bound_address_of(name, module); };
  const std::uintptr_t runtime = address_of("_PyRuntime");
  const std::uintptr_t code_type = address_of("PyCode_Type");
  const std::uintptr_t thread_state = address_of("PyGILState_GetThisThreadState");
  const std::uintptr_t is_initialized = address_of("Py_IsInitialized");
  if (std::min({runtime, code_type, thread_state, is_initialized}) == 0) return false;
  const std::optional<PythonLayout> found = layout_of(module, runtime);
  if (!found || field_at(code_type, found->object_length() + 16) != found->code_instructions) {
    return false;
  }
  layout = *found;
  range = module.range();
  thread_state_ = reinterpret_cast<std::uintptr_t (*)()>(thread_state);
  is_initialized_ = reinterpret_cast<int (*)()>(is_initialized);
  store(finalizing_, reinterpret_cast<const std::uintptr_t*>(runtime + layout.runtime_finalizing));
  store(code_type_, code_type);
  return true;
}

int Interpreter::close_library(int (*close)(void*), void* library) {
  if (!is_known() || is_initialized_() != 0) return close(library);
  const std::uintptr_t code_type = exchange(code_type_, 0);
  const std::uintptr_t* const finalizing = exchange(finalizing_, &kNever);
  const int result = close(library);
  dl_find_object found;
  if (find_module(reinterpret_cast<void*>(is_initialized_), found)) {
    store(finalizing_, finalizing);
    store(code_type_, code_type);
  }
  return result;
}

}  // namespace peakmark::probe
