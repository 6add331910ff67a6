#include "predict/runs/input_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <limits>

#include "base/clock.hpp"
#include "base/descriptor.hpp"
#include "base/interrupts.hpp"
#include "base/scratch_directory.hpp"
#include "predict/targets.hpp"
#include "suite/complaints.hpp"

namespace peakmark::forecast {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRowsFlag = "--rows-of";
constexpr std::int64_t kPieceBytes = 64 << 10;
/// Reading more would take longer than the runs may.
constexpr std::int64_t kMostCountedBytes = 256 << 20;
constexpr std::int64_t kSampledPieces = 512;
constexpr std::int64_t kLeastRows = 1000;
constexpr std::int64_t kAllRows = std::numeric_limits<std::int64_t>::max();

[[noreturn]] void suggest_setup(const std::string& cause, const char* making) {
  reject(kRowsFlag, fmt::format("{} Or else make each input with --setup, as in: --at n=1e8 "
                                "--setup '{} > part' -- COMMAND part",
                                cause, making));
}

class PieceReader {
 public:
  explicit PieceReader(const fs::path& file)
      : file_(file), descriptor_(open(file.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (!descriptor_.is_open()) fail();
  }

  /// Empty at the end, and valid until the next call.
  std::string_view at(std::int64_t offset) {
    throw_if_interrupted();
    const ssize_t bytes = pread(descriptor_.get(), buffer_.data(), buffer_.size(), offset);
    if (bytes < 0) fail();
    return {buffer_.data(), static_cast<std::size_t>(bytes)};
  }

 private:
  [[noreturn]] void fail() const {
    reject(kRowsFlag, fmt::format("Cannot read {}: {}.", file_.string(), std::strerror(errno)));
  }

  fs::path file_;
  Descriptor descriptor_;
  std::string buffer_ = std::string(kPieceBytes, '\0');
};

/// Counts the rows that have ended, in a file that comes piece by piece.
class RowCounter {
 public:
  explicit RowCounter(const fs::path& file) {
    std::string extension = file.extension();
    for (char& c : extension) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    has_quoting_ = extension == ".csv" || extension == ".tsv";
  }

  /// As much of the piece as belongs to the first `most_rows`.
  std::string_view take(std::string_view piece, std::int64_t most_rows) {
    std::size_t taken = 0;
    for (; taken < piece.size() && rows_ < most_rows; ++taken) {
      const char c = piece[taken];
      // A quote inside a bare field, as in 5" nail, opens nothing. One after a closing quote is
      // the second of a pair.
      const bool is_quoting = c == '"' && has_quoting_ && (is_quoted_ || may_open_);
      if (is_quoting) is_quoted_ = !is_quoted_;
      may_open_ = is_quoting || c == ',' || c == ';' || c == '\t' || c == '|' || c == '\n';
      is_in_row_ = c != '\n' || is_quoted_;
      if (!is_in_row_) ++rows_;
    }
    return piece.substr(0, taken);
  }

  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] bool is_in_row() const { return is_in_row_; }

 private:
  bool has_quoting_ = false;
  bool is_quoted_ = false;
  bool may_open_ = true;
  bool is_in_row_ = false;
  std::int64_t rows_ = 0;
};

/// From pieces that are spread evenly, since later rows are often longer.
double estimate_lines(PieceReader& reader, std::int64_t from, std::int64_t to) {
  double lines = 0;
  double bytes = 0;
  for (std::int64_t i = 0; i < kSampledPieces; ++i) {
    const std::string_view piece = reader.at(from + (to - from) / kSampledPieces * i);
    lines += static_cast<double>(std::ranges::count(piece, '\n'));
    bytes += static_cast<double>(piece.size());
  }
  return lines / std::max(bytes, 1.0) * static_cast<double>(to - from);
}

void copy_rows(const fs::path& file, std::int64_t rows, const fs::path& copy,
               std::optional<std::int64_t> deadline_ns) {
  // With whatever the job left beside it, such as an index.
  fs::remove_all(copy.parent_path());
  fs::create_directory(copy.parent_path());
  PieceReader reader(file);
  RowCounter counter(file);
  std::ofstream out(copy, std::ios::binary);
  for (std::int64_t offset = 0; out && (!deadline_ns || now_ns() < *deadline_ns);) {
    const std::string_view piece = counter.take(reader.at(offset), rows);
    if (piece.empty()) break;
    out << piece;
    offset += std::ssize(piece);
  }
  if (out.flush()) return;
  reject(kRowsFlag, fmt::format("Cannot write {} rows in {}: {}. Set TMPDIR to a folder with room.",
                                rows, temporary_folder().string(), std::strerror(errno)));
}

/// Where a path to the file starts, if the text ends with one, as `--in=data.csv` and `-idata.csv`
/// do, and `old-data.csv` does not.
std::optional<std::size_t> start_of_path(std::string_view text, const fs::path& directory,
                                         const fs::path& file) {
  for (std::size_t start = 0; start < text.size(); ++start) {
    const bool may_start = start == 0 || (start == 2 && text[0] == '-') ||
                           std::strchr("=:,@<( \t\n'\"", text[start - 1]) != nullptr;
    std::error_code ignored;
    if (may_start && fs::equivalent(directory / text.substr(start), file, ignored)) return start;
  }
  return std::nullopt;
}

/// As a script for `sh -c` may. What it means there is up to a language that peakmark cannot know.
bool names_in_its_middle(std::string_view word, const fs::path& directory, const fs::path& file) {
  const std::string name = file.filename();
  for (std::size_t at = word.find(name); at != word.npos; at = word.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if (end < word.size() && std::strchr(",;|&>) \t\n'\"", word[end]) != nullptr &&
        start_of_path(word.substr(0, end), directory, file)) {
      return true;
    }
  }
  return false;
}

double rows_asked_by(const Case& spec) { return point_of(spec.params, {kRows}).value()[0]; }

}  // namespace

