#include "capture/records/image.hpp"

#include <algorithm>
#include <csignal>
#include <string_view>

#include "parsers/byte_reader.hpp"

namespace peakmark {
namespace {

/// Days of allocations, and small enough to add up over a chain of execs.
constexpr std::int64_t kMostTicks = 1LL << 44;

template <class... Values>
void require_amounts(Values... values) {
  require(((values >= 0 && values < kMostRecordedValue) && ...));
}

template <class... Values>
void require_differences(Values... values) {
  require(((values > -kMostRecordedValue && values < kMostRecordedValue) && ...));
}

void add(std::int64_t& sum, std::int64_t value) {
  require_differences(value);
  sum += value;
  require_differences(sum);
}

void check_header(const record::Header& header) {
  const record::Residency& residency = header.residency;
  require(header.magic == record::kMagic && header.used_bytes >= sizeof header && header.pid > 0);
  require_amounts(header.start_ns, header.inherited_heap_bytes, header.untracked_bytes,
                  header.probe_read_bytes, residency.probe_bytes, residency.inherited_mark,
                  residency.last_mark, residency.program_peak_bytes, header.device_allocations);
  require_differences(residency.sampled_peak_bytes);
  for (const record::Level& level : header.levels) {
    require_amounts(level.held_bytes, level.phase_peak_bytes, level.peak_bytes);
  }
}

bool is_kind(Memory memory) { return std::ranges::count(kMemories, memory) != 0; }

std::string text_of(std::string_view body) { return std::string(body.substr(0, body.find('\0'))); }

class EntryReader {
 public:
  explicit EntryReader(Image& image) : image_(image) {}

  void read(record::Kind kind, std::string_view body) {
    using record::Kind;
    switch (kind) {
      case Kind::padding:
      case Kind::extents: return;
      case Kind::command: image_.enciphered_command = body; return;
      case Kind::program: image_.program = text_of(body); return;
      case Kind::allocator: image_.allocator = text_of(body); return;
      case Kind::thread: return read_as<record::Thread>(body);
      case Kind::module: return read_as<record::Module>(body);
      case Kind::place: return read_as<record::Place>(body);
      case Kind::stacks: return keep_branches(body);
      case Kind::site_totals: return read_as<record::SiteTotals>(body);
      case Kind::tallies: return read_as<record::Tallies>(body);
      case Kind::small_tallies: return read_as<record::SmallTallies>(body);
      case Kind::failure: return read_as<record::Failure>(body);
      case Kind::phase: return read_as<record::Phase>(body);
      case Kind::phase_holders: return read_as<record::PhaseHolders>(body);
      case Kind::span: return read_as<record::Span>(body);
      case Kind::launch: return read_as<record::Launch>(body);
      case Kind::device: return read_as<record::Device>(body);
      case Kind::lifetime: return read_as<record::Lifetime>(body);
      case Kind::bundle: return read_as<record::Bundle>(body);
      case Kind::signal: return read_as<record::Signal>(body);
      case Kind::loop_thread: return read_as<record::LoopThread>(body);
      case Kind::loop_tally: return read_as<record::LoopTally>(body);
      case Kind::thread_name: return read_as<record::ThreadName>(body);
      case Kind::python_function: return read_python_function(body);
    }
    throw DamagedRecord();
  }

  void finish() {
    const record::Level& heap = image_.header.levels[Memory::heap];
    image_.live_bytes =
        std::clamp<std::int64_t>(heap.held_bytes - credit_bytes_, 0, heap.peak_bytes);
    image_.at_end.device_allocations = image_.header.device_allocations;
    read_branches();
    finish_sites();
    for (const record::Lifetime& lifetime : image_.lifetimes) {
      require(lifetime.site >= 1 && lifetime.site < image_.sites.size());
    }
    for (const record::LoopTally& entry : image_.loop_tallies) {
      require(entry.tally.site < image_.sites.size());
    }
    // A running program may name a site that it added after the reading began.
    const auto site_or_none = [&](auto site) { return site < image_.sites.size() ? site : 0; };
    for (record::Failure& failure : image_.failures) {
      failure.site = site_or_none(failure.site);
      for (record::Holder& holder : failure.holders) holder.site = site_or_none(holder.site);
    }
    for (record::PhaseHolders& list : image_.phase_holders) {
      for (record::Holder& holder : list.holders) holder.site = site_or_none(holder.site);
    }
    list_holders_of_open_phases();
  }

 private:
  template <class Body>
  void read_as(std::string_view bytes) {
    const auto body = body_in<Body>(bytes);
    if constexpr (requires { keep(body); }) {
      keep(body);
    } else {
      keep(WithText<Body>{body, text_of(bytes.substr(sizeof body))});
    }
  }

  void keep_branches(std::string_view body) {
    const std::string_view room = body.substr(std::min(sizeof(record::Stacks), body.size()));
    const std::uint64_t used_bytes = body_in<record::Stacks>(body).used_bytes;
    require(used_bytes <= room.size());
    branches_ += room.substr(0, used_bytes);
  }

