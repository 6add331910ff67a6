/* Loads three plugins (this file with -DPLUGIN=name) in turn. They have the same layout, so each
 * lands where the last was unloaded. Each leaves a block behind; only the third stays loaded.
 * Truth: peak heap 67,000,029 bytes, most of it in plugin_b, which is unloaded by then. */
#include "case.h"

#include <dlfcn.h>

typedef void* (*entry_point)(size_t);

#ifdef PLUGIN
static NOINLINE void* PLUGIN(size_t size) { return keep(malloc(size)); }
entry_point entry = PLUGIN;
#else
int main(int argc, char** argv) {
  static const size_t size[] = {12000017, 38000009, 17000003};
  void* block[3];
  CHECK(argc == 4);
  for (size_t i = 0; i < hide_size(3); i++) {
    void* plugin = keep(dlopen(argv[i + 1], RTLD_NOW));
    entry_point* entry = keep(dlsym(plugin, "entry"));
    block[i] = (*entry)(size[i]);
    if (hide_size(i) < 2) CHECK(dlclose(plugin) == 0);
  }
  for (size_t i = 0; i < hide_size(3); i++) free(block[i]);
  say("ok\n");
  return 0;
}
#endif
