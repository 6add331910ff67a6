#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "present/page/article_parts.hpp"
#include "present/page/flame_views.hpp"
#include "present/wording/text.hpp"

namespace peakmark {
namespace {

constexpr std::size_t kBoxNameWidth = 400;
constexpr std::size_t kBoxPlaceWidth = 60;
constexpr std::size_t kLeastCallBytes = 10;
constexpr std::size_t kFewestCalls = 16;

/// Its short name, its full name, its place and its source line. There are no `sources` for a box
/// of a difference, which has many lines and addresses, from two builds.
std::array<std::string, 4> texts_of(const Frame& frame, Sources* sources) {
  const std::filesystem::path file = frame.file.empty() ? frame.module : frame.file;
  if (file.empty() && !frame.function.empty()) return {shortened(frame.function, kBoxNameWidth)};
  // Without lines, a box holds all of the function's addresses.
  const bool is_one_place = sources != nullptr && (!frame.file.empty() || frame.function.empty());
  const std::string place =
      shortened(is_one_place ? place_of(frame) : file.filename().string(), kBoxPlaceWidth);
  if (frame.function.empty()) return {is_one_place ? place : "(no name) in " + place};
  std::string source = is_one_place ? sources->line_of(frame).value_or("") : "";
  std::ranges::replace(source, '\t', ' ');
  const std::string name = short_name(frame.function);
  return {name, name == frame.function ? "" : shortened(frame.function, kBoxNameWidth), place,
          printable(trimmed(source))};
}

/// A call's frame is its index, or -1 for calls that were folded away.
void write_calls(JsonWriter& json, const FoldedSites& folded, Sources* sources) {
  Numbering<const Frame*> frames;
  json.key("calls").begin_array(kOneLine);
  for (std::size_t i = 0; i < folded.calls.size(); ++i) {
    const FlameCall& call = folded.calls[i];
    json.value(i - call.parent);
    call.frame == nullptr ? json.value(-1) : json.value(frames.number_of(call.frame));
  }
  json.end().key("frames").begin_array(kOneLine);
  for (const Frame* frame : frames) {
    json.begin_array().value(frame->is_runtime ? "runtime" : frame->is_library ? "library" : "own");
    json.value(frame->is_python ? 1 : 0);
    for (const std::string& text : texts_of(*frame, sources)) json.value(text);
    json.end();
  }
  json.end();
}

void write_sites(JsonWriter& json, const FoldedSites& folded) {
  json.key("sites").begin_object();
  for (const auto& [name, part] :
       {std::pair("call", &FlameSite::call), std::pair("line", &FlameSite::line),
        std::pair("process", &FlameSite::process), std::pair("thread", &FlameSite::thread)}) {
    std::vector<std::size_t> column;
    for (const FlameSite& site : folded.sites) column.push_back(site.*part);
    // The page takes what is missing for 0.
    while (!column.empty() && column.back() == 0) column.pop_back();
    json.field(name, column);
  }
  json.field("count", folded.sites.size()).end();
}

void write_views(JsonWriter& json, const FlameViews& all, const FoldedSites& folded) {
  const auto by_site = [&](const std::vector<SiteAmount>& amounts) {
    std::vector<double> column;
    for (const auto& [site, amount] : amounts) {
      column.resize(std::max(column.size(), folded.site_of[site] + 1));
      column[folded.site_of[site]] += amount;
    }
    return column;
  };
  std::map<FrameIdentity, std::size_t> lines;
  for (std::size_t i = 0; i < folded.lines.size(); ++i) {
    if (const Frame* const blame = folded.lines[i].blame()) lines[line_identity(*blame)] = i;
  }
  json.list_field("views", all.views, [&](const FlameView& view) {
    json.field("title", view.title).field("caption", view.caption).field("if_empty", view.if_empty);
    json.field("is_bytes", view.is_bytes).field("is_first", view.is_first);
    json.field("is_of_whole_job", view.is_of_whole_job).field("pid", view.pid);
    json.field("memory", view.memory ? name_of(*view.memory) : "");
    json.field("amounts", by_site(view.amounts)).field("base", by_site(view.base));
    json.key("notes").begin_object();
    for (const BlamedLine& line : view.noted_lines) {
      const auto found =
          line.frames.empty() ? lines.end() : lines.find(line_identity(*line.blame()));
      if (found != lines.end()) json.field(std::to_string(found->second), line.note);
    }
    json.end();
  });
}

/// A track's steps are pairs of a moment and what it gained then.
void write_tracks(JsonWriter& json, const Timelapse& timelapse, const FlameViews& all,
                  const FoldedSites& folded) {
  std::map<std::pair<std::size_t, Memory>, std::map<std::uint32_t, std::int64_t>> tracks;
  for (std::size_t i = 0; i < timelapse.tracks.size(); ++i) {
    auto& gains = tracks[{folded.site_of[all.track_sites[i]], timelapse.tracks[i].memory}];
    std::int64_t held = 0;
    for (const auto& [moment, bytes] : timelapse.tracks[i].steps) {
      gains[moment] += bytes - std::exchange(held, bytes);
    }
  }
  json.field("moments", timelapse.seconds).list_field("tracks", tracks, [&](const auto& track) {
    json.field("site", track.first.first).field("memory", name_of(track.first.second));
    json.key("steps").begin_array();
    for (const auto& [moment, gain] : track.second) json.value(moment).value(gain);
    json.end();
  });
  json.list_field("memories", all.choices, [&](const MemoryChoice& choice) {
    json.field("title", choice.title).key("kinds").begin_array();
    for (const Memory memory : choice.memories) json.value(name_of(memory));
    json.end();
  });
}

void write_owners(JsonWriter& json, const Profile& profile, const FoldedSites& folded) {
  std::map<int, const Process*> latest;
  for (const Process& process : profile.processes) latest[process.pid] = &process;
  json.list_field("processes", folded.pids, [&](int pid) {
    std::vector<std::string> words;
    if (latest.contains(pid)) words = latest[pid]->command;
    for (std::string& word : words) word = std::filesystem::path(word).filename();
    json.field("pid", pid).field("name", shortened(fmt::format("{}", fmt::join(words, " ")), 40));
  });
  json.key("threads").begin_array(kOneLine);
  for (const std::string& thread : folded.threads) json.value(shortened(thread, 40));
  json.end();
}

/// Writes with as many calls as fit in `max_bytes`, which it finds out by trying.
void write_within(PageWriter& page, const FlameSites& sites, std::size_t max_bytes,
                  const std::function<void(PageWriter&, const FoldedSites&)>& write) {
  std::size_t most = std::max(max_bytes / kLeastCallBytes, kFewestCalls);
  while (true) {
    const FoldedSites folded = sites.folded(most);
    std::size_t bytes = 0;
    // A page has its JSON without spaces, and with "<" escaped.
    PageWriter trial([&](std::string_view text) {
      for (const char c : text) bytes += c == '<' ? 6 : c == ' ' ? 0 : 1;
    });
    trial.begin_object();
    write(trial, folded);
    trial.end();
    if (bytes <= max_bytes || most == kFewestCalls) return write(page, folded);
    most = std::max(std::min(most, sites.call_count()) * max_bytes / bytes * 7 / 8, kFewestCalls);
  }
}

/// Leaves the object `flame` open.
void begin_flame(JsonWriter& json, const FlameViews& all, const FoldedSites& folded,
                 Sources* sources) {
  json.key("flame").begin_object().field("is_differential", sources == nullptr);
  json.field("call_count", all.sites.call_count()).field("kept_calls", folded.kept_calls);
  write_calls(json, folded, sources);
  write_sites(json, folded);
  write_views(json, all, folded);
}

}  // namespace

void write_flame_graph(PageWriter& page, const CaseResult& result, Sources& sources,
                       std::size_t max_bytes) {
  const FlameViews all = flame_views(result);
  if (all.sites.line_count() == 0) return;
  std::size_t kept_lines = 0;
  write_within(page, all.sites, max_bytes, [&](PageWriter& out, const FoldedSites& folded) {
    begin_flame(out, all, folded, &sources);
    write_tracks(out, result.profile.timelapse, all, folded);
    write_owners(out, result.profile, folded);
    out.end();
    write_lines(out, "lines", folded.lines, sources);
    kept_lines = folded.lines.size();
  });
  page.take(kept_lines * page.articles_of_kind, all.sites.line_count(), "lines: the largest");
}

void write_differential_flame_graph(PageWriter& page, const Profile& base, const Profile& candidate,
                                    std::size_t max_bytes) {
  const FlameViews all = differential_views(base, candidate);
  if (all.views.empty()) return;
  write_within(page, all.sites, max_bytes, [&](PageWriter& out, const FoldedSites& folded) {
    begin_flame(out, all, folded, nullptr);
    out.end();
  });
}

}  // namespace peakmark
