// The user's code and the standard library's, inlined into each other in many ways.

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <unordered_set>
#include <vector>

// Also the name of one of Rust's standard crates.
namespace core {

struct Book {
  std::string title;
  bool operator==(const Book& other) const { return title == other.title; }
};

namespace {

struct Shelf {
  std::vector<Book> books;
  [[gnu::always_inline]] void add(const char* title) { books.push_back({title}); }
};

}  // namespace

template <class Item>
[[gnu::noinline]] std::vector<Item> repeat(const Item& item, int count) {
  if (count > 1000) throw std::length_error("too many: " + std::to_string(count));
  return std::vector<Item>(count, item);
}

}  // namespace core

template <>
struct std::hash<core::Book> {
  std::size_t operator()(const core::Book& book) const { return (book.title + "!").size(); }
};

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): it is never run.
  core::Shelf shelf;
  for (int index = 0; index < count; ++index) shelf.add(arguments[index]);
  std::sort(shelf.books.begin(), shelf.books.end(), [](const auto& left, const auto& right) {
    return left.title + "a" < right.title + "b";
  });
  std::map<std::string, std::function<std::string(int)>> labels;
  labels["stars"] = [](int length) { return std::string(length, '*'); };
  const std::unordered_set<core::Book> distinct(shelf.books.begin(), shelf.books.end());
  const std::vector<std::string> rows = core::repeat(labels[arguments[0]](count), count);
  std::printf("%zu %zu\n", rows.size(), distinct.size());
}
