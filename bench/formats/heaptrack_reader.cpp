#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <sstream>
#include <utility>

#include "base/errors.hpp"
#include "formats/compression.hpp"
#include "formats/heap_replay.hpp"
#include "formats/heaptrack.hpp"
#include "formats/heaptrack_stacks.hpp"

namespace peakmark {
namespace {

/// The rest of a record.
class Fields {
 public:
  explicit Fields(std::string_view text) : text_(text) {}

  [[nodiscard]] bool is_empty() const { return text_.empty(); }
  [[nodiscard]] std::string_view rest() const { return text_; }

  std::optional<std::uint64_t> try_number() {
    std::uint64_t value = 0;
    const char* const end = text_.data() + text_.size();
    const auto [stop, error] = std::from_chars(text_.data(), end, value, 16);
    if (error != std::errc() || (stop != end && *stop != ' ')) return std::nullopt;
    text_ = {stop == end ? end : stop + 1, end};
    return value;
  }

  std::uint64_t number() {
    if (const auto value = try_number()) return *value;
    throw DamagedContent("a number is missing");
  }

  /// A size or count that a double holds exactly, as a metric must.
  std::int64_t amount() {
    const std::uint64_t value = number();
    if (value > std::uint64_t{1} << 53) throw DamagedContent("a number is too large");
    return static_cast<std::int64_t>(value);
  }

 private:
  std::string_view text_;
};

Fields fields_of(std::string_view line) {
  return Fields(line.substr(std::min<std::size_t>(line.size(), 2)));
}

double total(const std::vector<Site>& sites, std::int64_t Site::*figure) {
  double sum = 0;
  for (const Site& site : sites) sum += static_cast<double>(site.*figure);
  return sum;
}

class TraceReader {
 public:
  explicit TraceReader(const std::filesystem::path& path) : path_(path) {}

  Results read() {
    try {
      read_lines(path_, [this](std::string_view line) { take_numbered(line); });
      if (!is_whole_ && version_ != 0) throw DamagedContent("it ends too early");
    } catch (const DamagedContent& damage) {
      if (line_number_ == 0) reject_foreign(fmt::format(", or is damaged: {}", damage.what()));
      reject(fmt::format("is damaged: {}. Copy it or record it again", damage.what()));
    }
    Results results{.machine = machine_};
    results.cases.push_back(make_case());
    return results;
  }

 private:
  /// A size at a site, as the trace's events name it.
  struct Block {
    std::int64_t bytes;
    HeapReplay::Tally* tally;
    std::uint64_t live_count = 0;
  };

  [[noreturn]] void reject(std::string_view complaint) const {
    throw InputError(fmt::format("{} {}.", path_.string(), complaint));
  }

  [[noreturn]] void reject_foreign(std::string_view cause) const {
    reject(fmt::format("is not a heaptrack trace{}. Give a file that heaptrack wrote", cause));
  }

  void take_numbered(std::string_view line) {
    ++line_number_;
    try {
      take(line);
    } catch (const DamagedContent& damage) {
      throw DamagedContent(fmt::format("on line {}, {}", line_number_, damage.what()));
    }
  }

  void take(std::string_view line) {
    if (is_in_command_ && continue_command(line)) return;
    if (line.empty()) return;
    // A program that dies at once leaves only heaptrack's closing comments.
    if (version_ == 0 && !line.starts_with("# strings:") &&
        !line.starts_with(heaptrack::kLastComment)) {
      return take_version(line);
    }
    if (is_whole_) throw DamagedContent("it goes on after its end");
    if (line[0] == '#') return take_comment(line);
    if (line.size() > 1 && line[1] != ' ') throw DamagedContent("the record is of no known kind");
    Fields fields = fields_of(line);
    switch (line[0]) {
      case '+':
      case '-': take_event(line[0] == '+', fields.number()); break;
      case 'a': {
        const std::int64_t bytes = fields.amount();
        blocks_.push_back({bytes, &heap_.tally_of(stacks_.stack_of(fields.number()))});
        break;
      }
      case 't': {
        const std::uint64_t address = fields.number();
        stacks_.add_trace(address, fields.number());
        break;
      }
      case 'i': take_address(fields); break;
      case 's': return take_string(fields);
      case 'c': return take_time(fields);
      case 'I': return take_system(fields);
      case 'X':
        command_ = fields.rest();
        is_in_command_ = true;
        return;
      case 'A': was_attached_ = true; return;
      case 'R':  // Sampled, and with heaptrack's own memory, so not what peakmark calls RSS.
      case 'S':  // A pattern of leaks to hide.
        return;
      case 'x':
      case 'm':
        if (blocks_.empty()) {
          reject("is a raw heaptrack trace. Pass it through heaptrack_interpret first");
        }
        [[fallthrough]];
      default: throw DamagedContent("the record is of no known kind");
    }
    if (!fields.is_empty()) throw DamagedContent("the record is too long");
  }

