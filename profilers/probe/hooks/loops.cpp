// The members of benchmark::State that bracket a timed loop. They are the same from version 1.5 on.
#include "probe/hooks/loops.hpp"

#include "probe/hooks/heap_hooks.hpp"
#include "probe/patching/detours.hpp"

namespace peakmark::probe {
namespace {

enum Member { kConstruct, kStart, kFinish, kPause, kResume, kSkipWithError, kSkipWithMessage };

/// The start of a benchmark::State, which inline code in each program relies on.
struct StateStart {
  std::int64_t iterations_left;
  std::int64_t batch_leftover;
  std::int64_t max_iterations;
};

constinit std::array<void*, kSkipWithMessage + 1> next_members{};
/// From version 1.8, the benchmark's name comes before its iterations.
constinit bool takes_name = false;

template <class... Arguments>
void call_member(Member member, Arguments... arguments) {
  reinterpret_cast<void (*)(Arguments...)>(next_members[member])(arguments...);
}

template <class Note>
void note_in_loop(Note note) {
  if (const Scope scope; scope.is_recording()) note(Scope::thread());
}

/// It takes more words than any version has parameters. The iterations are the library's to choose,
/// and only from 1.8 does it have a flag for them.
template <class... Rest>
void construct_state(Word state, Word first, Word second, Rest... rest) {
  note_in_loop([&](Thread& thread) {
    // The state that a benchmark's Setup and Teardown get has no timer, and runs no loop.
    const std::array after_second{rest...};
    if (after_second[takes_name ? 3 : 2] == 0) return;
    Word& iterations = takes_name ? second : first;
    const auto asked = static_cast<std::int64_t>(iterations);
    process.loop.add_thread(thread, asked);
    store(process.usual_key, 0);
    // The library insists that repetitions are alike. A loop that must last longer asks for more.
    if (settings.loop_iterations != 0 && asked == process.loop.first_asked_iterations()) {
      iterations = settings.loop_iterations;
    }
  });
  call_member(kConstruct, state, first, second, rest...);
}

void start_loop(StateStart* state) {
  call_member(kStart, state);
  note_in_loop([](Thread& thread) { process.loop.begin(thread); });
}

void finish_loop(StateStart* state) {
  note_in_loop([&](Thread& thread) {
    process.loop.finish(thread, state->max_iterations + state->batch_leftover);
  });
  call_member(kFinish, state);
}

void pause_loop(StateStart* state) {
  note_in_loop([](Thread& thread) { process.loop.set_timed(thread, false); });
  call_member(kPause, state);
}

void resume_loop(StateStart* state) {
  call_member(kResume, state);
  note_in_loop([](Thread& thread) { process.loop.set_timed(thread, true); });
}

/// Before 1.8, an error ahead of the loop was the only way to decline.
template <Member Which>
void skip_loop(StateStart* state, Word message) {
  note_in_loop([](Thread& /*thread*/) {
    const bool is_failure = Which == kSkipWithError && process.loop.has_begun();
    record_file.set_flag(is_failure ? record::kLoopFailed : record::kLoopSkipped);
  });
  call_member(Which, state, message);
}

/// The name comes after that of the class. A copy or a move takes a reference to one.
std::optional<std::pair<Member, void*>> member_named(std::string_view name) {
  const auto hook = [](Member member, auto* function) {
    return std::pair(member, reinterpret_cast<void*>(function));
  };
  if (name.starts_with("C1E") || name.starts_with("C2E")) {
    if (name.ends_with("S0_") && name.size() < 9) return std::nullopt;
    takes_name = std::string_view("lmxy").find(name[3]) == std::string_view::npos;
    return hook(kConstruct,
                construct_state<Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word>);
  }
  if (name == "16StartKeepRunningEv") return hook(kStart, start_loop);
  if (name == "17FinishKeepRunningEv") return hook(kFinish, finish_loop);
  if (name == "11PauseTimingEv") return hook(kPause, pause_loop);
  if (name == "12ResumeTimingEv") return hook(kResume, resume_loop);
  if (name.starts_with("13SkipWithErrorE")) return hook(kSkipWithError, skip_loop<kSkipWithError>);
  if (!name.starts_with("15SkipWithMessageE")) return std::nullopt;
  return hook(kSkipWithMessage, skip_loop<kSkipWithMessage>);
}

}  // namespace

void take_up_benchmark_library(const LoadedModule& module) {
  const ProcessScope scope;
  if (!scope.is_recording() || !settings.measures_loop || next_members[kStart] != nullptr) return;
  constexpr std::string_view kClass = "_ZN9benchmark5State";
  std::array<Detour, next_members.size()> detours{};
  const SymbolFile file(module);
  file.for_each_function(
      [&](const NamedFunction& function) {
        std::string_view name = function.name;
        name.remove_prefix(kClass.size());
        // A compiler's clone, such as NAME.cold, has other parameters.
        if (name.find('.') != std::string_view::npos) return;
        if (const auto found = member_named(name)) {
          const auto [member, hook] = *found;
          detours[member] = {.function = function, .hook = hook, .next = &next_members[member]};
        }
      },
      kClass);
  if (detours[kStart].hook == nullptr) return;
  record_file.set_flag(record::kHasLoops);
  if (detours[kConstruct].hook == nullptr || detours[kFinish].hook == nullptr) return;
  // The linker may have dropped those that the program does not call.
  auto* const end = std::remove_if(detours.begin(), detours.end(),
                                   [](const Detour& one) { return one.hook == nullptr; });
  AddressRange pages;
  if (install_detours(module, {detours.begin(), end}, pages)) {
    record_file.set_flag(record::kLoopsHooked);
  }
}

}  // namespace peakmark::probe
