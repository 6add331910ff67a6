#include "capture/watch/block_meter.hpp"

#include <algorithm>
#include <tuple>

namespace peakmark {
namespace {

constexpr std::int64_t kNotableBytes = 1 << 20;

std::int64_t slack_in(const Snapshot& snapshot) {
  std::int64_t bytes = 0;
  for (const Snapshot::Row& row : snapshot.rows) {
    if (row.kind == Holding::slack || row.kind == Holding::arena_slack) bytes += row.bytes;
  }
  return bytes;
}

std::map<std::pair<ImageId, std::uint32_t>, Snapshot::Row> lines_of(const Snapshot& snapshot) {
  std::map<std::pair<ImageId, std::uint32_t>, Snapshot::Row> lines;
  for (const Snapshot::Row& row : snapshot.rows) {
    if (row.kind == Holding::line && row.is_shared_memory == 0) lines[{row.image, row.site}] = row;
  }
  return lines;
}

/// The most that each site can have added between two looks, largest first.
std::vector<Snapshot::Row> requests_between(const Look& earlier, const Look& later) {
  std::vector<Snapshot::Row> rows;
  for (const auto& [image, sites] : later.histories) {
    const auto known = earlier.histories.find(image);
    for (std::uint32_t site = 1; site < sites.size(); ++site) {
      const bool is_old = known != earlier.histories.end() && site < known->second.size();
      const std::int64_t before = is_old ? known->second[site].allocated_bytes : 0;
      const std::int64_t bytes =
          std::min(sites[site].allocated_bytes - before, sites[site].highest_bytes);
      if (bytes > 0) rows.push_back({.image = image, .site = site, .bytes = bytes});
    }
  }
  std::ranges::sort(rows, std::greater(), &Snapshot::Row::bytes);
  return rows;
}

}  // namespace

BlockMeter::BlockMeter(Look start)
    : start_(start.snapshot),
      start_slack_bytes_(slack_in(start_)),
      last_(std::move(start)),
      basis_{start_.footprint_bytes, last_.heap_bytes, start_slack_bytes_,
             start_slack_bytes_ + last_.lazy_bytes},
      at_peak_(start_) {
  // Slack that went during the look is in no row, and would make room for the block unseen.
  if (start_.found_bytes() < start_.footprint_bytes - kNotableBytes)
    basis_.footprint_bytes = start_.footprint_bytes = start_.found_bytes();
}

std::int64_t BlockMeter::taken_at(std::int64_t footprint_bytes, std::int64_t reused_bytes) const {
  return footprint_bytes - start_.footprint_bytes +
         as_bytes(start_slack_bytes_ - basis_.slack_bytes + reused_bytes);
}

/// Blocks that came since the last look with no new pages: they are untouched, or lie in slack.
std::int64_t BlockMeter::heap_without_pages(std::int64_t heap_bytes,
                                            std::int64_t footprint_bytes) const {
  return as_bytes(heap_bytes - basis_.heap_bytes -
                  as_bytes(footprint_bytes - basis_.footprint_bytes));
}

void BlockMeter::note_sample(const FootprintMeter::Reading& reading, std::int64_t heap_bytes,
                             std::int64_t highest_heap_bytes, const SharedMemory& shared) {
  footprint_bytes_ = reading.now_bytes;
  heap_bytes_ = heap_bytes;
  // No look can tell of blocks that are gone. Those too large for the slack were not all touched.
  const std::int64_t pageless = heap_without_pages(highest_heap_bytes, reading.highest_bytes);
  const std::int64_t gone = std::min(pageless, as_bytes(highest_heap_bytes - heap_bytes));
  const bool fits = gone >= kNotableBytes && pageless <= basis_.reusable_bytes + kCounterSlopBytes;
  // They may have lain in slack that was lazily freed just before, and so is missing here.
  const std::int64_t with_gone =
      std::clamp(basis_.footprint_bytes, reading.highest_bytes, reading.highest_bytes + gone);
  const std::int64_t taken = fits ? taken_at(with_gone, gone) : taken_at(reading.highest_bytes);
  if (taken > peak_bytes_) {
    peak_bytes_ = unseen_peak_bytes_ = taken;
    had_fallen_at_peak_ = has_fallen_;
    was_shared_spike_ = reading.was_shared_spike;
    if (!was_shared_spike_) last_.snapshot.set_shared_memory(shared);
  }
  const std::int64_t fall = last_.snapshot.footprint_bytes - footprint_bytes_;
  has_fallen_ |= fall > kNotableBytes + taken_at(last_.snapshot.footprint_bytes) / 10;
}

bool BlockMeter::wants_look(bool has_time) {
  const std::int64_t maybe_reused =
      std::min(heap_without_pages(heap_bytes_, footprint_bytes_), basis_.reusable_bytes);
  const std::int64_t likely = as_bytes(taken_at(footprint_bytes_, maybe_reused));
  const bool has_missed_peak = is_clear_rise(std::max(explained_bytes_, likely), peak_bytes_);
  // Slack that an allocator gives back late would make room for the block.
  const bool may_have_lost_slack =
      has_time && basis_.slack_bytes > kNotableBytes &&
      footprint_bytes_ < last_.snapshot.footprint_bytes - kNotableBytes;
  const bool has_changed =
      std::abs(likely - as_bytes(taken_at(last_.snapshot.footprint_bytes))) > kCounterSlopBytes ||
      has_fallen_;
  return moments_.wants_look(likely, has_time && has_changed) || has_missed_peak ||
         may_have_lost_slack;
}

/// The sites that may have held what `guess` lacks, likeliest first, each with the most it can
/// have.
std::vector<Snapshot::Row> BlockMeter::rooms_in(const Snapshot& guess, const Look& next) const {
  std::vector<Snapshot::Row> rooms;
  std::vector<Snapshot::Row> untouched;
  const auto at_start = lines_of(start_);
  for (const Snapshot::Row& row : guess.rows) {
    const auto before = at_start.find({row.image, row.site});
    const bool is_old =
        before != at_start.end() && before->second.requested_bytes >= row.requested_bytes;
    const bool is_filling = row.gained_bytes >= kCounterSlopBytes && !was_shared_spike_;
    if (row.requested_bytes <= row.bytes || (is_old && !is_filling)) continue;
    (is_filling ? rooms : untouched)
        .push_back(
            {.image = row.image, .site = row.site, .bytes = row.requested_bytes - row.bytes});
  }
  for (Snapshot::Row row : was_shared_spike_ ? changes_in(guess) : std::vector<Snapshot::Row>()) {
    if (row.is_shared_memory == 0 || row.bytes < kCounterSlopBytes) continue;
    row.bytes = unseen_peak_bytes_;
    rooms.push_back(row);
  }
  std::ranges::copy(requests_between(last_, next), std::back_inserter(rooms));
  std::ranges::sort(untouched, std::greater(), &Snapshot::Row::bytes);
  std::ranges::copy(untouched, std::back_inserter(rooms));
  if (was_shared_spike_) rooms.push_back({.kind = Holding::shared, .bytes = unseen_peak_bytes_});
  rooms.push_back(
      {.kind = Holding::slack, .bytes = as_bytes(slack_in(next.snapshot) - slack_in(guess))});
  return rooms;
}

/// Who held a peak that fell between the last look and the next.
Snapshot BlockMeter::guess_between(const Look& next) const {
  Snapshot guess = last_.snapshot;
  // What came or went during that look is among the requests.
  std::int64_t doubtful_bytes = new_slack_bytes_;
  for (const Holding kind : {Holding::slack, Holding::arena_slack}) {
    for (Snapshot::Row& row : guess.rows) {
      const std::int64_t bytes = row.kind == kind ? std::min(row.bytes, doubtful_bytes) : 0;
      row.bytes -= bytes;
      doubtful_bytes -= bytes;
    }
  }
  if (had_fallen_at_peak_) {
    // Only what outlived the fall can have been there.
    auto left = lines_of(next.snapshot);
    for (Snapshot::Row& row : guess.rows) {
      if (row.kind != Holding::line || row.is_shared_memory != 0) continue;
      const Snapshot::Row& later = left[{row.image, row.site}];
      row.bytes = std::min(row.bytes, later.bytes);
      row.requested_bytes = std::min(row.requested_bytes, later.requested_bytes);
    }
  }
  std::int64_t lacking = unseen_peak_bytes_ - taken_at(0) - guess.inherited_bytes;
  for (const Snapshot::Row& row : guess.rows) lacking -= row.bytes;
  for (Snapshot::Row& room : rooms_in(guess, next)) {
    if (lacking <= 0) break;
    lacking -= room.bytes = std::min(room.bytes, lacking);
    guess.rows.push_back(room);
  }
  return guess;
}

void BlockMeter::note_look(Look look) {
  Snapshot& snapshot = look.snapshot;
  const std::int64_t slack_bytes = slack_in(snapshot);
  const std::int64_t taken = taken_at(snapshot.found_bytes(), basis_.slack_bytes - slack_bytes);
  snapshot.note_gains_since(last_.snapshot);
  if (taken > peak_bytes_) peak_bytes_ = unseen_peak_bytes_ = taken;
  // A later peak that is hardly higher is not worth a guess, unless it only went on from there.
  const bool went_on = was_last_look_at_peak_ && !had_fallen_at_peak_;
  const bool is_worth_a_guess = went_on ? unseen_peak_bytes_ > explained_bytes_
                                        : is_clear_rise(explained_bytes_, unseen_peak_bytes_);
  // Where an allocator has kept the pages of the peak, the lines that took them say more.
  const std::int64_t kept_bytes = as_bytes(slack_bytes - slack_in(at_peak_));
  was_last_look_at_peak_ = taken - kept_bytes >= peak_bytes_ - peak_bytes_ / 50;
  if (was_last_look_at_peak_) {
    at_peak_ = snapshot;
    explained_bytes_ = peak_bytes_;
  } else if (is_worth_a_guess) {
    at_peak_ = guess_between(look);
    explained_bytes_ = peak_bytes_;
  }
  moments_.note_look(as_bytes(taken));
  // Its sample may be older than a block that has come and gone, and a later one will show that.
  new_slack_bytes_ = as_bytes(slack_bytes - slack_in(last_.snapshot));
  if (new_slack_bytes_ > kNotableBytes) look.histories = std::move(last_.histories);
  std::int64_t excess_bytes = -snapshot.footprint_bytes;
  for (const Snapshot::Row& row : snapshot.rows) excess_bytes += row.bytes;
  // If pages went during the look, it tells nothing of where its blocks had lain.
  if (snapshot.found_bytes() > snapshot.footprint_bytes - kNotableBytes) {
    // If some came, as much slack may only seem to have been used up.
    const std::int64_t doubt = as_bytes(std::min(excess_bytes, basis_.slack_bytes - slack_bytes));
    basis_ = {snapshot.footprint_bytes, look.heap_bytes, slack_bytes + doubt,
              slack_bytes + doubt + look.lazy_bytes};
  }
  last_ = std::move(look);
  unseen_peak_bytes_ = 0;
  has_fallen_ = had_fallen_at_peak_ = false;
}

/// The rows that have grown since the start, by how much, largest first.
std::vector<Snapshot::Row> BlockMeter::changes_in(const Snapshot& later) const {
  using Key = std::tuple<ImageId, Holding, std::uint32_t, std::string>;
  std::map<Key, Snapshot::Row> changes;
  const auto change_for = [&](const Snapshot& snapshot, const Snapshot::Row& row) -> auto& {
    const std::string name = row.kind == Holding::line ? "" : snapshot.names[row.name];
    const Snapshot::Row none{row.image, row.kind, row.site, row.name, row.is_shared_memory};
    return changes.try_emplace({row.image, row.kind, row.site, name}, none).first->second.bytes;
  };
  for (const Snapshot::Row& row : later.rows) change_for(later, row) += row.bytes;
  for (const Snapshot::Row& row : start_.rows) change_for(start_, row) -= row.bytes;

  std::vector<Snapshot::Row> rows;
  for (const auto& [key, row] : changes) {
    if (row.bytes > 0) rows.push_back(row);
  }
  std::ranges::sort(rows, std::greater(), &Snapshot::Row::bytes);
  return rows;
}

Snapshot BlockMeter::gains(const std::vector<Image>& images) const {
  std::vector<Snapshot::Row> rows = changes_in(at_peak_);
  // A child may have come and gone between two looks. What it had asked for at its own peak is
  // room for what the rows lack.
  const auto unseen_peak = [&](const Image& image) {
    const ImageId id = id_of(image);
    if (id.start_ns < start_ns_ || !image.has(record::kExited)) return std::int64_t{0};
    std::int64_t bytes = image.peak_of(Memory::heap) + image.peak_of(Memory::mapped);
    for (const Snapshot::Row& row : rows) bytes -= row.image == id ? row.bytes : 0;
    return bytes;
  };
  const auto child = std::ranges::max_element(images, {}, unseen_peak);
  if (child != images.end() && unseen_peak(*child) > kNotableBytes) {
    for (std::uint32_t site = 1; site < child->sites.size(); ++site) {
      const std::int64_t bytes = child->sites[site].bytes_at_peak;
      rows.push_back(
          {.image = id_of(*child), .site = site, .requested_bytes = bytes, .gained_bytes = bytes});
    }
  }
  return {.footprint_bytes = explained_bytes_,
          .inherited_bytes = as_bytes(at_peak_.inherited_bytes - start_.inherited_bytes),
          .rows = std::move(rows),
          .names = at_peak_.names};
}

}  // namespace peakmark