  void take_version(std::string_view line) {
    Fields fields = fields_of(line);
    if (!line.starts_with("v ") || !fields.try_number()) reject_foreign("");
    version_ = fields.try_number().value_or(0);
    if (version_ >= 1 && version_ <= heaptrack::kFormatVersion) return;
    reject(
        fmt::format("has heaptrack's file format {}, and peakmark reads formats 1 to {}. "
                    "Record the program with `peakmark profile` instead",
                    version_, heaptrack::kFormatVersion));
  }

  /// heaptrack writes the newlines in a command as they are. The system's record comes next.
  bool continue_command(std::string_view line) {
    constexpr std::size_t kLongestCommandBytes = 1 << 22;
    Fields fields = fields_of(line);
    is_in_command_ = !(line.starts_with("I ") && fields.try_number() && fields.try_number() &&
                       fields.is_empty());
    if (is_in_command_) command_.append("\n").append(line);
    if (command_.size() > kLongestCommandBytes) throw DamagedContent("the command has no end");
    return is_in_command_;
  }

  void take_system(Fields& fields) {
    machine_.page_bytes = fields.amount();
    if (__builtin_mul_overflow(machine_.page_bytes, fields.amount(), &machine_.memory_bytes)) {
      throw DamagedContent("a number is too large");
    }
  }

  void take_string(Fields& fields) {
    const std::uint64_t length = version_ >= 3 ? fields.number() : fields.rest().size();
    if (length != fields.rest().size()) throw DamagedContent("the string has the wrong length");
    stacks_.add_string(fields.rest());
  }

  void take_address(Fields& fields) {
    constexpr std::size_t kMostNumbers = 3 * 4096;
    std::vector<std::uint64_t> numbers;
    while (!fields.is_empty() && numbers.size() < kMostNumbers) numbers.push_back(fields.number());
    stacks_.add_address(numbers);
  }

  void take_event(bool is_allocation, std::uint64_t number) {
    if (number >= blocks_.size()) {
      throw DamagedContent(fmt::format("block {:x} is not defined", number));
    }
    Block& block = blocks_[number];
    Site& site = block.tally->site;
    const bool is_latest =
        std::exchange(latest_block_, is_allocation ? number : kNoBlock) == number;
    if (is_summary_ && number == 0) return;
    site.temporary_allocations =
        site.temporary_allocations.value_or(0) + static_cast<int>(is_latest && !is_allocation);
    if (is_allocation) {
      ++block.live_count;
      return heap_.allocate(*block.tally, block.bytes);
    }
    if (block.live_count == 0) throw DamagedContent("a block is freed that is not live");
    --block.live_count;
    heap_.release(*block.tally, block.bytes);
  }

  void take_time(Fields& fields) {
    // The last record of a killed program may be cut short.
    if (fields.is_empty()) return;
    seconds_ = std::max(seconds_, static_cast<double>(fields.amount()) / 1000);
    heap_.mark_time(seconds_);
  }

