// Copies a 64 MiB buffer through a window of four large chunks; the time goes into memcpy.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <vector>

int main(int argc, char** argv) {
  constexpr std::size_t kMiB = 1 << 20;
  constexpr std::size_t kWindow = 4;
  const long chunks = argc > 1 ? std::atol(argv[1]) : 1500;

  std::vector<unsigned char> source(64 * kMiB);
  for (std::size_t i = 0; i < source.size(); i += 64)
    source[i] = static_cast<unsigned char>(i * 2654435761u >> 24);

  std::deque<std::vector<unsigned char>> window;
  std::uint64_t checksum = 0;
  for (long i = 0; i < chunks; ++i) {
    const std::size_t size = (1 + i * 5 % 8) * kMiB;
    const auto begin = source.begin() + static_cast<long>(i * 7 % 56 * kMiB);
    window.emplace_back(begin, begin + static_cast<long>(size));
    for (std::size_t at = 0; at < size; at += 64 * 1024) checksum += window.back()[at];
    if (window.size() > kWindow) window.pop_front();
  }
  std::printf("checksum %llu\n", static_cast<unsigned long long>(checksum));
}
