#pragma once

#include "probe/ledger/block_sizes.hpp"
#include "probe/ledger/budgets.hpp"
#include "probe/ledger/extents.hpp"
#include "probe/ledger/failures.hpp"
#include "probe/ledger/heap_ledger.hpp"
#include "probe/ledger/lifetimes.hpp"
#include "probe/ledger/loop_ledger.hpp"
#include "probe/ledger/mapped_ledger.hpp"
#include "probe/ledger/phases.hpp"
#include "probe/ledger/site_totals.hpp"
#include "probe/ledger/sites.hpp"
#include "probe/stacks/rule_cache.hpp"

namespace peakmark::probe {

#if defined(__x86_64__)
inline constexpr std::size_t kMostPageBytes = 4 << 10;
#else
inline constexpr std::size_t kMostPageBytes = 64 << 10;
#endif

/// All that the probe knows of one process. It starts as zero bytes, and the kernel wipes it in a
/// forked child, even one made without libc's fork: blocks that a child inherits stay its parent's.
struct alignas(kMostPageBytes) ProcessState {
  std::uint32_t key = 0;  ///< 0 until this process has its record.
  /// The same, but 0 under a heap limit or once a timed loop is measured. It spares hooks a test.
  std::uint32_t usual_key = 0;
  pid_t pid = 0;
  Lock lock;
  bool has_failed = false;

  // The layers below reach these three by references.
  RecordFile own_record;
  Arena own_arena;
  RuleCache own_rules;

  ThreadList threads;
  HeapLedger heap;
  Budgets budgets;
  MappedLedger mappings;
  BundleLedger bundles;
  Lock device_lock;  ///< A driver's call costs microseconds, so one lock will do for all its kinds.
  EntryIndex<record::Device, record::kMaxDevices> devices;
  SiteTotals site_totals;
  LifetimeLedger lifetimes;
  ExtentList extents;
  FailureLog failures;
  PhaseLog phases;
  LoopLedger loop;
  // Last, since few of their pages are ever touched.
  SiteList sites;
  BlockSizes block_sizes;
};

[[gnu::visibility("hidden")]] extern constinit ProcessState process;

}  // namespace peakmark::probe
