#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "capture/watch/memory_areas.hpp"
#include "capture/watch/running.hpp"
#include "profile/profile.hpp"

namespace peakmark {

/// Anonymous bytes that are resident or swapped out.
struct Pages {
  std::int64_t own = 0;
  std::int64_t shared = 0;  ///< With a fork, or with its parent.

  [[nodiscard]] std::int64_t total() const { return own + shared; }
  Pages& operator+=(const Pages& more) { return *this = {own + more.own, shared + more.shared}; }
};

struct SitePages {
  std::uint32_t number = 0;  ///< The image's own.
  Memory memory = Memory::heap;
  std::int64_t requested_bytes = 0;
  std::int64_t listed_bytes = 0;  ///< Of those: in extents, whose pages are looked up one by one.
  Pages listed;
  std::int64_t small_bytes = 0;  ///< The rest count as resident as far as there are pages for them.

  [[nodiscard]] std::int64_t resident_bytes() const { return listed.total() + small_bytes; }
};

/// Where one process's pages are.
struct ProcessPages {
  Running process;
  bool has_sites = false;
  PerMemory<std::int64_t> peak_bytes{};
  std::vector<SitePages> sites;   ///< In the order of their numbers.
  std::map<Holding, Pages> rest;  ///< In no live block. Without sites, all the heap is slack.
  std::map<FileId, std::uint32_t> site_of_file;  ///< For those that a line has mapped shared.
  std::vector<SiteHistory> histories;
  std::int64_t heap_bytes = 0;
};

/// From its page tables and its record. Gives nothing if it has ended or may not be read.
/// Whatever it freed before `settled_ns` is known not to be on its way back to the kernel.
[[nodiscard]] std::optional<ProcessPages> find_pages(const Running& process,
                                                     std::int64_t settled_ns, bool with_histories);

/// For a process that has sites.
[[nodiscard]] RssBreakdown breakdown_of(const ProcessPages& pages, double seconds);

}  // namespace peakmark
