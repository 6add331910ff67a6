#include "formats/compression.hpp"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include <memory>
#include <stdexcept>

#include "model/files.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kPieceBytes = 1 << 17;

class Gzip {
 public:
  Gzip() {
    constexpr int kWithGzipHeader = 16;
    constexpr int kDefaultMemoryLevel = 8;
    if (deflateInit2(&stream_, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + kWithGzipHeader,
                     kDefaultMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Gzip() { deflateEnd(&stream_); }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;

  void compress(std::string_view piece, bool is_last, const TextSink& sink) {
    stream_.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream_.avail_in = static_cast<uInt>(piece.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
      stream_.avail_out = static_cast<uInt>(output_.size());
      deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH);
      sink({output_.data(), output_.size() - stream_.avail_out});
    } while (stream_.avail_out == 0);
  }

 private:
  z_stream stream_{};
  std::vector<char> output_ = std::vector<char>(kPieceBytes);
};

class Zstd {
 public:
  Zstd() {
    if (!context_) throw std::bad_alloc();
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
  }

  void compress(std::string_view piece, bool is_last, const TextSink& sink) {
    ZSTD_inBuffer input{piece.data(), piece.size(), 0};
    std::size_t unwritten = 0;
    do {
      ZSTD_outBuffer output{output_.data(), output_.size(), 0};
      unwritten = ZSTD_compressStream2(context_.get(), &output, &input,
                                       is_last ? ZSTD_e_end : ZSTD_e_continue);
      if (ZSTD_isError(unwritten) != 0) throw std::runtime_error(ZSTD_getErrorName(unwritten));
      sink({output_.data(), output.pos});
    } while (is_last ? unwritten != 0 : input.pos != input.size);
  }

 private:
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::vector<char> output_ = std::vector<char>(kPieceBytes);
};

template <typename Compressor>
void compress(const std::function<void(const TextSink&)>& produce, const TextSink& sink) {
  Compressor compressor;
  std::string piece;
  produce([&](std::string_view text) {
    piece += text;
    if (piece.size() < kPieceBytes) return;
    compressor.compress(piece, false, sink);
    piece.clear();
  });
  compressor.compress(piece, true, sink);
}

}  // namespace

void write_compressed(const std::filesystem::path& path,
                      const std::function<void(const TextSink&)>& produce) {
  write_atomically(path, [&](const TextSink& sink) {
    if (path.native().ends_with(".gz")) return compress<Gzip>(produce, sink);
    if (path.native().ends_with(".zst")) return compress<Zstd>(produce, sink);
    produce(sink);
  });
}

}  // namespace peakmark
