#include "formats/line_reader.hpp"

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "base/errors.hpp"
#include "model/json_writer.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kReadBytes = 1 << 17;
constexpr std::size_t kLongestLineBytes = 16 << 20;
constexpr const char* kEndsEarly = "it ends too early";

class Source {
 public:
  explicit Source(const std::filesystem::path& path)
      : path_(path), file_(std::fopen(path.c_str(), "re")) {
    if (!file_) fail();
  }

  /// Empty at the end.
  std::string_view next_piece() {
    const std::size_t count = std::fread(piece_.data(), 1, piece_.size(), file_.get());
    if (std::ferror(file_.get()) != 0) fail();
    return {piece_.data(), count};
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  [[noreturn]] void fail() const {
    const char* const cause = std::strerror(errno);
    throw InputError(fmt::format("Cannot read {}: {}.", path_.string(), cause));
  }

  const std::filesystem::path& path_;
  std::vector<char> piece_ = std::vector<char>(kReadBytes);
  std::unique_ptr<std::FILE, Close> file_;
};

void unpack_gzip(std::string_view piece, Source& source, const TextSink& sink) {
  constexpr int kWithGzipHeader = 16;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kWithGzipHeader) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> ender(&stream, inflateEnd);
  std::vector<char> output(kReadBytes);
  int status = Z_OK;
  for (; !piece.empty(); piece = source.next_piece()) {
    stream.next_in = reinterpret_cast<const Bytef*>(piece.data());
    stream.avail_in = static_cast<uInt>(piece.size());
    // A whole member's trailer comes after its text, so no text is left when the input is gone.
    while (stream.avail_in > 0) {
      if (status == Z_STREAM_END) inflateReset(&stream);
      stream.next_out = reinterpret_cast<Bytef*>(output.data());
      stream.avail_out = static_cast<uInt>(output.size());
      status = inflate(&stream, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) {
        throw DamagedContent(
            fmt::format("gzip says \"{}\"", stream.msg != nullptr ? stream.msg : zError(status)));
      }
      sink({output.data(), output.size() - stream.avail_out});
    }
  }
  if (status != Z_STREAM_END) throw DamagedContent(kEndsEarly);
}

void unpack_zstd(std::string_view piece, Source& source, const TextSink& sink) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  std::vector<char> text(kReadBytes);
  std::size_t wanted = 0;
  for (; !piece.empty(); piece = source.next_piece()) {
    ZSTD_inBuffer input{piece.data(), piece.size(), 0};
    // zstd leaves a frame's last byte unread until it has handed over all the text.
    while (input.pos < input.size) {
      ZSTD_outBuffer output{text.data(), text.size(), 0};
      wanted = ZSTD_decompressStream(context.get(), &output, &input);
      if (ZSTD_isError(wanted) != 0) {
        throw DamagedContent(fmt::format("zstd says \"{}\"", ZSTD_getErrorName(wanted)));
      }
      sink({text.data(), output.pos});
    }
  }
  if (wanted != 0) throw DamagedContent(kEndsEarly);
}

void unpack(Source& source, const TextSink& sink) {
  std::string_view piece = source.next_piece();
  if (piece.starts_with("\x1F\x8B")) return unpack_gzip(piece, source, sink);
  // The second starts a frame to skip, which pzstd puts first.
  if (piece.starts_with("\x28\xB5\x2F\xFD") || piece.starts_with("\x50\x2A\x4D\x18")) {
    return unpack_zstd(piece, source, sink);
  }
  for (; !piece.empty(); piece = source.next_piece()) sink(piece);
}

}  // namespace

void read_lines(const std::filesystem::path& path,
                const std::function<void(std::string_view)>& take) {
  Source source(path);
  std::string begun;
  unpack(source, [&](std::string_view text) {
    for (std::size_t end = text.find('\n'); end != text.npos; end = text.find('\n')) {
      take(begun.empty() ? text.substr(0, end) : begun.append(text.substr(0, end)));
      begun.clear();
      text.remove_prefix(end + 1);
    }
    begun += text;
    if (begun.size() > kLongestLineBytes) throw DamagedContent("it has a line of over 16 MiB");
  });
  if (!begun.empty()) throw DamagedContent(kEndsEarly);
}

}  // namespace peakmark