  /// It stops at a place or a name that a running program added after the reading began.
  void read_branches() {
    std::vector<PlaceNode>& nodes = image_.nodes;
    // Only the pages that are used cost anything.
    if (branches_.size() > 1 << 16) {
      nodes.reserve(branches_.size());
      image_.sites.reserve(branches_.size() / 3 + 1);
    }
    for (ByteReader numbers(branches_); !numbers.at_end();) {
      const auto number = [&] { return static_cast<std::uint32_t>(numbers.leb128()); };
      const std::uint32_t use_number = number();
      const std::uint32_t distance = number();
      require(distance < nodes.size());
      auto node = static_cast<std::uint32_t>(nodes.size() - 1 - distance);
      for (std::uint32_t count = number(); count != 0; --count) {
        const std::uint32_t place = number();
        require(place != 0);
        if (place >= image_.places.size()) return;
        nodes.push_back({place, node});
        node = static_cast<std::uint32_t>(nodes.size() - 1);
      }
      if (use_number == 0) continue;
      const auto [memory, thread_name] = record::SiteUse::of(use_number);
      if (thread_name >= image_.thread_names.size()) return;
      image_.sites.push_back({memory, node, thread_name});
    }
  }

  void read_python_function(std::string_view bytes) {
    const auto function = body_in<record::PythonFunction>(bytes);
    ByteReader texts(bytes.substr(sizeof function));
    const std::string file(texts.text());
    image_.python_functions.push_back({file, text_of(texts.rest()), function.is_users != 0});
    if (function.is_users != 0) image_.python_files_seen_ns.try_emplace(file, function.seen_ns);
  }

  /// As the probe would have at the next mark.
  void list_holders_of_open_phases() {
    for (std::uint32_t number = 1; number <= image_.phases.size(); ++number) {
      const record::Phase& phase = image_.phases[number - 1];
      if (phase.open_count == 0) continue;
      for (const Memory memory : kMemories) {
        if (image_.header.levels[memory].phase_peak_bytes <= phase.peak_bytes[memory]) continue;
        image_.phase_holders.push_back(latest_holders_[memory]);
        image_.phase_holders.back().phase = number;
        image_.phase_holders.back().memory = memory;
      }
    }
  }

  /// Until `finish_sites` ends, `highest_bytes` is the most that a tally rose unpublished.
  void add_tally(const record::Tally& tally) {
    // A running program may name a site that it added after the reading began.
    if (tally.site >= image_.sites.size()) return;
    ImageSite& site = image_.sites[tally.site];
    const std::int64_t epoch = image_.peak_of(site.memory);
    if (epoch != 0) add(site.bytes_at_peak, tally.bytes_at_peak(epoch));
    add(site.allocations, tally.allocations);
    add(site.allocated_bytes, tally.allocated_bytes);
    add(site.leaked_bytes, tally.live_bytes);
    add(site.temporary_allocations, tally.temporary_allocations);
    site.highest_bytes = std::max<std::int64_t>(site.highest_bytes, tally.highest_rise_bytes);
  }

  void add_total(const record::SiteTotal& total) {
    if (total.site == 0 || total.site >= image_.sites.size()) return;
    require_differences(total.published_bytes, total.highest_bytes, total.saved_bytes);
    ImageSite& site = image_.sites[total.site];
    add(site.highest_bytes, total.published_bytes);
    site.highest_bytes = std::max(site.highest_bytes, total.highest_bytes);
    latest_holders_[site.memory].holders.offer(
        {total.site, total.bytes_at_phase_peak(image_.header.levels[site.memory])});
  }

  void finish_sites() {
    for (const record::Tally& tally : tallies_) add_tally(tally);
    for (const record::SmallTallies& tallies : small_tallies_) {
      std::uint32_t site = tallies.first_site;
      for (const record::SmallTally& tally : tallies.of) add_tally(tally.widened(site++));
    }
    for (const record::SiteTotal& total : totals_) add_total(total);
    for (ImageSite& site : image_.sites) {
      require_amounts(site.allocations, site.allocated_bytes);
      site.highest_bytes = std::max({site.highest_bytes, site.bytes_at_peak, site.leaked_bytes});
      for (std::int64_t* bytes : {&site.highest_bytes, &site.bytes_at_peak, &site.leaked_bytes}) {
        *bytes = std::clamp<std::int64_t>(*bytes, 0, image_.peak_of(site.memory));
      }
      site.temporary_allocations =
          std::clamp<std::int64_t>(site.temporary_allocations, 0, site.allocations);
    }
  }

  void keep(const record::Thread& thread) {
    if (thread.credit_bytes != record::kNoLease) add(credit_bytes_, thread.credit_bytes);
    require_amounts(thread.allocations, thread.allocated_bytes);
    add(image_.at_end.allocations, thread.allocations);
    add(image_.at_end.allocated_bytes, thread.allocated_bytes);
  }

