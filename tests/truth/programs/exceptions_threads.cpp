// Four threads each throw 1,000 exceptions through frames that own memory. Each then throws one
// that carries 11,000,027 bytes to the main thread, where it is rethrown and destroyed.
// Truth: peak heap 44,000,108 bytes in throw_with_payload; no leak.
#include "case.h"

#include <exception>
#include <memory>
#include <stdexcept>
#include <thread>

struct Failure {
  std::shared_ptr<char[]> payload;
};

static NOINLINE void throw_through(int depth) {
  std::unique_ptr<char[]> owned(static_cast<char*>(keep(new char[10007])));
  if (depth == 0) throw std::runtime_error("a message that needs a block of its own");
  if (depth > 0) throw_through(depth - 1);
}

static NOINLINE void throw_with_payload() {
  throw Failure{std::shared_ptr<char[]>(static_cast<char*>(keep(new char[11000027])))};
}

static void worker(std::exception_ptr* result) {
  for (int i = 0; i < 1000; i++) {
    try {
      throw_through(4);
    } catch (const std::runtime_error&) {
    }
  }
  try {
    throw_with_payload();
  } catch (...) {
    *result = std::current_exception();
  }
}

int main() {
  std::exception_ptr result[4];
  std::thread thread[4];
  for (int i = 0; i < 4; i++) thread[i] = std::thread(worker, &result[i]);
  for (auto& t : thread) t.join();
  for (auto& r : result) {
    try {
      std::rethrow_exception(r);
    } catch (const Failure&) {
      say("caught\n");
    }
  }
}
