// usage: cuda_scenes SCENE [ROUTE]. Plays a scene on the simulated driver, then prints the driver's
// ledger and enters the phase "end".
#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string_view>
#include <thread>
#include <vector>

#include "../../../bench/sdk/include/peakmark/phase.hpp"
#include "simulated_driver.hpp"

namespace {

constexpr size_t kMiB = 1 << 20;
constexpr int kRoutes = 4;

// NOLINTBEGIN(bugprone-macro-parentheses)
struct Driver {
#define MEMBER(symbol, name, version, parameters) int(*symbol) parameters = ::symbol;
  DRIVER_FUNCTIONS(MEMBER)
};

void* find(int route, const char* symbol, const char* name, int version) {
  if (route == 1) return dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
  const Id flags = std::string_view(symbol).ends_with("_ptsz") ? 2 : 0;
  void* found = nullptr;
  if (route == 2) return cuGetProcAddress_v2(name, &found, version, flags, nullptr), found;
  // As the runtime does, and here through both versions.
  using Old = decltype(cuGetProcAddress);
  using New = decltype(cuGetProcAddress_v2);
  void* const first = find(1, "cuGetProcAddress_v2", "", 0);
  reinterpret_cast<New*>(first)("", &found, 12000, 0, nullptr);
  reinterpret_cast<New*>(first)("cuGetProcAddress", &found, 11030, 0, nullptr);
  reinterpret_cast<Old*>(found)("cuGetProcAddress", &found, 13000, 0);
  return reinterpret_cast<New*>(found)(name, &found, version, flags, nullptr), found;
}

Driver driver_by(int route) {
  Driver driver;
#define FIND(symbol, name, version, parameters) \
  driver.symbol = reinterpret_cast<int(*) parameters>(find(route, #symbol, #name, version));
  if (route != 0) {
    DRIVER_FUNCTIONS(FIND)
  }
  return driver;
}
// NOLINTEND(bugprone-macro-parentheses)

void expect(int result, int wanted = 0) {
  if (result == wanted) return;
  std::fprintf(stderr, "a call gave %d instead of %d\n", result, wanted);
  std::exit(1);
}

Id hold_linear(const Driver& d, size_t bytes) {
  Id address = 0;
  expect(d.cuMemAlloc_v2(&address, bytes));
  return address;
}

void linear(const Driver& d) {
  Id rows = 0, other = 0;
  size_t pitch = 0;
  expect(d.cuMemFree_v2(hold_linear(d, 2 * kMiB)));
  hold_linear(d, 3 * kMiB);
  expect(d.cuMemAllocPitch_v2(&rows, &pitch, 1000, 1024, 4));
  expect(d.cuMemFree_v2(rows));
  expect(d.cuMemFree_v2(rows), 1);
  expect(d.cuMemAlloc_v2(&other, 0), 1);
  expect(d.cuMemAlloc_v2(nullptr, kMiB), 1);
  expect(d.cuMemAlloc_v2(&other, 2 * kDeviceBytes), 2);
}

void apart(const Driver& d) {
  Id address = 0;
  const Properties on_host{.location_type = 2};
  expect(d.cuMemAllocManaged(&address, 7 * kMiB, 1));
  expect(d.cuMemFree_v2(address));
  expect(d.cuMemAllocHost_v2(&address, 1 * kMiB));
  expect(d.cuMemFree_v2(address), 1);
  expect(d.cuMemHostAlloc(&address, 2 * kMiB, 0));
  expect(d.cuMemHostRegister_v2(0x7000'0000'0000, 4 * kMiB, 0));
  expect(d.cuMemCreate(&address, 8 * kMiB, &on_host, 0));
  expect(d.cuMemHostUnregister(0x7000'0000'0000));
}

void primary(const Driver& d) {
  Id context = 0, address = 0;
  for (int user = 0; user < 2; ++user) expect(d.cuDevicePrimaryCtxRetain(&context, 1));
  expect(d.cuCtxSetCurrent(context));
  expect(d.cuMemAllocAsync(&address, 1 * kMiB, 0));
  for (const auto reset : {d.cuDevicePrimaryCtxReset, d.cuDevicePrimaryCtxReset_v2}) {
    hold_linear(d, 2 * kMiB);
    hold_linear(d, 2 * kMiB);
    expect(reset(1));
  }
  hold_linear(d, 4 * kMiB);
  expect(d.cuDevicePrimaryCtxRelease(1));
  hold_linear(d, 2 * kMiB);
  expect(d.cuDevicePrimaryCtxRelease_v2(1));
}

void detach(const Driver& d) {
  Id context = 0;
  expect(d.cuCtxAttach(&context, 0));
  hold_linear(d, 1 * kMiB);
  expect(d.cuCtxDetach(context));
  hold_linear(d, 2 * kMiB);
  expect(d.cuCtxDetach(context));
}

void virtual_memory(const Driver& d) {
  const Properties on_device;
  Id handle = 0;
  for (const Id address : {Id{64} * kMiB, Id{66} * kMiB}) {
    expect(d.cuMemCreate(&handle, 2 * kMiB, &on_device, 0));
    expect(d.cuMemMap(address, 2 * kMiB, 0, handle, 0));
    expect(d.cuMemRelease(handle));
  }
  expect(d.cuMemRetainAllocationHandle(&handle, 65 * kMiB));
  expect(d.cuMemUnmap(64 * kMiB, 4 * kMiB));
}

/// Takes `bytes` twice over and frees one of the blocks. Gives the other's address.
Id make_graph(const Driver& d, size_t bytes, Id& executable) {
  Id scratch = 0, result = 0, graph = 0;
  expect(d.cuStreamBeginCapture_v2(kThreadStream, 0));
  expect(d.cuMemAllocAsync_ptsz(&scratch, bytes, 0));
  expect(d.cuMemAllocAsync(&result, bytes, kThreadStream));
  expect(d.cuMemFreeAsync_ptsz(scratch, 0));
  expect(d.cuStreamEndCapture(kThreadStream, &graph));
  expect(d.cuGraphInstantiateWithFlags(&executable, graph, 1));
  return result;
}

void graphs(const Driver& d) {
  Id executable = 0;
  make_graph(d, 100 * kMiB, executable);
  make_graph(d, 3 * kMiB, executable);
  for (int launch = 0; launch < 3; ++launch) expect(d.cuGraphLaunch(executable, 0));
}

/// Under a limit of 4 MiB, every class is refused, and what fits exactly is not.
void refusals(const Driver& d) {
  Id name = 0, pool = 0, executable = 0;
  size_t pitch = 0;
  const Properties on_device;
  const Shape2 shape{1024, 1025, 1, 1};
  hold_linear(d, 3 * kMiB);
  expect(d.cuMemPoolCreate(&pool, &on_device));
  expect(d.cuMemAllocAsync(&name, kMiB + 1, 0), 2);
  expect(d.cuMemAllocFromPoolAsync_ptsz(&name, kMiB + 1, pool, 0), 2);
  expect(d.cuMemCreate(&name, 2 * kMiB, &on_device, 0), 2);
  expect(d.cuArrayCreate_v2(&name, &shape), 2);
  expect(d.cuMemAllocPitch_v2(&name, &pitch, 513, 1025, 4), 2);
  make_graph(d, kMiB / 2 + 1, executable);
  expect(d.cuGraphLaunch(executable, 0), 2);
  expect(d.cuMemAllocManaged(&name, 9 * kMiB, 1));
  expect(d.cuMemAllocHost_v2(&name, 9 * kMiB));
  expect(d.cuMemAlloc_v2(&name, SIZE_MAX), 2);
  expect(d.cuMemFree_v2(hold_linear(d, kMiB)));
  expect(d.cuMemAlloc_v2(&name, 2 * kMiB), 2);
}

void killed(const Driver& d) {
  const peakmark::Phase phase("fatal");
  hold_linear(d, 5 * kMiB);
  simulated_report();
  std::raise(SIGKILL);
}

void waiting_free(const Driver& d) {
  const Id address = hold_linear(d, kMiB);
  simulated_hold_next_free();
  std::thread other([&] {
    while (!simulated_free_is_waiting()) std::this_thread::yield();
    hold_linear(d, kMiB);
  });
  expect(d.cuMemFree_v2(address));
  other.join();
}

void forked(const Driver& d) {
  const Id address = hold_linear(d, 4 * kMiB);
  if (fork() == 0) {
    expect(d.cuMemFree_v2(address));
    hold_linear(d, kMiB);
    _exit(0);
  }
  wait(nullptr);
}

/// One thread's random operations, each through a random route.
class Wanderer {
 public:
  Wanderer(const std::vector<Driver>& drivers, int number)
      : drivers_(drivers), random_(number), next_address_(Id(number + 1) << 44) {
    expect(d().cuCtxCreate_v2(&context_, 0, number % 2));
    for (int i = 0; i < 3; ++i) expect(d().cuMemPoolCreate(&pools_[i], &kPlaces[i]));
  }

  void step() {
    if (below(1000) == 0) return change_context();
    if (below(100) >= live_.size()) return allocate(1 + below(kMiB));
    std::swap(live_[below(live_.size())], live_.back());
    expect(live_.back().free());
    live_.pop_back();
  }

 private:
  struct Live {
    bool is_the_contexts;
    std::function<int()> free;
  };
  static constexpr Properties kPlaces[] = {{.location = 0}, {.location = 1}, {.location_type = 2}};

  size_t below(size_t end) { return random_() % end; }
  const Driver& d() { return drivers_[below(kRoutes)]; }

  void change_context() {
    expect(d().cuCtxDestroy_v2(context_));
    std::erase_if(live_, [](const Live& live) { return live.is_the_contexts; });
    expect(d().cuCtxCreate_v2(&context_, 0, static_cast<int>(below(2))));
  }

  void keep(int result, const Id& name, int (*Driver::*free)(Id), bool is_the_contexts = true) {
    expect(result);
    live_.push_back({is_the_contexts, [=, this] { return (d().*free)(name); }});
  }

  void keep_ordered(int result, const Id& address) {
    expect(result);
    live_.push_back({false, [=, this] {
                       if (below(3) == 0) return d().cuMemFree_v2(address);
                       return (below(2) == 0 ? d().cuMemFreeAsync : d().cuMemFreeAsync_ptsz)(
                           address, 0);
                     }});
  }

  void map(Id handle, size_t bytes) {
    const Id address = next_address_ += kMiB;
    expect(d().cuMemMap(address, bytes, 0, handle, 0));
    live_.push_back({false, [=, this] { return d().cuMemUnmap(address, bytes); }});
    Id again = 0;
    if (below(4) != 0) return;
    keep(d().cuMemRetainAllocationHandle(&again, address), again, &Driver::cuMemRelease, false);
  }

  void allocate(size_t bytes) {
    Id name = 0, executable = 0;
    size_t pitch = 0;
    const Id pool = pools_[below(3)];
    const Shape2 flat{1 + below(300), below(300), 0x20, 2};
    const Shape3 deep{1 + below(60), 1 + below(60), below(60), 1, 4, 0};
    switch (below(17)) {
      case 0: return keep(d().cuMemAlloc_v2(&name, bytes), name, &Driver::cuMemFree_v2);
      case 1:
        return keep(d().cuMemAllocPitch_v2(&name, &pitch, flat.width, deep.width, 4), name,
                    &Driver::cuMemFree_v2);
      case 2: return keep(d().cuMemAllocManaged(&name, bytes, 1), name, &Driver::cuMemFree_v2);
      case 3: return keep(d().cuMemAllocHost_v2(&name, bytes), name, &Driver::cuMemFreeHost);
      case 4: return keep(d().cuMemHostAlloc(&name, bytes, 0), name, &Driver::cuMemFreeHost);
      case 5:
        name = next_address_ += kMiB;
        return keep(d().cuMemHostRegister_v2(name, bytes, 0), name, &Driver::cuMemHostUnregister);
      case 6: return keep_ordered(d().cuMemAllocAsync(&name, bytes, 0), name);
      case 7: return keep_ordered(d().cuMemAllocAsync_ptsz(&name, bytes, 0), name);
      case 8: return keep_ordered(d().cuMemAllocFromPoolAsync(&name, bytes, pool, 0), name);
      case 9: return keep_ordered(d().cuMemAllocFromPoolAsync_ptsz(&name, bytes, pool, 0), name);
      case 10: return keep_ordered(d().cuMemPoolImportPointer(&name, pool, nullptr), name);
      case 11: return keep(d().cuArrayCreate_v2(&name, &flat), name, &Driver::cuArrayDestroy);
      case 12: return keep(d().cuArray3DCreate_v2(&name, &deep), name, &Driver::cuArrayDestroy);
      case 13:
        return keep(d().cuMipmappedArrayCreate(&name, &deep, deep.width >= 4 ? 3 : 1), name,
                    &Driver::cuMipmappedArrayDestroy);
      case 14:
        name = make_graph(d(), bytes, executable);
        keep_ordered((below(2) == 0 ? d().cuGraphLaunch : d().cuGraphLaunch_ptsz)(executable, 0),
                     name);
        return expect(d().cuGraphExecDestroy(executable));
      case 15:
        keep(d().cuMemImportFromShareableHandle(&name, nullptr, 1), name, &Driver::cuMemRelease,
             false);
        return map(name, 4096);
      default:
        keep(d().cuMemCreate(&name, bytes, &kPlaces[below(3)], 0), name, &Driver::cuMemRelease,
             false);
        for (size_t count = below(3); count > 0; --count) map(name, bytes);
    }
  }

  const std::vector<Driver>& drivers_;
  std::mt19937_64 random_;
  Id next_address_;
  Id context_ = 0;
  Id pools_[3] = {};
  std::vector<Live> live_;
};

/// The hook's turns lapse by the clock, which would leave it to the machine's load whether any
/// does.
enum class Lapse { by_the_clock, never, at_once };
Lapse lapse = Lapse::by_the_clock;

template <Lapse When>
void wander(const Driver&) {
  lapse = When;
  const std::vector<Driver> drivers = {driver_by(0), driver_by(1), driver_by(2), driver_by(3)};
  std::vector<std::thread> threads(8);
  for (int number = 0; number < 8; ++number) {
    threads[number] = std::thread([&, number] {
      Wanderer wanderer(drivers, number);
      for (int step = 0; step < 12'500; ++step) wanderer.step();
    });
  }
  for (std::thread& thread : threads) thread.join();
}

}  // namespace

extern "C" int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock,
                                       const timespec* end) noexcept {
  if (lapse == Lapse::never) return pthread_mutex_lock(mutex);
  if (lapse == Lapse::at_once) return pthread_mutex_trylock(mutex) == 0 ? 0 : ETIMEDOUT;
  void* const real = dlsym(RTLD_NEXT, "pthread_mutex_clocklock");
  return reinterpret_cast<decltype(&pthread_mutex_clocklock)>(real)(mutex, clock, end);
}

int main(int count, char** arguments) {
  const std::pair<std::string_view, void (*)(const Driver&)> scenes[] = {
      {"linear", linear},
      {"apart", apart},
      {"primary", primary},
      {"detach", detach},
      {"graphs", graphs},
      {"virtual", virtual_memory},
      {"killed", killed},
      {"refusals", refusals},
      {"waiting_free", waiting_free},
      {"forked", forked},
      {"wander", wander<Lapse::never>},
      {"jostle", wander<Lapse::at_once>}};
  const Driver driver = driver_by(count > 2 ? std::atoi(arguments[2]) : 0);
  Id context = 0;
  expect(driver.cuCtxCreate_v2(&context, 0, 0));
  for (const auto& [name, play] : scenes) {
    if (name == arguments[1]) play(driver);
  }
  simulated_report();
  const peakmark::Phase phase("end");
}
