#pragma once

// What --help prints below the flags.

namespace peakmark {

inline constexpr const char* kMainExamples = R"(Examples:
  peakmark run                                        the built-in quick suite
  peakmark run -p level=1,9 -- xz -{level} -c data    any command, over a parameter
  peakmark profile -- ./job input.dat                 who held the peak?
  peakmark show peakmark-job.json --json              figures for a script

Each command has a --help of its own.)";

inline constexpr const char* kRunExamples =
    R"(What to measure is a TARGET, --gbench BINARY, or -- COMMAND...; with none, the quick suite.
In a command, {name} is a parameter's value as typed, and {name:bytes} is its number.

Examples:
  peakmark run copy -p size=64MiB,256MiB -p limit=off,16MiB
  peakmark run -p size=8MiB,32MiB --setup 'head -c {size:bytes} /dev/urandom > in' -- sort in
  peakmark run --gbench build/benchmarks --filter Parse --allocator glibc,jemalloc
  peakmark run suite.toml --repeats 5 -o tonight.json
  peakmark run suite.toml --baseline main.json --markdown comment.md

Exit code: 0 if all went well; 1 for a failed case, a broken assertion or a regression;
2 for bad input; 3 if the data cannot tell.)";

inline constexpr const char* kMergeExamples = R"(Example:
  peakmark run suite.toml --shard 1/2 -o part1.json      on one machine
  peakmark run suite.toml --shard 2/2 -o part2.json      on another
  peakmark merge part1.json part2.json -o tonight.json

Exit code: that of one run of all the cases, or 2 if the parts do not make a whole.)";

inline constexpr const char* kProfileExamples =
    R"(The command goes after --, and keeps its input and output. The summary goes to standard error.

Examples:
  peakmark profile -- ./job input.dat
  peakmark profile --limit-heap 400MiB -o job.json -- ./job input.dat

Exit code: the command's, or 128 + N for signal N; 125 if peakmark itself failed,
126 if the command cannot run, 127 if it was not found.)";

inline constexpr const char* kListExamples = R"(Examples:
  peakmark list                              all that is built in
  peakmark list copy                         one scenario's parameters
  peakmark list suite.toml                   check a suite, and list the cases that it would run
  peakmark list --gbench build/benchmarks)";

inline constexpr const char* kShowExamples = R"(Examples:
  peakmark show peakmark-copy.json
  peakmark show peakmark-job.json --top 30
  peakmark show peakmark-job.json --json --top 0)";

inline constexpr const char* kCompareExamples =
    R"(A RULE is METRIC[@PHASE]=SETTINGS, and may end in "for" and words that name cases. A change must
pass both floors: by default 3% and 256KiB for the heap (1MiB if mapped), and 10% and 4MiB for RSS.

Examples:
  peakmark compare main.json branch.json --markdown comment.md
  peakmark compare main.json branch.json --tolerance heap=5%,1MiB --tolerance rss=off
  peakmark compare main.json branch.json --tolerance 'heap@write=1% for copy size=1GiB'

Exit code: 0 if the gate passed, 1 if it failed, 2 for bad input, 3 if the data cannot tell.)";

inline constexpr const char* kPlanExamples = R"(Example:
  peakmark plan tensor -p op=svd,qr -p n=100000 -p dtype=complex128 -p budget=80GiB

Exit code: 1 if a plan is over its budget.)";

inline constexpr const char* kReportExamples = R"(Examples:
  peakmark report sweep.json -o report.html
  peakmark report --baseline main.json branch.json
  peakmark report history --case copy --charts pictures --chart-format svg
  PEAKMARK_PYTHON=~/venv/bin/python peakmark report laptop.json server.json)";

inline constexpr const char* kExportExamples = R"(Examples:
  peakmark export job.json --format pprof -o job.pb.gz
  peakmark export job.json --format folded --measure leaked -o - | flamegraph.pl > leaks.svg
  peakmark export sweep.json --format heaptrack --case 'size=64MiB jemalloc' -o copy.zst
  peakmark export monday.json tuesday.json --format csv -o week.csv)";

inline constexpr const char* kNightlyExamples = R"(Examples:
  peakmark nightly memory.toml --history history
  peakmark nightly memory.toml --history /shared/history --shard 2/4

An interrupted night resumes when the same command runs again.
Exit code: 0 if the gate passed, 1 if it failed, 2 for bad input, 3 if it is inconclusive.)";

inline constexpr const char* kHistoryExamples = R"(Examples:
  peakmark history history
  peakmark history history --case 'copy size=64MiB' --metric allocations,wall
  peakmark history history --accept latest --reason 'The index is now kept in memory')";

inline constexpr const char* kBisectExamples =
    R"(It builds and measures in a temporary git worktree; your checkout stays as it is.

Examples:
  peakmark bisect --good v1.4 --build make memory.toml
  peakmark bisect --good HEAD~50 --build 'cargo build -r' -- target/release/job input.dat

Exit code: 0 if it found the commit, 2 for bad input, 3 if several could be the one.)";

inline constexpr const char* kImportExamples = R"(Example:
  peakmark import heaptrack.job.4711.zst -o old.json)";

}  // namespace peakmark
