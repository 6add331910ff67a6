#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <future>
#include <numeric>
#include <peakmark/budget.hpp>
#include <random>
#include <thread>
#include <vector>

namespace peakmark {
namespace {

using namespace std::chrono_literals;
using Lease = ByteLimiter::Lease;

void await_waiting(const ByteLimiter& limiter, std::size_t requests) {
  while (limiter.usage().waiting_requests != requests) std::this_thread::sleep_for(100us);
}

TEST(ByteLimiter, ALeaseReleasesExactlyOnce) {
  ByteLimiter limiter(100);
  {
    Lease first = limiter.acquire(60);
    Lease second = limiter.acquire(40);
    EXPECT_FALSE(limiter.try_acquire(1));
    second = std::move(first);
    EXPECT_EQ(second.bytes(), 60);
    EXPECT_EQ(limiter.usage().leased_bytes, 60);
    second.release();
    EXPECT_EQ(second.bytes(), 0);
    const Lease third = limiter.acquire(7);
  }
  EXPECT_EQ(limiter.usage().leased_bytes, 0);
  EXPECT_EQ(limiter.usage().peak_leased_bytes, 100);
}

TEST(ByteLimiter, EveryFormRefusesWhatCouldNeverFit) {
  ByteLimiter limiter(2048);
  EXPECT_THROW((void)limiter.try_acquire(2049), MemoryLimitExceeded);
  EXPECT_THROW((void)limiter.try_acquire_for(2049, 1h), MemoryLimitExceeded);
  EXPECT_THROW(limiter.acquire_async(2049, [](Lease) {}), MemoryLimitExceeded);
  try {
    FAIL() << limiter.acquire(2049).bytes();
  } catch (const MemoryLimitExceeded& error) {
    EXPECT_EQ(error.required_bytes(), 2049);
    EXPECT_EQ(error.limit_bytes(), 2048);
    EXPECT_NE(std::string(error.what()).find("(2049 bytes) is required"), std::string::npos);
  }
  EXPECT_EQ(limiter.acquire(2048).bytes(), 2048);
}

TEST(ByteLimiter, OffGrantsEverythingAndStillCounts) {
  ByteLimiter limiter(0);
  const Lease first = limiter.acquire(1ULL << 60);
  const Lease second = limiter.acquire(1ULL << 60);
  EXPECT_EQ(limiter.usage().leased_bytes, 1ULL << 61);
}

TEST(ByteLimiter, SmallRequestsDoNotOvertakeALargeOne) {
  ByteLimiter limiter(100);
  Lease held = limiter.acquire(50);
  auto large = std::async(std::launch::async, [&] { return limiter.acquire(100); });
  await_waiting(limiter, 1);
  EXPECT_FALSE(limiter.try_acquire(1));
  EXPECT_FALSE(limiter.try_acquire_for(1, 1ms));
  bool small_was_granted = false;
  limiter.acquire_async(1, [&](Lease) { small_was_granted = true; });

  held.release();
  Lease all = large.get();
  EXPECT_FALSE(small_was_granted);
  all.release();
  EXPECT_TRUE(small_was_granted);
}

TEST(ByteLimiter, AllFormsShareOneQueue) {
  ByteLimiter limiter(1);
  Lease held = limiter.acquire(1);
  std::vector<int> order;  // Guarded by the only byte.
  std::vector<std::jthread> threads;
  for (int place = 0; place < 12; ++place) {
    const auto arrive = [&order, place](Lease) { order.push_back(place); };
    if (place % 3 == 0) limiter.acquire_async(1, arrive);
    if (place % 3 == 1) threads.emplace_back([&, arrive] { arrive(limiter.acquire(1)); });
    if (place % 3 == 2) {
      threads.emplace_back(
          [&, arrive] { arrive(limiter.try_acquire_for(1, std::chrono::hours::max()).value()); });
    }
    await_waiting(limiter, place + 1);
  }
  held.release();
  threads.clear();

  std::vector<int> expected(12);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(order, expected);
}

TEST(ByteLimiter, AWaitThatGivesUpLetsThoseBehindItGo) {
  ByteLimiter limiter(100);
  const Lease held = limiter.acquire(50);
  // On a loaded machine the wait may end before anyone is behind it, so try longer ones.
  for (auto timeout = 20ms;; timeout *= 2) {
    auto large = std::async(std::launch::async,
                            [&] { return limiter.try_acquire_for(100, timeout).has_value(); });
    while (limiter.usage().waiting_requests == 0 &&
           large.wait_for(100us) != std::future_status::ready) {
    }
    std::atomic<bool> granted = false;
    limiter.acquire_async(50, [&](Lease) { granted = true; });
    const bool was_behind = !granted;

    ASSERT_FALSE(large.get());
    ASSERT_TRUE(granted);
    ASSERT_EQ(limiter.usage().leased_bytes, 50);
    if (was_behind) return;
    ASSERT_LT(timeout, 60s);
  }
}

TEST(ByteLimiter, ALongQueueOfCallbacksRunsInOrderWithoutNesting) {
  constexpr int kCount = 200'000;
  ByteLimiter limiter(1);
  Lease held = limiter.acquire(1);
  int finished = 0;
  for (int place = 0; place < kCount; ++place) {
    limiter.acquire_async(1, [&finished, place](Lease lease) {
      lease.release();  // If this ran the next callback, that one would finish first.
      if (finished == place) ++finished;
    });
  }
  held.release();
  EXPECT_EQ(finished, kCount);
}

TEST(ByteLimiter, ACallbackMayRequestAgainWithoutNesting) {
  ByteLimiter limiter(0);
  int calls = 0;
  int depth = 0;
  int deepest = 0;
  std::function<void(Lease)> again = [&](Lease) {
    deepest = std::max(deepest, ++depth);
    if (++calls < 1000) limiter.acquire_async(1, again);
    --depth;
  };
  limiter.acquire_async(1, again);
  EXPECT_EQ(calls, 1000);
  EXPECT_EQ(deepest, 1);
}

TEST(ByteLimiter, ACallbackThatWouldDeadlockIsTold) {
  ByteLimiter limiter(1);
  bool was_told = false;
  limiter.acquire_async(1, [&](Lease) {
    try {
      (void)limiter.acquire(1);
    } catch (const std::logic_error&) {
      was_told = true;
    }
  });
  EXPECT_TRUE(was_told);
}

TEST(ByteLimiter, LeasesAndCallbacksOutliveTheLimiter) {
  auto limiter = std::make_unique<ByteLimiter>(10);
  Lease held = limiter->acquire(10);
  std::uint64_t granted_bytes = 0;
  limiter->acquire_async(4, [&](Lease lease) { granted_bytes = lease.bytes(); });
  limiter.reset();
  held.release();
  EXPECT_EQ(granted_bytes, 4);
}

TEST(ByteLimiter, ManyThreadsNeverExceedTheLimitOrLoseARequest) {
  constexpr std::uint64_t kLimit = 1000;
  ByteLimiter limiter(kLimit);
  std::atomic<std::uint64_t> in_use = 0;
  std::atomic<int> excesses = 0;
  std::atomic<int> unanswered = 0;
  const auto use = [&](std::optional<Lease> lease) {
    --unanswered;
    if (!lease) return;
    if ((in_use += lease->bytes()) > kLimit) ++excesses;
    if (lease->bytes() % 64 == 0) std::this_thread::sleep_for(20us);
    in_use -= lease->bytes();
  };

  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int seed = 0; seed < 8; ++seed) {
    threads.emplace_back([&, seed] {
      std::mt19937_64 random(seed);
      for (int round = 0; round < 2000; ++round) {
        const std::uint64_t bytes = random() % (kLimit + 1);
        ++unanswered;
        switch (random() % 4) {
          case 0: use(limiter.acquire(bytes)); break;
          case 1: use(limiter.try_acquire(bytes)); break;
          case 2: use(limiter.try_acquire_for(bytes, 1us * (random() % 200))); break;
          default: limiter.acquire_async(bytes, use);
        }
      }
    });
  }
  threads.clear();

  EXPECT_EQ(excesses, 0);
  EXPECT_EQ(unanswered, 0);
  EXPECT_EQ(limiter.usage().leased_bytes, 0);
  EXPECT_EQ(limiter.usage().waiting_requests, 0);
}

}  // namespace
}  // namespace peakmark
