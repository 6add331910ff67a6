// Code that the compiler writes. A line that ends in a number and a function is to be blamed for
// that many MiB, in that function.
#include <cstdlib>
#include <vector>

constexpr std::size_t kMib = 1 << 20;

struct Record {
  std::vector<char> payload;
};

struct Defaulted {
#ifndef __clang__  // Its debug information does not tell these from written ones.
  Defaulted() = default;
  Defaulted(const Defaulted&) = default;
#endif
  std::vector<char> payload;
};

struct Written {
  Written() = default;
  Written(const Written& other) : payload(other.payload.size() + 3 * kMib) {}  // 3 Written
  std::vector<char> payload;
};

template <class Item>
struct PageAllocator {
  Item* allocate(std::size_t count) { return new Item[count]; }
};

static void* volatile last;

int main() {
  Record record;
  record.payload.resize(1 * kMib);  // 1 main
  Record copy = record;             // 1 main
  Record assigned;
  assigned = record;  // 1 main
  Defaulted defaulted;
  defaulted.payload.resize(2 * kMib);  // 2 main
  Defaulted second = defaulted;        // 2 main
  const Written written;
  Written third = written;
  const auto grow = [](std::vector<char> & bytes) __attribute__((noinline)) {
    bytes.resize(4 * kMib);  // 4 operator
    last = bytes.data();
  };
  std::vector<char> grown;
  grow(grown);
  last = PageAllocator<int>().allocate(5 * kMib / sizeof(int));  // 5 main
  for (std::vector<char>* kept :
       {&copy.payload, &assigned.payload, &second.payload, &third.payload, &grown}) {
    last = kept->data();
  }
  std::_Exit(0);
}
