#include "probe/python/python_stack.hpp"

#include <bit>

#include "probe/python/interpreter.hpp"

namespace peakmark::probe {
namespace {

using Word = std::uintptr_t;

/// In units of two bytes.
std::int64_t instruction_index(Word frame, Word code, Word instruction) {
  const PythonLayout& layout = interpreter.layout;
  if (layout.minor == 10) return static_cast<std::int32_t>(instruction);
  Word first = code + layout.code_instructions;
  const auto copy =
      layout.code_copies == 0 ? 0 : field_at<unsigned>(frame, layout.frame_copy_index);
  if (copy != 0) first = field_at(field_at(code, layout.code_copies), (1 + copy) * sizeof(Word));
  return static_cast<std::int64_t>(instruction - first) / 2;
}

}  // namespace

template <int Minor>
std::size_t PythonStack::walk_in(Word thread_state) {
  const PythonLayout layout = interpreter.layout;
  Word frame = field_at(thread_state, layout.thread_frame);
  // Until 3.12, each native call of the interpreter has a C frame, and those form a list.
  Word c_frame = 0;
  if (Minor == 10) c_frame = field_at(thread_state, 48);
  if (Minor == 11 || Minor == 12) {
    c_frame = frame;
    frame = c_frame == 0 ? 0 : field_at(c_frame, Minor == 11 ? 8 : 0);
  }
  std::size_t count = 0;
  std::size_t anchored = 0;
  for (; frame != 0 && count < kMaxFrames; frame = field_at(frame, layout.frame_previous)) {
    const auto owner = field_at<std::uint8_t>(frame, layout.frame_owner);
    // From then on, it has a stand-in frame on the native stack.
    constexpr std::uint8_t kOwnedByNativeStack = 3;
    if (Minor >= 12 && owner >= kOwnedByNativeStack) {
      for (; anchored < count; ++anchored) found_[anchored].anchor = frame;
      continue;
    }
    constexpr Word kTagBits = 3;
    const Word instruction = field_at(frame, layout.frame_instruction);
    found_[count++] = {frame, field_at(frame, layout.frame_code) & ~kTagBits,
                       Minor == 10 ? static_cast<std::uint32_t>(instruction) : instruction,
                       Minor < 12 ? c_frame : UINTPTR_MAX};
    const bool is_entry = Minor == 10 || (Minor == 11 && owner != 0);
    if (is_entry && c_frame != 0) c_frame = field_at(c_frame, Minor == 11 ? 16 : 8);
  }
  return count;
}

[[gnu::always_inline]] inline std::size_t PythonStack::walk(Word thread_state) {
  switch (interpreter.layout.minor) {
    case 10: return walk_in<10>(thread_state);
    case 11: return walk_in<11>(thread_state);
    case 12: return walk_in<12>(thread_state);
    default: return walk_in<13>(thread_state);
  }
}

void PythonStack::keep(std::size_t count, PythonFunctions& functions) {
  std::size_t depth = 1;
  for (const std::size_t common = std::min(count, depth_); depth <= common; ++depth) {
    const Found& found = found_[count - depth];
    if (kept_[depth].code != found.code || kept_[depth].instruction != found.instruction) break;
    kept_[depth].anchor = found.anchor;
  }
  for (; depth <= count; ++depth) {
    const Found& found = found_[count - depth];
    const Level& outer = kept_[depth - 1];
    Level& level = kept_[depth];
    level.anchor = found.anchor;
    // One code object takes another's address only after a compilation, which allocates too.
    const bool is_same_code = depth <= depth_ && level.code == found.code;
    level.code = found.code;
    level.instruction = found.instruction;
    level.line = {.owner = PythonLine::nobody};
    const bool is_command = depth == 1 || outer.is_command;
    if (interpreter.is_code(found.code)) {
      if (!is_same_code) level.fingerprint = fingerprint_of(found.code);
      level.line = functions.line_at(found.code, level.fingerprint,
                                     instruction_index(found.frame, found.code, found.instruction),
                                     is_command);
    }
    const bool is_users = level.line.owner == PythonLine::user;
    const bool is_import = level.line.owner == PythonLine::imports;
    const bool is_hidden = outer.is_in_import && !is_users;
    // Between an import and the user's module that it runs, there is nothing to see.
    if (is_hidden) level.line.owner = PythonLine::nobody;
    level.hash = level.line.owner == PythonLine::nobody
                     ? outer.hash
                     : mix(outer.hash + kHashSeed, std::bit_cast<std::uint64_t>(level.line));
    level.shown = is_hidden ? outer.shown : static_cast<std::uint16_t>(depth);
    level.is_in_import = is_hidden || is_import;
    level.has_users_code = outer.has_users_code || is_users;
    level.is_command = is_command && is_users;
  }
  depth_ = count;
}

void PythonStack::read(PythonFunctions& functions, int& readers) {
  const Word thread_state = interpreter.is_finalizing() ? 0 : interpreter.thread_state();
  if (thread_state == 0) return keep(0, functions);
  if (is_single_threaded()) return keep(walk(thread_state), functions);
  add_to(readers, 1);
  keep(interpreter.is_finalizing() ? 0 : walk(thread_state), functions);
  add_to(readers, -1);
}

}  // namespace peakmark::probe
