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
      case Kind::node: return read_as<record::Node>(body);
      case Kind::site: return read_as<record::Site>(body);
      case Kind::tallies: return read_as<record::Tallies>(body);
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
    sums_.resize(image_.sites.size());
    for (std::size_t i = 0; i < sums_.size(); ++i) finish_site(image_.sites[i], sums_[i]);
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
  /// Tallies come in blocks, so one may be read before its site says which memory it counts.
  struct Sums {
    PerMemory<std::int64_t> at_peak{};
    std::int64_t allocations = 0;
    std::int64_t allocated_bytes = 0;
    std::int64_t temporary_allocations = 0;
    std::int64_t live_bytes = 0;
    std::int64_t unpublished_rise = 0;
  };

  template <class Body>
  void read_as(std::string_view bytes) {
    const auto body = body_in<Body>(bytes);
    keep(WithText<Body>{body, text_of(bytes.substr(sizeof body))});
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

  /// Until now, the site's `leaked_bytes` were those that its threads had published.
  void finish_site(Site& site, const Sums& sums) const {
    const auto within_peak = [peak = image_.peak_of(site.memory)](std::int64_t bytes) {
      return std::clamp<std::int64_t>(bytes, 0, peak);
    };
    site.highest_bytes =
        within_peak(std::max({site.highest_bytes, site.leaked_bytes + sums.unpublished_rise,
                              sums.at_peak[site.memory], sums.live_bytes}));
    site.bytes_at_peak = within_peak(sums.at_peak[site.memory]);
    site.leaked_bytes = within_peak(sums.live_bytes);
    require_amounts(sums.allocations, sums.allocated_bytes);
    site.allocations = sums.allocations;
    site.allocated_bytes = sums.allocated_bytes;
    if (site.memory == Memory::heap) {
      site.temporary_allocations =
          std::clamp<std::int64_t>(sums.temporary_allocations, 0, sums.allocations);
    }
  }

  void keep(const record::Thread& thread) {
    if (thread.credit_bytes != record::kNoLease) add(credit_bytes_, thread.credit_bytes);
    require_amounts(thread.allocations, thread.allocated_bytes);
    add(image_.at_end.allocations, thread.allocations);
    add(image_.at_end.allocated_bytes, thread.allocated_bytes);
  }

  void keep(const record::ThreadName& name) {
    thread_names_.push_back(text_of({name.text.data(), name.text.size()}));
  }

  void keep(const record::Signal& signal) {
    require(signal.number > 0 && signal.number < NSIG);
    image_.signals.push_back(signal);
  }

  void keep(const WithText<record::Module>& module) {
    require(module.build_id_bytes <= module.build_id.size());
    image_.modules.push_back({module.text, {module.build_id.data(), module.build_id_bytes}});
  }

  void keep(const record::Node& node) {
    const std::uint32_t function = node.module ^ record::kPythonFrame;
    require(node.module < image_.modules.size() || function < image_.python_functions.size() ||
            function == record::kImports || function == record::kOtherThread);
    require(node.caller < image_.nodes.size());
    image_.nodes.push_back(node);
  }

  void keep(const record::Site& site) {
    require(site.node < image_.nodes.size() && is_kind(site.memory));
    require(site.thread_name < thread_names_.size());
    require_differences(site.published_bytes, site.highest_bytes, site.saved_bytes);
    latest_holders_[site.memory].holders.offer(
        {image_.sites.size(), site.bytes_at_phase_peak(image_.header.levels[site.memory])});
    image_.sites.push_back({.memory = site.memory,
                            .stack = site.node,
                            .highest_bytes = site.highest_bytes,
                            .leaked_bytes = site.published_bytes,
                            .thread = thread_names_[site.thread_name]});
  }

  void keep(const record::Tallies& tallies) {
    require(tallies.first_site < image_.sites.size());
    sums_.resize(std::max(sums_.size(), tallies.first_site + tallies.of.size()));
    std::size_t site = tallies.first_site;
    for (const record::Tally& tally : tallies.of) {
      Sums& sums = sums_[site++];
      for (const Memory memory : kMemories) {
        const std::int64_t epoch = image_.peak_of(memory);
        if (epoch != 0) add(sums.at_peak[memory], tally.bytes_at_peak(epoch));
      }
      add(sums.allocations, tally.allocations);
      add(sums.allocated_bytes, tally.allocated_bytes);
      add(sums.live_bytes, tally.live_bytes);
      add(sums.temporary_allocations, tally.temporary_allocations);
      sums.unpublished_rise =
          std::max<std::int64_t>(sums.unpublished_rise, tally.highest_rise_bytes);
    }
  }

  void keep(const record::Lifetime& lifetime) {
    require(lifetime.site >= 1 && lifetime.site < image_.sites.size());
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
    require(tally.site < image_.sites.size());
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
  std::vector<Sums> sums_;
  std::vector<std::string> thread_names_{1};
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
