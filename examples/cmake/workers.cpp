// workers LIMIT: eight threads each need a buffer of 4 MiB, and wait until the limit has room.

#include <chrono>
#include <iostream>
#include <peakmark/budget.hpp>
#include <peakmark/size.hpp>
#include <thread>
#include <vector>

int main(int argc, char** argv) try {
  constexpr std::size_t kBufferBytes = 4 << 20;
  peakmark::ByteLimiter limiter(peakmark::parse_size(argc > 1 ? argv[1] : "off"));

  std::vector<std::jthread> threads(8);
  for (std::jthread& thread : threads) {
    thread = std::jthread([lease = limiter.acquire(kBufferBytes)]() mutable {
      {
        const std::vector<char> buffer(kBufferBytes, 'x');
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        std::cout.put(buffer.back());
      }
      lease.release();
    });
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
