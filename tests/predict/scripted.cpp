// scripted N M STEP...: allocates as its steps say, and touches nothing. Each slot has call sites
// of its own. A step is a verb, a slot, and for some a factor, a law and one more number:
//
//   block:3:4.5:n2      one block of 4.5 n^2 bytes
//   pieces:3:8:n:4096   8 n bytes in blocks of 4096
//   vector:3:8:n:2      a buffer that grows by a factor of 2 until it holds 8 n bytes
//   nested:3:8:n:512    8 n bytes in blocks of 512, each one call deeper than the last
//   halves:3:8:n        as a merge sort: a block for each half, quarter and so on, none kept
//   free:3
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

namespace {

constexpr std::size_t kSlots = 16;

struct Step {
  std::string_view verb;
  double bytes = 0;
  double detail = 0;
};

/// Each block starts with the address of the one before.
std::array<void*, kSlots> chains;

[[gnu::always_inline]] inline void hold(void*& chain, double bytes) {
  void* const block = std::malloc(std::max(sizeof chain, static_cast<std::size_t>(bytes)));
  if (block == nullptr) std::abort();
  *static_cast<void**>(block) = std::exchange(chain, block);
  asm volatile("" : : "r"(block) : "memory");
}

void let_go(void*& chain) {
  while (chain != nullptr) std::free(std::exchange(chain, *static_cast<void**>(chain)));
}

[[gnu::noinline]] void nest(void*& chain, double bytes, double piece) {
  hold(chain, piece);
  if (bytes > piece) nest(chain, bytes - piece, piece);
  asm volatile("");  // No tail call.
}

[[gnu::noinline]] void halve(double bytes, int levels) {
  if (levels > 0) {
    halve(bytes / 2, levels - 1);
    halve(bytes / 2, levels - 1);
  }
  void* chain = nullptr;
  hold(chain, bytes);
  let_go(chain);
}

template <std::size_t Slot>
[[gnu::noinline]] void act(const Step& step, double n) {
  void*& chain = chains[Slot];
  if (step.verb == "free") let_go(chain);
  if (step.verb == "block") hold(chain, step.bytes);
  if (step.verb == "nested") nest(chain, step.bytes, step.detail);
  if (step.verb == "halves") halve(step.bytes, static_cast<int>(std::log2(n) / 2));
  if (step.verb == "pieces") {
    for (auto left = std::lround(std::ceil(step.bytes / step.detail)); left > 0; --left) {
      hold(chain, step.detail);
    }
  }
  for (double capacity = 8; step.verb == "vector" && capacity < step.bytes * step.detail;) {
    void* old = std::exchange(chain, nullptr);
    hold(chain, capacity);
    let_go(old);
    capacity *= step.detail;
  }
  asm volatile("");
}

double law(std::string_view name, double n, double m) {
  const std::array<std::pair<std::string_view, double>, 14> laws = {{
      {"1", 1},
      {"root", std::sqrt(n)},
      {"n", n},
      {"nlogn", n * std::log2(n)},
      {"n2", n * n},
      {"n3", n * n * n},
      {"n2.5", std::pow(n, 2.5)},
      {"exp", std::exp2(n)},
      {"chaos", n * (1 + std::fmod(n * n * 7919, 101))},
      {"capped", std::min(n, m)},
      {"m", m},
      {"nm", n * m},
      {"m2", m * m},
      {"n/m", n / m},
  }};
  for (const auto& [known, value] : laws) {
    if (known == name) return value;
  }
  std::abort();
}

std::string_view next_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find(':'));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

double number(std::string_view text) {
  return text.empty() ? 0 : std::strtod(text.data(), nullptr);
}

template <std::size_t... Slots>
constexpr auto actors(std::index_sequence<Slots...>) {
  return std::array{act<Slots>...};
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  const double n = number(argv[1]);
  const double m = number(argv[2]);
  for (int i = 3; i < argc; ++i) {
    std::string_view text = argv[i];
    Step step{next_field(text)};
    const auto slot = static_cast<std::size_t>(number(next_field(text)));
    if (!text.empty()) {
      const double factor = number(next_field(text));
      step.bytes = factor * law(next_field(text), n, m);
      step.detail = number(text);
    }
    actors(std::make_index_sequence<kSlots>()).at(slot)(step, n);
  }
}
