// Builds and queries an inverted index over generated documents with the standard containers.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

constexpr int kDocumentsPerBatch = 500;
constexpr int kWordsPerDocument = 60;
constexpr unsigned kVocabulary = 20000;

using Index = std::unordered_map<std::string, std::vector<int>>;

std::uint32_t next_random() {
  static std::uint64_t state = 88172645463325252u;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return static_cast<std::uint32_t>(state >> 33);
}

std::string make_document() {
  static const char* const prefixes[] = {"id", "customer_", "warehouse_location_",
                                         "international_shipping_reference_"};
  std::string text;
  for (int i = 0; i < kWordsPerDocument; ++i) {
    const unsigned limit = 1 + next_random() % kVocabulary;
    const unsigned word = next_random() % limit;  // low numbers are the common words
    text += prefixes[word % 4] + std::to_string(word) + ' ';
  }
  return text;
}

std::vector<std::string> split(const std::string& text) {
  std::vector<std::string> words;
  for (std::size_t begin = 0, end; (end = text.find(' ', begin)) != std::string::npos;
       begin = end + 1)
    words.push_back(text.substr(begin, end - begin));
  return words;
}

void add_document(Index& index, int id, const std::string& text) {
  std::map<std::string, int> frequencies;
  for (const std::string& word : split(text)) ++frequencies[word];
  for (const auto& entry : frequencies) index[entry.first].push_back(id);
}

std::uint64_t summarise(const Index& index) {
  std::map<std::size_t, std::vector<std::string>> words_by_frequency;
  for (const auto& [word, documents] : index) words_by_frequency[documents.size()].push_back(word);
  std::uint64_t sum = 0;
  for (const auto& [frequency, words] : words_by_frequency)
    sum = sum * 31 + frequency * words.size();
  return sum;
}

}  // namespace

int main(int argc, char** argv) {
  const long batches = argc > 1 ? std::atol(argv[1]) : 25;
  std::uint64_t checksum = 0;
  for (long batch = 0; batch < batches; ++batch) {
    Index index;
    for (int id = 0; id < kDocumentsPerBatch; ++id) add_document(index, id, make_document());
    checksum ^= summarise(index);
  }
  std::printf("checksum %llu\n", static_cast<unsigned long long>(checksum));
}
