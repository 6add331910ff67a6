/* Builds a list of 1,500,000 nodes of 40 bytes, then frees nine nodes out of every ten.
 * Truth: peak heap 60,000,000 bytes in push; 1,500,000 allocations; 6,000,000 bytes leaked;
 * about 72,000,000 bytes resident, because each node occupies a 48-byte slot. */
#include "case.h"

struct node {
  struct node* next;
  char payload[32];
};

static NOINLINE struct node* push(struct node* head) {
  struct node* node = keep(malloc(sizeof *node));
  node->next = head;
  return node;
}

int main(void) {
  struct node* head = NULL;
  for (int i = 0; i < 1500000; i++) head = push(head);
  for (int i = 0; head != NULL; i++) {
    struct node* next = head->next;
    if (i % 10 != 0) free(head);
    head = next;
  }
  say("ok\n");
  return 0;
}