InputRows::InputRows(fs::path file) : file_(std::move(file)) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(fs::file_size(file_, error));
  if (error && fs::exists(file_, error)) {
    suggest_setup(fmt::format("{} is not a regular file. Name one.", file_.string()),
                  "cat FILES | head -n {n}");
  }
  PieceReader reader(file_);
  if (reader.at(0).find('\0') != std::string_view::npos) {
    suggest_setup(fmt::format("{} is compressed or binary, so it cannot be cut into lines. Give "
                              "the job a plain text file.",
                              file_.string()),
                  "zcat FILE | head -n {n} | gzip");
  }
  RowCounter counter(file_);
  std::int64_t offset = 0;
  double lines = 0;
  while (offset < kMostCountedBytes) {
    const std::string_view piece = counter.take(reader.at(offset), kAllRows);
    if (piece.empty()) break;
    lines += static_cast<double>(std::ranges::count(piece, '\n'));
    offset += std::ssize(piece);
  }
  count_ = counter.rows();
  is_count_estimated_ = offset < size && offset >= kMostCountedBytes;
  if (is_count_estimated_) {
    const double rows_per_line = static_cast<double>(count_) / std::max(lines, 1.0);
    count_ += std::llround(rows_per_line * estimate_lines(reader, offset, size));
  } else if (counter.is_in_row()) {
    ++count_;
  }
  if (count_ == 0) check_enough_to_pick();
}

void InputRows::check_enough_to_pick() const {
  if (count_ >= kLeastRows) return;
  suggest_setup(fmt::format("{} has too few lines to pick sizes from: {}, and it takes {}. Give "
                            "the sizes with -p rows=A,B,C.",
                            file_.string(), count_, kLeastRows),
                "GENERATOR {n}");
}

void InputRows::check(const Case& spec) const {
  const double rows = rows_asked_by(spec);
  if (rows != std::floor(rows)) reject("-p rows", "Give whole numbers of rows.");
  if (rows > static_cast<double>(count_)) {
    suggest_setup(fmt::format("{} has too few lines for rows={:.0f}: {}. Give smaller sizes.",
                              file_.string(), rows, count_),
                  "GENERATOR {n}");
  }
  bool is_named = false;
  for (const std::string& word : spec.launch.command) {
    is_named |= start_of_path(word, spec.launch.directory, file_).has_value();
    if (!names_in_its_middle(word, spec.launch.directory, file_)) continue;
    suggest_setup(
        fmt::format("The command has {} in the middle of a word, where it cannot be "
                    "replaced. Pass it as an argument, as in: sh -c 'sort \"$1\"' sh FILE.",
                    file_.string()),
        "head -n {n} FILE");
  }
  if (is_named) return;
  suggest_setup(fmt::format("The command does not name {}, so it cannot be given a part of it. "
                            "Pass the file as an argument.",
                            file_.string()),
                "head -n {n} FILE");
}

std::function<void()> InputRows::substitute(Case& spec, const fs::path& scratch,
                                            std::optional<std::int64_t> deadline_ns) const {
  const fs::path copy = scratch / kRows / file_.filename();
  for (std::string& word : spec.launch.command) {
    if (const auto start = start_of_path(word, spec.launch.directory, file_)) {
      word.replace(*start, word.npos, copy.native());
    }
  }
  return [file = file_, rows = std::llround(rows_asked_by(spec)), copy, deadline_ns] {
    copy_rows(file, rows, copy, deadline_ns);
  };
}

}  // namespace peakmark::forecast
