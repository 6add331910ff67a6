/* memory HOW MIB [COUNT [SECONDS]]: takes memory in one of the ways that a container is charged
 * for, or is not, and keeps it for a moment. Exit code 99 means a failed request. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#ifdef __clang__
#define OWN_FRAME __attribute__((noinline))
#else
#define OWN_FRAME __attribute__((noipa))
#endif

enum { WRITABLE = PROT_READ | PROT_WRITE, PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS };

static size_t bytes;
static int count;
static useconds_t stay_microseconds = 500000;
static char* volatile last_block;
static pthread_barrier_t all_there;

static void stay(void) { usleep(stay_microseconds); }

static void check(int is_fine) {
  if (!is_fine) _exit(99);
}

static char* touch(void* block, size_t size) {
  check(block != NULL && block != MAP_FAILED);
  memset(block, 1, size);
  __asm__ volatile("" : : "r"(block) : "memory");
  return block;
}

static void read_pages(const volatile char* pages, size_t size) {
  for (size_t at = 0; at < size; at += 4096) (void)pages[at];
}

static OWN_FRAME void take_heap(size_t size) { last_block = touch(malloc(size), size); }
static OWN_FRAME void take_more(size_t size) { last_block = touch(malloc(size), size); }
static OWN_FRAME void reserve_heap(size_t size) { last_block = calloc(1, size); }
static OWN_FRAME void grow_block(size_t size) {
  last_block = touch(realloc(last_block, size), size);
}
static OWN_FRAME void map_pages(size_t size, int flags) {
  last_block = mmap(NULL, size, WRITABLE, flags, -1, 0);
}

static OWN_FRAME void map_file(int file, int flags) {
  check(ftruncate(file, (off_t)bytes) == 0);
  last_block = touch(mmap(NULL, bytes, WRITABLE, flags, file, 0), bytes);
  close(file);
}

static OWN_FRAME void attach_segment(void) {
  const int id = shmget(IPC_PRIVATE, bytes, 0600);
  void* const segment = shmat(id, NULL, 0);
  shmctl(id, IPC_RMID, NULL);
  last_block = touch(segment, bytes);
}

static int fill(int file, size_t size) {
  static char block[1 << 16];
  for (size_t done = 0; done < size; done += sizeof block) {
    check(write(file, block, sizeof block) == sizeof block);
  }
  return file;
}

static int nameless_file(const char* folder) { return open(folder, O_TMPFILE | O_RDWR, 0600); }

static char* map_disk_file(size_t size) {
  const int file = fill(nameless_file("."), size);
  char* const pages = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);
  read_pages(pages, size);
  return pages;
}

static void free_lazily(void) {
  map_pages(bytes, PRIVATE);
  for (size_t at = 0; at < bytes; at += 32 * MIB) {
    touch(last_block + at, 32 * MIB);
    usleep(50000);
    madvise(last_block + at, 32 * MIB, MADV_FREE);
    usleep(50000);
  }
}

static void* take_small_blocks(void* unused) {
  for (size_t done = 0; done < bytes; done += 4000) take_heap(4000);
  return unused;
}

/* One block in a hundred stays, so the allocator can give none of the pages back. */
static void* leave_holes(void* unused) {
  const size_t blocks = bytes / 1000;
  char** const all = malloc(blocks * sizeof *all);
  for (size_t i = 0; i < blocks; ++i) all[i] = touch(malloc(1000), 1000);
  for (size_t i = 0; i < blocks; ++i) {
    if (i % 100 != 99) free(all[i]);
  }
  free(all);
  return unused;
}

static void* use_stack(void* unused) {
  char frame[bytes / count];
  touch(frame, sizeof frame);
  pthread_barrier_wait(&all_there);
  stay();
  return unused;
}

static void run_threads(int number, void* (*work)(void*)) {
  pthread_t threads[number];
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, MIB);
  pthread_barrier_init(&all_there, NULL, number);
  for (int i = 0; i < number; ++i) check(pthread_create(&threads[i], &small, work, NULL) == 0);
  for (int i = 0; i < number; ++i) pthread_join(threads[i], NULL);
}

static void work_alone(int index) {
  (void)index;
  take_heap(bytes);
}
static void do_nothing(int index) { (void)index; }
static void write_over_all(int index) {
  (void)index;
  touch(last_block, bytes);
}
static void write_own_part(int index) { touch(last_block + bytes / count * index, bytes / count); }

/* They end together, once all have done their work. */
static void run_children(void (*work)(int)) {
  int ready[2];
  int leave[2];
  char sign = 0;
  check(pipe(ready) == 0 && pipe(leave) == 0);
  for (int i = 0; i < count; i++) {
    if (fork() != 0) continue;
    close(leave[1]);
    work(i);
    check(write(ready[1], &sign, 1) == 1);
    close(ready[1]);
    _exit(read(leave[0], &sign, 1) != 0);
  }
  close(ready[1]);
  for (int i = 0; i < count; i++) check(read(ready[0], &sign, 1) == 1);
  stay();
  close(leave[1]);
  for (int status = 0; wait(&status) > 0;) check(status == 0);
}

