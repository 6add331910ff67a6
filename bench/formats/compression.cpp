#include "formats/compression.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>
#include <zstd.h>

#include <cstring>
#include <fstream>
#include <memory>

#include "base/errors.hpp"
#include "model/files.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kPieceBytes = 1 << 17;
constexpr std::size_t kLongestLineBytes = 16 << 20;

/// One step of packing or unpacking, which moves both positions on. An empty input is the end of
/// the text to pack. Returns whether a stream is complete.
using Codec = std::function<bool(ZSTD_inBuffer& input, ZSTD_outBuffer& output)>;

enum class Direction { pack, unpack };

Codec gzip(Direction direction) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  const bool packs = direction == Direction::pack;
  const std::shared_ptr<z_stream> stream(new z_stream(), [packs](z_stream* done) {
    (packs ? deflateEnd : inflateEnd)(done);
    delete done;
  });
  const int start = packs ? deflateInit2(stream.get(), Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                         kWithGzipHeader, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY)
                          : inflateInit2(stream.get(), kWithGzipHeader);
  if (start != Z_OK) throw std::bad_alloc();
  return [stream, packs](ZSTD_inBuffer& input, ZSTD_outBuffer& output) {
    stream->next_in = static_cast<const Bytef*>(input.src) + input.pos;
    stream->avail_in = static_cast<uInt>(input.size - input.pos);
    stream->next_out = static_cast<Bytef*>(output.dst);
    stream->avail_out = static_cast<uInt>(output.size);
    const int status =
        (packs ? deflate : inflate)(stream.get(), input.size == 0 ? Z_FINISH : Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw DamagedContent(
          fmt::format("gzip says \"{}\"", stream->msg != nullptr ? stream->msg : zError(status)));
    }
    input.pos = input.size - stream->avail_in;
    output.pos = output.size - stream->avail_out;
    // Another member may follow.
    if (status == Z_STREAM_END && !packs) inflateReset(stream.get());
    return status == Z_STREAM_END;
  };
}

bool is_zstd_complete(std::size_t status) {
  if (ZSTD_isError(status) == 0) return status == 0;
  throw DamagedContent(fmt::format("zstd says \"{}\"", ZSTD_getErrorName(status)));
}

Codec zstd(Direction direction) {
  if (direction == Direction::unpack) {
    const std::shared_ptr<ZSTD_DCtx> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (!context) throw std::bad_alloc();
    return [context](ZSTD_inBuffer& input, ZSTD_outBuffer& output) {
      return is_zstd_complete(ZSTD_decompressStream(context.get(), &output, &input));
    };
  }
  const std::shared_ptr<ZSTD_CCtx> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  return [context](ZSTD_inBuffer& input, ZSTD_outBuffer& output) {
    const ZSTD_EndDirective mode = input.size == 0 ? ZSTD_e_end : ZSTD_e_continue;
    return is_zstd_complete(ZSTD_compressStream2(context.get(), &output, &input, mode));
  };
}

/// Returns whether a stream ends with the piece. Both libraries leave a stream's last byte unread
/// until they have handed over all its text.
bool pass_through(const Codec& codec, std::string_view piece, const TextSink& sink) {
  thread_local std::vector<char> buffer(kPieceBytes);
  ZSTD_inBuffer input{piece.data(), piece.size(), 0};
  while (true) {
    ZSTD_outBuffer output{buffer.data(), buffer.size(), 0};
    const bool is_complete = codec(input, output);
    sink({buffer.data(), output.pos});
    if (input.pos == input.size) return is_complete;
  }
}

/// Empty for plain text.
Codec unpacker_for(std::string_view start) {
  if (start.starts_with("\x1F\x8B")) return gzip(Direction::unpack);
  // The second starts a frame to skip, which pzstd puts first.
  const bool is_zstd =
      start.starts_with("\x28\xB5\x2F\xFD") || start.starts_with("\x50\x2A\x4D\x18");
  return is_zstd ? zstd(Direction::unpack) : nullptr;
}

}  // namespace

void write_compressed(const std::filesystem::path& path,
                      const std::function<void(const TextSink&)>& produce) {
  const bool is_gzip = path.native().ends_with(".gz");
  if (!is_gzip && !path.native().ends_with(".zst")) return write_atomically(path, produce);
  const Codec codec = (is_gzip ? gzip : zstd)(Direction::pack);
  write_atomically(path, [&](const TextSink& sink) {
    produce([&](std::string_view text) {
      if (!text.empty()) pass_through(codec, text, sink);
    });
    while (!pass_through(codec, "", sink)) continue;
  });
}

void read_lines(const std::filesystem::path& path, const TextSink& take) {
  std::string begun;
  const TextSink split = [&](std::string_view text) {
    for (std::size_t end = text.find('\n'); end != text.npos; end = text.find('\n')) {
      take(begun.empty() ? text.substr(0, end) : begun.append(text.substr(0, end)));
      begun.clear();
      text.remove_prefix(end + 1);
    }
    begun += text;
    if (begun.size() > kLongestLineBytes) throw DamagedContent("it has a line of over 16 MiB");
  };
  std::ifstream file(path, std::ios::binary);
  std::vector<char> buffer(kPieceBytes);
  std::optional<Codec> codec;
  bool is_complete = true;
  while (file.read(buffer.data(), kPieceBytes).gcount() > 0) {
    const std::string_view piece(buffer.data(), static_cast<std::size_t>(file.gcount()));
    if (!codec) codec = unpacker_for(piece);
    if (*codec) {
      is_complete = pass_through(*codec, piece, split);
    } else {
      split(piece);
    }
  }
  if (!file.eof()) {
    const char* const cause = std::strerror(errno);
    throw InputError(fmt::format("Cannot read {}: {}.", path.string(), cause));
  }
  if (!is_complete || !begun.empty()) throw DamagedContent("it ends too early");
}

}  // namespace peakmark