  void take_comment(std::string_view line) {
    is_whole_ = line.starts_with(heaptrack::kLastComment);
    if (line.starts_with(heaptrack::kSummaryComment)) {
      if (!line.ends_with("heap")) {
        reject(
            "holds mappings or GPU memory that peakmark exported, not a heap. Use their results "
            "file");
      }
      is_summary_ = true;
      command_.erase(std::min(command_.rfind(heaptrack::kSummaryRemark), command_.size()));
    } else if (line.starts_with(heaptrack::kSiteComment)) {
      Fields fields(line.substr(heaptrack::kSiteComment.size()));
      Site& site = summarised_[stacks_.stack_of(fields.number())];
      for (auto figure : {&Site::highest_bytes, &Site::allocations, &Site::allocated_bytes}) {
        if (__builtin_add_overflow(site.*figure, fields.amount(), &(site.*figure))) {
          throw DamagedContent("a number is too large");
        }
      }
      if (fields.is_empty()) return;
      site.temporary_allocations =
          std::min(site.temporary_allocations.value_or(0) + fields.amount(), site.allocations);
    }
  }

  /// Of a summary's events, only the bytes at the peak and at the end are real.
  std::vector<Site> summarised_sites() {
    for (const Site& replayed : heap_.sites()) {
      summarised_[replayed.stack].bytes_at_peak = replayed.bytes_at_peak;
      summarised_[replayed.stack].leaked_bytes = replayed.leaked_bytes;
    }
    std::vector<Site> sites;
    for (auto& [stack, site] : summarised_) sites.emplace_back(site).stack = stack;
    return sites;
  }

  CaseResult make_case() {
    CaseResult result;
    std::istringstream words(command_);
    for (std::string word; std::getline(words, word, ' ');) result.command.push_back(word);
    if (!result.command.empty()) result.name = std::filesystem::path(result.command[0]).filename();
    if (result.name.empty()) result.name = "heaptrack";

    const std::vector<Site> sites = is_summary_ ? summarised_sites() : heap_.sites();
    if (sites.empty() && !is_summary_) {
      reject(
          "holds no allocations, as when a program dies before heaptrack has written any. "
          "Record the program with `peakmark profile` instead");
    }
    Metrics& metrics = result.samples.emplace_back().metrics;
    metrics = {{metric::kPeakHeap, total(sites, &Site::bytes_at_peak)},
               {metric::kAllocations, total(sites, &Site::allocations)},
               {metric::kAllocated, total(sites, &Site::allocated_bytes)},
               {metric::kLeaked, total(sites, &Site::leaked_bytes)},
               {metric::kPeakMapped, std::nullopt},
               {metric::kPeakRss, std::nullopt}};
    result.profile = {
        .processes = {{.command = result.command, .metrics = metrics, .sites = sites}},
        .has_stacks = true,
        .stacks = stacks_.table()};
    if (!is_summary_) result.profile.timeline = heap_.timeline();
    for (const Metric& one : kMetrics) {
      if (one.source == Metric::kernel || one.noise == Metric::sampled) metrics[one.name].reset();
    }
    if (seconds_ > 0) metrics[metric::kWall] = seconds_;

    result.warnings.emplace_back(
        "Imported from a heaptrack trace, which holds one process's heap. RSS, mappings, CPU time, "
        "I/O, failed allocations and how the program ended were not measured.");
    if (was_attached_) {
      result.warnings.emplace_back(
          "heaptrack was attached to a running process, so earlier blocks are not counted.");
    }
    return result;
  }

  const std::filesystem::path& path_;
  std::uint64_t line_number_ = 0;
  std::uint64_t version_ = 0;  ///< 0 until the first record.
  bool is_in_command_ = false;
  bool is_whole_ = false;
  bool is_summary_ = false;
  bool was_attached_ = false;
  std::string command_;
  Machine machine_;
  double seconds_ = 0;
  HeaptrackStacks stacks_;
  std::vector<Block> blocks_;
  static constexpr std::uint64_t kNoBlock = UINT64_MAX;
  std::uint64_t latest_block_ = kNoBlock;  ///< If the last event allocated it.
  HeapReplay heap_;
  std::map<StackId, Site> summarised_;
};

}  // namespace

Results read_heaptrack(const std::filesystem::path& path) { return TraceReader(path).read(); }

}  // namespace peakmark