static void fill_in_turns(void) {
  map_pages(bytes, MAP_SHARED | MAP_ANONYMOUS);
  for (int i = 0; i < count; ++i) {
    if (fork() == 0) write_own_part(i), stay(), _exit(0);
    wait(NULL);
  }
}

static void slide_a_window(void) {
  map_pages(10 * bytes, MAP_SHARED | MAP_ANONYMOUS);
  for (size_t at = 0; at < 10 * bytes; at += bytes) {
    touch(last_block + at, bytes);
    usleep(50000);
    madvise(last_block + at, bytes, MADV_REMOVE);
  }
}

static void outlive_a_worker(void) {
  if (fork() == 0) {
    take_heap(bytes);
    stay();
    _exit(0);
  }
  wait(NULL);
}

static void wait_to_be_killed(void) {
  FILE* const file = fopen("pid", "w");
  check(fprintf(file, "%d", getpid()) > 0 && fclose(file) == 0 && rename("pid", "ready") == 0);
  sleep(60);
}

static void* take_heap_late(void* unused) {
  usleep(100000);
  take_heap(bytes);
  stay();
  return unused;
}

static void outlive_first_thread(void) {
  pthread_t other;
  pthread_create(&other, NULL, take_heap_late, NULL);
  pthread_exit(NULL);
}

int main(int argc, char** argv) {
  bytes = strtoul(argv[2], NULL, 10) * MIB;
  count = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
  if (argc > 4) stay_microseconds = strtoul(argv[4], NULL, 10) * 1000000;
#define IS(how) (strcmp(argv[1], how) == 0)
  // clang-format off
  if (IS("exit-at-peak")) return take_heap(bytes), 0;
  if (IS("workers")) return run_children(work_alone), 0;
  if (IS("inherited")) return take_heap(bytes), run_children(do_nothing), 0;
  if (IS("copied")) return take_heap(bytes), run_children(write_over_all), 0;
  if (IS("shared-by-forks")) return map_pages(bytes, MAP_SHARED | MAP_ANONYMOUS), run_children(write_own_part), 0;
  if (IS("stacks")) return run_threads(count, use_stack), 0;
  if (IS("lost-worker")) return outlive_a_worker(), 0;

  if (IS("heap")) take_heap(bytes);
  else if (IS("spike")) take_heap(bytes), free(last_block);
  else if (IS("late-spike")) reserve_heap(1024 * MIB), sleep(2), take_heap(bytes), free(last_block);
  else if (IS("spike-below-files")) munmap(map_disk_file(2 * bytes), 2 * bytes), take_heap(bytes), free(last_block);
  else if (IS("file-spike")) munmap(map_disk_file(bytes), bytes);
  else if (IS("second-stage")) take_more(bytes * 9 / 10), stay(), free(last_block), take_heap(bytes), free(last_block);
  else if (IS("shared-spike")) map_pages(bytes, MAP_SHARED | MAP_ANONYMOUS), munmap(touch(last_block, bytes), bytes);
  else if (IS("shared-sparse")) map_pages(MIB << 22, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE), touch(last_block, bytes / 16), take_heap(bytes);
  else if (IS("shared-in-turns")) fill_in_turns(), take_heap(bytes);
  else if (IS("shared-window")) slide_a_window();
  else if (IS("resized")) for (size_t size = MIB; size <= bytes; size *= 2) grow_block(size);
  else if (IS("mapped")) map_pages(bytes, PRIVATE), touch(last_block, bytes);
  else if (IS("sparse")) map_pages(MIB << 20, PRIVATE | MAP_NORESERVE), touch(last_block + (MIB << 19), bytes);
  else if (IS("reserved")) map_pages(1024 * MIB, PRIVATE), take_heap(bytes);
  else if (IS("only-read")) reserve_heap(4 * bytes), read_pages(last_block, 4 * bytes), take_heap(bytes);
  else if (IS("memfd-mapped")) map_file(memfd_create("data", 0), MAP_SHARED);
  else if (IS("memfd-written")) fill(memfd_create("data", 0), bytes);
  else if (IS("tmpfs-written")) fill(nameless_file("/dev/shm"), bytes);
  else if (IS("private-file")) map_file(nameless_file("."), MAP_PRIVATE);
  else if (IS("sysv")) attach_segment();
  else if (IS("disk-read")) map_disk_file(bytes);
  else if (IS("lazily-freed")) free_lazily();
  else if (IS("thread")) run_threads(1, take_small_blocks);
  else if (IS("first-thread-ends")) outlive_first_thread();
  else if (IS("tiny-blocks")) for (size_t done = 0; done < bytes; done += 32) take_heap(24);
  else if (IS("holes")) leave_holes(NULL), take_more(bytes / 4);
  else if (IS("arena-holes")) run_threads(1, leave_holes), take_more(bytes / 4);
  else if (IS("until-killed")) take_heap(bytes), wait_to_be_killed();
  else return 2;
  // clang-format on
  stay();
  return 0;
}
