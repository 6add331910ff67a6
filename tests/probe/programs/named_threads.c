// Threads that allocate from one stack under different names. Usage: named_threads WAY
#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct Job {
  const char* own_name;
  int by_prctl;
  int blocks;
  struct Job* child;
  sem_t has_begun, may_go_on;
};

static void* volatile latest;

__attribute__((noinline)) static void take(int blocks) {
  for (int i = 0; i < blocks; ++i) latest = malloc(100);
}

static void run(struct Job* job, const char* given_name);

static void* work(void* argument) {
  struct Job* const job = argument;
  // Enough of them that the probe knows the stack without unwinding it.
  for (int round = 0; round < 2; ++round) {
    take(round == 0 ? 5000 : job->blocks);
    if (round == 1) break;
    sem_post(&job->has_begun);
    sem_wait(&job->may_go_on);
    if (job->own_name && job->by_prctl) prctl(PR_SET_NAME, job->own_name);
    if (job->own_name && !job->by_prctl) pthread_setname_np(pthread_self(), job->own_name);
  }
  if (job->child) run(job->child, NULL);
  return NULL;
}

static void run(struct Job* job, const char* given_name) {
  pthread_t thread = 0;
  sem_init(&job->has_begun, 0, 0);
  sem_init(&job->may_go_on, 0, 0);
  pthread_create(&thread, NULL, work, job);
  sem_wait(&job->has_begun);
  if (given_name) pthread_setname_np(thread, given_name);
  sem_post(&job->may_go_on);
  pthread_join(thread, NULL);
}

static void every_way(void) {
  run(&(struct Job){.own_name = "itself", .blocks = 1}, NULL);
  free(latest);
  run(&(struct Job){.own_name = "longer than the kernel keeps", .by_prctl = 1, .blocks = 2}, NULL);
  run(&(struct Job){.blocks = 3}, "by its creator");
  run(&(struct Job){.own_name = "parent", .blocks = 4, .child = &(struct Job){.blocks = 5}}, NULL);
  run(&(struct Job){.own_name = "refused, as it is too long", .blocks = 6}, NULL);
  run(&(struct Job){.blocks = 7}, NULL);
}

static void without_end(void) {
  for (int i = 0; i < 3000; ++i) {
    char name[16];
    if (i < 2000) snprintf(name, sizeof name, "request-%d", i);
    if (i >= 2000) snprintf(name, sizeof name, "%c%c%c", 'a' + i % 26, 'a' + i / 26 % 26, 'z');
    pthread_setname_np(pthread_self(), name);
    take(1);
  }
}

static void in_a_fork(void) {
  prctl(PR_SET_NAME, "before the fork");
  if (fork() == 0) take(8);
  wait(NULL);
}

int main(int count, char** words) {
  if (count != 2) return 2;
  if (strcmp(words[1], "every-way") == 0) every_way();
  if (strcmp(words[1], "without-end") == 0) without_end();
  if (strcmp(words[1], "in-a-fork") == 0) in_a_fork();
  return 0;
}
