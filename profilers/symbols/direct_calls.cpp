#include "symbols/direct_calls.hpp"

#include <algorithm>
#include <cstring>

namespace peakmark {
namespace {

constexpr char kCallOpcode = '\xe8';
constexpr char kJumpOpcode = '\xe9';
constexpr std::size_t kCallBytes = 5;

}  // namespace

DirectCalls::DirectCalls(const ElfFile& file) {
  GElf_Shdr header;
  Elf_Scn* const text = file.section(".text");
  if (file.header().e_machine != EM_X86_64 || !gelf_getshdr(text, &header)) return;
  start_ = header.sh_addr;
  code_ = contents_of(text);
}

bool DirectCalls::has_room_at(std::size_t at) const {
  return at < code_.size() && code_.size() - at >= kCallBytes;
}

std::uint64_t DirectCalls::target_at(std::size_t at) const {
  std::int32_t distance = 0;
  std::memcpy(&distance, &code_[at + 1], sizeof distance);
  return start_ + at + kCallBytes + distance;
}

std::uint64_t DirectCalls::target_of(std::uint64_t address) const {
  const std::size_t at = address + 1 - kCallBytes - start_;
  return has_room_at(at) && code_[at] == kCallOpcode ? target_at(at) : 0;
}

std::vector<std::uint64_t> DirectCalls::first_to(std::uint64_t function) const {
  constexpr std::size_t kEnough = 64;
  std::vector<std::uint64_t> calls;
  for (const char opcode : {kCallOpcode, kJumpOpcode}) {
    for (std::size_t at = code_.find(opcode); has_room_at(at) && calls.size() < kEnough;
         at = code_.find(opcode, at + 1)) {
      if (target_at(at) == function) calls.push_back(start_ + at);
    }
  }
  std::ranges::sort(calls);
  return calls;
}

}  // namespace peakmark
