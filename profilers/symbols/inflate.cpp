#include "symbols/inflate.hpp"

#include <lzma.h>
#include <zstd.h>

#include <cstdint>
#include <memory>

namespace peakmark {
namespace {

constexpr std::size_t kPieceBytes = 1 << 20;

}  // namespace

std::string inflate_xz(std::string_view packed) {
  constexpr std::uint64_t kMostWorkingBytes = 1U << 30;
  lzma_stream stream{.next_in = reinterpret_cast<const std::uint8_t*>(packed.data()),
                     .avail_in = packed.size()};
  if (packed.empty()) return {};
  std::string bytes;
  lzma_ret result = lzma_stream_decoder(&stream, kMostWorkingBytes, 0);
  while (result == LZMA_OK) {
    bytes.resize(stream.total_out + kPieceBytes);
    stream.next_out = reinterpret_cast<std::uint8_t*>(&bytes[stream.total_out]);
    stream.avail_out = kPieceBytes;
    result = lzma_code(&stream, LZMA_FINISH);
  }
  bytes.resize(result == LZMA_STREAM_END ? stream.total_out : 0);
  lzma_end(&stream);
  return bytes;
}

std::string inflate_zstd(std::string_view packed) {
  const std::unique_ptr<ZSTD_DStream, decltype(&ZSTD_freeDStream)> stream(ZSTD_createDStream(),
                                                                          &ZSTD_freeDStream);
  ZSTD_inBuffer input{packed.data(), packed.size(), 0};
  std::string bytes;
  while (stream) {
    const std::size_t used = bytes.size();
    bytes.resize(used + kPieceBytes);
    ZSTD_outBuffer output{&bytes[used], kPieceBytes, 0};
    const std::size_t wanted = ZSTD_decompressStream(stream.get(), &output, &input);
    bytes.resize(used + output.pos);
    const bool has_read_all = input.pos == input.size;
    if (has_read_all && wanted == 0) return bytes;
    if (ZSTD_isError(wanted) != 0 || (has_read_all && output.pos < kPieceBytes)) break;
  }
  return {};
}

}  // namespace peakmark
