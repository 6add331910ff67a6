// Allocates at the end of random chains of frames of every shape, and prints each stack as
// libunwind sees it from the same call instruction. Usage: wander SEED WALKS
#define UNW_LOCAL_ONLY
#include <alloca.h>
#include <dlfcn.h>
#include <libunwind.h>
#include <link.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <stdexcept>
#include <thread>

#define FRAME __attribute__((noinline, noclone))

namespace {

constexpr std::size_t kMarkedBytes = 7919;

std::minstd_rand chance;
bool is_in_handler = false;
int handler_depth = 0;

void use(const void* pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

FRAME void* print_stack(std::size_t /*bytes*/) {
  unw_context_t context;
  unw_cursor_t cursor;
  unw_getcontext(&context);
  unw_init_local(&cursor, &context);
  while (unw_step(&cursor) > 0) {
    unw_word_t address = 0;
    unw_get_reg(&cursor, UNW_REG_IP, &address);
    // An interrupted instruction has not run yet; any other address is just past a call.
    if (unw_is_signal_frame(&cursor) <= 0) --address;
    dl_find_object found;
    if (_dl_find_object(reinterpret_cast<void*>(address), &found) != 0) break;
    std::printf("%lu ", address - found.dlfo_link_map->l_addr);
  }
  std::putchar('\n');
  return nullptr;
}

FRAME void allocate() {
  static const std::array<void* (*)(std::size_t), 2> kCalls = {print_stack, std::malloc};
  static const volatile std::size_t kCount = kCalls.size();
#pragma GCC unroll 1
  for (std::size_t i = 0; i < kCount; ++i) {
    const auto* const volatile calls = kCalls.data();
    std::free(calls[i](kMarkedBytes));
  }
}

void descend(int depth);

FRAME void plain(int depth) {
  descend(depth);
  use(nullptr);
}

FRAME void twice(int depth) {
  descend(depth / 2);
  descend(depth);
  use(nullptr);
}

FRAME void large(int depth) {
  std::array<char, 70'000> room;
  descend(depth);
  use(room.data());
}

FRAME void variable(int depth) {
  void* const room = alloca(16 * (chance() % 4) + 1);
  descend(depth);
  use(room);
}

FRAME void aligned(int depth) {
  alignas(256) std::array<char, 32> room;
  descend(depth);
  use(room.data());
}

FRAME void aligned_and_variable(int depth) {
  alignas(64) std::array<char, 32> room;
  void* const more = alloca(16 * (chance() % 4) + 1);
  descend(depth);
  use(room.data());
  use(more);
}

FRAME void many_registers(int depth) {
  const std::array<std::uintptr_t, 6> kept{chance(), chance(), chance(),
                                           chance(), chance(), chance()};
  descend(depth);
  asm volatile(""
               :
               : "r"(kept[0]), "r"(kept[1]), "r"(kept[2]), "r"(kept[3]), "r"(kept[4]),
                 "r"(kept[5]));
}

FRAME void through_libc(int depth) {
  std::array<int, 2> items{depth, depth};
  std::qsort(items.data(), items.size(), sizeof(int), [](const void* item, const void* /*other*/) {
    descend(*static_cast<const int*>(item));
    return 0;
  });
}

[[noreturn]] FRAME void descend_and_throw(int depth) {
  descend(depth);
  throw std::runtime_error("caught");
}

FRAME void catching(int depth) {
  try {
    descend_and_throw(depth);
  } catch (const std::runtime_error&) {
    allocate();
  }
}

FRAME void through_signal(int depth) {
  if (is_in_handler) return plain(depth);
  is_in_handler = true;
  handler_depth = depth;
  std::raise(SIGUSR1);
  is_in_handler = false;
}

FRAME void descend(int depth) {
  static constexpr std::array kShapes = {
      plain,          twice,        large,    variable,      aligned, aligned_and_variable,
      many_registers, through_libc, catching, through_signal};
  if (depth == 0 || chance() % 4 == 0) allocate();
  if (depth != 0) kShapes[chance() % kShapes.size()](depth - 1);
  use(nullptr);
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) return 2;
  std::signal(SIGUSR1, [](int) { plain(handler_depth); });
  // The probe caches stacks that recur, so each walk is taken many times.
  const auto wander = [&] {
    constexpr int kRepeats = 6;
    for (int repeat = 0; repeat < kRepeats; ++repeat) {
      chance.seed(std::strtoul(words[1], nullptr, 10));
      for (long left = std::strtol(words[2], nullptr, 10); left > 0; --left) {
        descend(static_cast<int>(chance() % 14));
      }
    }
  };
  wander();
  std::thread(wander).join();
  std::thread(wander).join();
}
