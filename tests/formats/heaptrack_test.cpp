#include "formats/heaptrack.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <random>

#include "../fuzz/mutator.hpp"
#include "base/errors.hpp"
#include "base/scratch_directory.hpp"
#include "formats/compression.hpp"
#include "formats/format_table.hpp"
#include "model/files.hpp"
#include "model/results_file.hpp"

namespace peakmark {
namespace {

constexpr std::string_view kEnd = "\n# strings: 0\n# ips: 0\n";

/// `load` is inlined into `main`, and also called from stripped code.
const std::string kTrace = std::string(R"(v 10400 3
X ./bin/job --fast
I 1000 100
s 8 /bin/job
s 4 main
s 7 job.cpp
s 4 load
i 401000 1 4 3 c 2 3 1e
t 1 0
i 402000 1
t 2 0
i 403000 1 4 3 c
t 3 2
a 64 1
+ 0
c a
a 1000 3
+ 1
+ 0
- 1
R 20
c 14
- 0
c 1e
)") + std::string(kEnd);

std::string trace_with(std::string_view old_text, std::string_view new_text) {
  std::string text = kTrace;
  return text.replace(text.find(old_text), old_text.size(), new_text);
}

class Heaptrack : public testing::Test {
 protected:
  Results import(std::string_view bytes) {
    // Some file systems flush a file that is truncated, which is slow.
    std::filesystem::remove(path("trace"));
    std::ofstream(path("trace"), std::ios::binary) << bytes;
    return read_heaptrack(path("trace"));
  }

  std::string complaint_about(std::string_view bytes) {
    try {
      import(bytes);
      return "none";
    } catch (const InputError& error) {
      return error.what();
    }
  }

  std::string packed(std::string_view text, const char* name) {
    write_compressed(path(name), [&](const TextSink& sink) { sink(text); });
    return read_file(path(name), SIZE_MAX);
  }

  [[nodiscard]] std::filesystem::path path(const char* name) const { return folder_.path() / name; }

 private:
  ScratchDirectory folder_;
};

std::string exported(const Results& results, const Format& format) {
  std::string text;
  format.write(select({&results, 1}, format.scope, {}),
               [&](std::string_view piece) { text += piece; });
  return text;
}

/// At the peak, highest, allocations, allocated and leaked, by the innermost line.
using Figures = std::map<int, std::array<std::int64_t, 5>>;

Figures figures_of(const Results& results) {
  const Profile& profile = results.cases.at(0).profile;
  Figures figures;
  for (const Site& site : profile.processes.at(0).sites) {
    figures[profile.stacks.frames_of(site.stack).at(0)->line] = {
        site.bytes_at_peak, site.highest_bytes, site.allocations, site.allocated_bytes,
        site.leaked_bytes};
  }
  return figures;
}

struct RandomTrace {
  std::string text = "v 10400 3\ns 1 f\n";
  Figures figures;
  std::int64_t peak_bytes = 0;

