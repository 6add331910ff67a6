// A command line may hold a secret, and a record may outlive its run. So the probe enciphers it
// with a key that is only ever in memory. It can link no library, so this is Speck128/128.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

namespace peakmark::record {

using Key = std::array<std::uint64_t, 2>;
using CipherBlock = std::array<std::uint64_t, 2>;

constexpr CipherBlock speck(CipherBlock block, Key key) {
  const auto round = [](CipherBlock& words, std::uint64_t round_key) {
    words[1] = (std::rotr(words[1], 8) + words[0]) ^ round_key;
    words[0] = std::rotl(words[0], 3) ^ words[1];
  };
  for (std::uint64_t number = 0; number < 32; ++number) {
    round(block, key[0]);
    round(key, number);
  }
  return block;
}

/// Counter mode, so it also deciphers. A record's id and start keep its stream from any other's.
inline void encipher(std::span<char> text, const Key& key, int pid, std::int64_t start_ns) {
  CipherBlock counter{std::uint64_t{static_cast<std::uint32_t>(pid)} << 32,
                      static_cast<std::uint64_t>(start_ns)};
  std::array<char, sizeof counter> stream{};
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at % stream.size() == 0) {
      stream = std::bit_cast<decltype(stream)>(speck(counter, key));
      ++counter[0];
    }
    text[at] = static_cast<char>(text[at] ^ stream[at % stream.size()]);
  }
}

}  // namespace peakmark::record
