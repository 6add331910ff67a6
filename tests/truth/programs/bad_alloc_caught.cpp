// Asks operator new for more than any address space. Its new-handler runs once and gives up a
// reserve, std::bad_alloc is caught, and the program goes on with a smaller plan.
// Truth: peak heap 36,000,007 bytes in modest_plan;
// the request for 200,000,000,000,003 bytes fails in greedy_plan.
#include "case.h"

#include <new>

static char* reserve;

static void give_up_reserve() {
  delete[] reserve;
  say("handler\n");
  std::set_new_handler(nullptr);
}

static NOINLINE void* greedy_plan() { return keep(new char[hide_size(200000000000003)]); }
static NOINLINE void* modest_plan() { return keep(new char[36000007]); }

int main() {
  reserve = static_cast<char*>(keep(new char[10000019]));
  std::set_new_handler(give_up_reserve);
  try {
    greedy_plan();
    return 98;
  } catch (const std::bad_alloc&) {
    say("caught\n");
  }
  delete[] static_cast<char*>(modest_plan());
}