  /// The model copies every site at each new peak.
  RandomTrace(std::mt19937& random, int events) {
    constexpr int kSites = 6;
    constexpr int kBlocks = 24;
    for (int site = 1; site <= kSites; ++site) {
      text += fmt::format("i {0:x} 0 1 1 {0:x}\nt {0:x} {1:x}\n", site, random() % site);
    }
    std::vector<std::int64_t> sizes;
    for (int block = 0; block < kBlocks; ++block) {
      // Few sizes, so that the peak is often reached again by other sites.
      sizes.push_back(static_cast<std::int64_t>(random() % 4) << 31);
      text += fmt::format("a {:x} {:x}\n", sizes.back(), block % kSites + 1);
    }
    std::vector<int> live;
    std::int64_t live_bytes = 0;
    for (int event = 0; event < events; ++event) {
      const bool is_release = !live.empty() && random() % 2 == 0;
      if (is_release) std::swap(live[random() % live.size()], live.back());
      const int block = is_release ? live.back() : static_cast<int>(random() % kBlocks);
      text += fmt::format("{} {:x}\nc {:x}\n", is_release ? '-' : '+', block, event / 3 * 10);
      auto& [at_peak, highest, allocations, allocated, leaked] = figures[block % kSites + 1];
      const std::int64_t change = is_release ? -sizes[block] : sizes[block];
      leaked += change;
      live_bytes += change;
      if (is_release) {
        live.pop_back();
        continue;
      }
      live.push_back(block);
      ++allocations;
      allocated += change;
      highest = std::max(highest, leaked);
      if (live_bytes <= peak_bytes) continue;
      peak_bytes = live_bytes;
      for (auto& [line, site] : figures) site[0] = site[4];
    }
    text += kEnd;
  }
};

TEST_F(Heaptrack, ATraceGivesItsFiguresAndLeavesTheRestUnmeasured) {
  const Results results = import(kTrace);
  const CaseResult& result = results.cases.at(0);
  EXPECT_EQ(result.name, "job");
  EXPECT_EQ(result.command, (std::vector<std::string>{"./bin/job", "--fast"}));
  EXPECT_FALSE(result.outcome.exit_code);
  Metrics measured = result.samples.at(0).metrics;
  EXPECT_TRUE(measured.contains(metric::kPeakRss) && measured.contains(metric::kPeakMapped));
  std::erase_if(measured, [](const auto& entry) { return !entry.second; });
  EXPECT_EQ(measured, (Metrics{{metric::kPeakHeap, 4296},
                               {metric::kAllocations, 3},
                               {metric::kAllocated, 4296},
                               {metric::kLeaked, 100},
                               {metric::kWall, 0.03}}));
  std::vector<std::optional<std::int64_t>> heap;
  for (const TimelinePoint& point : result.profile.timeline) heap.push_back(point.heap_bytes);
  EXPECT_EQ(heap, (decltype(heap){100, 4296, 200}));
}

TEST_F(Heaptrack, InlinedAndStrippedFramesKeepTheirPlaces) {
  const Profile profile = import(kTrace).cases.at(0).profile;
  std::vector<std::string> frames;
  for (const Site& site : profile.processes.at(0).sites) {
    for (const Frame* frame : profile.stacks.frames_of(site.stack)) {
      frames.push_back(
          fmt::format("{} {}:{} {}", frame->function, frame->file, frame->line, frame->is_inlined));
    }
  }
  EXPECT_EQ(frames, (std::vector<std::string>{"load job.cpp:12 true", "main job.cpp:30 false",
                                              "load job.cpp:12 false", "0x402000 :0 false"}));
}

TEST_F(Heaptrack, OtherShapesOfTraceAreRead) {
  const auto first_case = [&](std::string_view text) { return import(text).cases.at(0); };
  EXPECT_EQ(first_case(trace_with("--fast", "-c a\n\n+ 9\nI x")).command,
            (std::vector<std::string>{"./bin/job", "-c", "a\n\n+", "9\nI", "x"}));
  EXPECT_EQ(first_case(trace_with("R 20", "A\nS leak:x\nc\nR")).warnings.size(), 2U);
  const std::string unsized = "v 10200 2\ns 4 main\ni 1 0 1\nt 1 0\na 8 1\n+ 0\nc 0\n";
  const CaseResult old = first_case(unsized + std::string(kEnd));
  EXPECT_EQ(old.profile.stacks.frames.at(0).function, "4 main");
  EXPECT_FALSE(value_of(old.samples.at(0).metrics, metric::kWall));
}

TEST_F(Heaptrack, RandomEventsMatchASimpleModelAlsoAfterAnExport) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const RandomTrace trace(random, 1 + round);
    const Results results = import(trace.text);
    ASSERT_EQ(figures_of(results), trace.figures) << trace.text;
    ASSERT_EQ(figures_of(import(exported(results, all_formats()[0]))), trace.figures) << trace.text;
  }
}

