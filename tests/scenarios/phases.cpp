// A plain program with known phases. With UNMARKED it does the same work and marks none.

#include <cstddef>
#include <new>
#include <peakmark/phase.hpp>

namespace {

#ifdef UNMARKED
struct Phase {
  explicit Phase(const char* /*name*/) {}
};
#else
using peakmark::Phase;
#endif

void hold(std::size_t mebibytes) {
  void* volatile block = ::operator new(mebibytes << 20);
  ::operator delete(block);
}

}  // namespace

int main() {
  hold(16);
  const Phase outer("outer");
  for (int round = 0; round < 3; ++round) {
    const Phase inner("inner");
    hold(1);
  }
  hold(4);
  return dlerror() == nullptr ? 0 : 1;
}
