// Holds ten million small blocks alive in a linked list, then frees them all.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace {

struct Node {
  Node* next;
  std::uint64_t value;
};

[[gnu::noipa]] Node* build(long count) {
  Node* head = nullptr;
  for (long i = 0; i < count; ++i) {
    const std::uint64_t value = static_cast<std::uint64_t>(i) * 0x9e3779b97f4a7c15u;
    const std::size_t padding = (value >> 40) % 49;  // blocks of 16 to 64 bytes
    Node* node = static_cast<Node*>(std::malloc(sizeof(Node) + padding));
    *node = {head, value};
    head = node;
  }
  return head;
}

[[gnu::noipa]] std::uint64_t consume(Node* head) {
  std::uint64_t sum = 0;
  while (head) {
    Node* next = head->next;
    sum += head->value;
    std::free(head);
    head = next;
  }
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  const long count = argc > 1 ? std::atol(argv[1]) : 10'000'000;
  std::printf("checksum %llu\n", static_cast<unsigned long long>(consume(build(count))));
}