  void keep(const record::ThreadName& name) {
    image_.thread_names.push_back(text_of({name.text.data(), name.text.size()}));
  }

  void keep(const record::Signal& signal) {
    require(signal.number > 0 && signal.number < NSIG);
    image_.signals.push_back(signal);
  }

  void keep(const WithText<record::Module>& module) {
    require(module.build_id_bytes <= module.build_id.size());
    image_.modules.push_back({module.text, {module.build_id.data(), module.build_id_bytes}});
  }

  void keep(const record::Place& place) {
    const std::uint32_t function = place.module ^ record::kPythonFrame;
    require(place.module < image_.modules.size() || function < image_.python_functions.size() ||
            function == record::kImports || function == record::kOtherThread);
    image_.places.push_back(place);
  }

  void keep(const record::SiteTotals& totals) {
    totals_.insert(totals_.end(), totals.of.begin(), totals.of.end());
  }

  void keep(const record::Tallies& tallies) {
    tallies_.insert(tallies_.end(), tallies.of.begin(), tallies.of.end());
  }

  void keep(const record::SmallTallies& tallies) { small_tallies_.push_back(tallies); }

  void keep(const record::Lifetime& lifetime) {
    require_differences(lifetime.total_bytes);
    for (const auto tick :
         {lifetime.first_tick, lifetime.peak_tick, lifetime.fall_tick, lifetime.last_tick}) {
      require(tick >= 0 && tick < kMostTicks);
    }
    image_.lifetimes.push_back(lifetime);
  }

  void keep(const record::LoopThread& thread) {
    require_amounts(thread.asked_iterations, thread.iterations, thread.start_ns, thread.end_ns,
                    thread.peak_bytes);
    image_.loop_threads.push_back(thread);
  }

  void keep(const record::LoopTally& entry) {
    const record::Tally& tally = entry.tally;
    require(entry.thread >= 1 && entry.thread <= image_.loop_threads.size());
    require_amounts(tally.allocations, tally.allocated_bytes);
    require_differences(tally.live_bytes, tally.saved_bytes);
    image_.loop_tallies.push_back(entry);
  }

  void keep(const record::Failure& failure) {
    require(is_kind(failure.memory));
    require_amounts(failure.count, failure.live_bytes);
    for (const record::Holder& holder : failure.holders) require_amounts(holder.bytes);
    if (failure.count != 0) image_.failures.push_back(failure);
  }

  void keep(const WithText<record::Phase>& phase) {
    for (const auto field : record::kCounterFields) {
      require_differences(phase.at_start.*field, phase.total.*field);
    }
    for (const std::int64_t bytes : phase.peak_bytes) require_amounts(bytes);
    require_amounts(phase.heap_at_start_bytes, phase.heap_growth_bytes, phase.peak_rss_bytes);
    image_.phases.push_back(phase);
  }

  void keep(const record::PhaseHolders& list) {
    require(list.phase <= image_.phases.size() && is_kind(list.memory));
    for (const record::Holder& holder : list.holders) require_amounts(holder.bytes);
    if (list.phase != 0) image_.phase_holders.push_back(list);
  }

  void keep(const record::Span& span) {
    require(span.phase >= 1 && span.phase <= image_.phases.size());
    require_amounts(span.start.time_ns, span.end.time_ns);
    if (span.start.time_ns != 0) image_.spans.push_back(span);
  }

  void keep(const WithText<record::Launch>& launch) {
    require_amounts(std::int64_t{launch.pid}, launch.time_ns);
    if (launch.pid != 0) image_.launches.push_back(launch);
  }

  void keep(const WithText<record::Bundle>& bundle) {
    require_amounts(bundle.missed_bytes, bundle.reserved_bytes, bundle.touched_bytes);
    image_.bundles.push_back(bundle);
  }

  void keep(const WithText<record::Device>& device) {
    require_amounts(device.peak_bytes, device.allocations);
    image_.devices.push_back(device);
  }

  Image& image_;
  // An entry of these may be filled in with what comes after it, so they wait for the end.
  std::string branches_;
  std::vector<record::SiteTotal> totals_;
  std::vector<record::Tally> tallies_;
  std::vector<record::SmallTallies> small_tallies_;
  PerMemory<record::PhaseHolders> latest_holders_{};  ///< At the peaks since the last mark.
  std::int64_t credit_bytes_ = 0;
};

}  // namespace

std::optional<Image> read_image(std::istream& file) {
  Image image;
  if (!read_exactly(file, &image.header, sizeof image.header)) return std::nullopt;
  if (image.header.magic == 0) return std::nullopt;
  try {
    check_header(image.header);
    EntryReader reader(image);
    for_each_entry(file, image.header, [&](auto kind, auto body) { reader.read(kind, body); });
    reader.finish();
  } catch (const DamagedRecord&) {
    return Image{.is_damaged = true, .enciphered_command = std::move(image.enciphered_command)};
  }
  return image;
}

}  // namespace peakmark