TEST_F(Heaptrack, ALongTraceHasABoundedTimelineThatKeepsThePeak) {
  std::mt19937 random(2);
  const RandomTrace trace(random, 100'000);
  const std::size_t half = trace.text.size() / 2;
  for (const char* name : {"plain", "packed.gz", "packed.zst"}) {
    // In two members or frames, as `cat` would join them.
    const Results results =
        import(packed(trace.text.substr(0, half), name) + packed(trace.text.substr(half), name));
    EXPECT_EQ(figures_of(results), trace.figures);
    const std::vector<TimelinePoint>& timeline = results.cases.at(0).profile.timeline;
    EXPECT_GE(timeline.size(), 512U);
    EXPECT_LE(timeline.size(), 1024U);
    EXPECT_EQ(timeline.back().seconds, 333.33);
    EXPECT_EQ(std::ranges::max(timeline, {}, &TimelinePoint::heap_bytes).heap_bytes,
              trace.peak_bytes);
  }
}

TEST_F(Heaptrack, AFaultIsNamed) {
  std::string too_much = "a 20000000000000 1\n";
  for (int count = 0; count < 1024; ++count) too_much += "+ 2\n";
  const std::vector<std::pair<std::string, std::string>> faults = {
      {"", "holds no allocations"},
      {std::string(kEnd), "holds no allocations"},
      {"{\n}\n", "is not a heaptrack trace"},
      {std::string(17 << 20, 'x'), "a line of over 16 MiB"},
      {trace_with("10400 3", "10400 4"), "file format 4"},
      {trace_with("X ./bin/job --fast", "x 3 job"), "heaptrack_interpret"},
      {trace_with("s 4 main", "s 5 main"), "on line 5, the string has the wrong length"},
      {trace_with("i 402000 1", "i 402000 9"), "string 9 is not defined"},
      {trace_with("i 402000 1", "i 402000 1 2 3"), "a number is missing"},
      {trace_with("t 3 2", "t 4 2"), "address 4 is not defined"},
      {trace_with("t 3 2", "t 3 3"), "trace 3 is not defined"},
      {trace_with("+ 1", "+ 2"), "block 2 is not defined"},
      {trace_with("+ 1", "+ 1 1"), "too long"},
      {trace_with("+ 1", "- 1"), "freed that is not live"},
      {trace_with("a 64", "a -64"), "a number is missing"},
      {trace_with("a 64", "a ffffffffffffffff"), "too large"},
      {trace_with("R 20\n", too_much), "too large"},
      {trace_with("R 20", "Q 20"), "no known kind"},
      {kTrace + kTrace, "goes on after its end"},
      {packed(kTrace, "a.gz") + "more", "gzip says"},
      {packed(kTrace, "a.zst") + "more text", "zstd says"}};
  for (const auto& [bytes, words] : faults) {
    const std::string complaint = complaint_about(bytes);
    EXPECT_NE(complaint.find(words), std::string::npos) << complaint << "\nlacks: " << words;
  }
}

TEST_F(Heaptrack, ATraceCutAtAnyByteIsRefused) {
  for (const char* name : {"plain", "packed.gz", "packed.zst"}) {
    const std::string bytes = packed(kTrace, name);
    ASSERT_EQ(complaint_about(bytes), "none");
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      ASSERT_NE(complaint_about(bytes.substr(0, size)), "none") << name << " cut to " << size;
    }
  }
}

TEST_F(Heaptrack, DamageToACompressedTraceNeverChangesItsFigures) {
  const Figures truth = figures_of(import(kTrace));
  for (const char* name : {"packed.gz", "packed.zst"}) {
    const std::string whole = packed(kTrace, name);
    for (std::size_t at = 0; at < whole.size(); ++at) {
      std::string bytes = whole;
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << at % 8));
      if (complaint_about(bytes) != "none") continue;
      ASSERT_EQ(figures_of(import(bytes)), truth) << name << " at " << at;
    }
  }
}

TEST_F(Heaptrack, AFuzzedTraceIsRefusedOrGivesAFileThatEveryFormatTakes) {
  const fuzz::Grammar traces = {{kTrace, exported(import(kTrace), all_formats()[0])},
                                {"", "0", "1", "2", "3", "ff", " ", "\n", "\n+ 0\n", "ffffffff",
                                 "20000000000000", "ffffffffffffffff"}};
  const auto parse = [&](const std::string& text) { return import(text); };
  fuzz::fuzz_text<InputError>(1'000, traces, parse, [](const Results& imported) {
    std::string saved;
    write_results([&](std::string_view piece) { saved += piece; }, imported);
    const Results results = parse_results(saved, "r.json");
    // A count that the fuzzing raised would only make the export long.
    if (value_of(results.cases[0].samples[0].metrics, metric::kAllocations) > 10'000) return;
    for (const Format& format : all_formats()) exported(results, format);
  });
}

}  // namespace
}  // namespace peakmark
