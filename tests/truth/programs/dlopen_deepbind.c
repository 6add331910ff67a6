/* Loads a plugin (this file with -DPLUGIN) with RTLD_DEEPBIND, which binds it straight to the C
 * library and to its own copy of a name that the host also exports. The plugin frees a block of
 * the host's, and the host frees one of the plugin's.
 * Truth: peak heap 45,000,030 bytes, most of it in plugin_exchange; no leak. */
#include "case.h"

#include <dlfcn.h>

#ifdef PLUGIN
volatile char defined_by = 'p';

NOINLINE void* plugin_exchange(void* old) {
  CHECK(defined_by == 'p');
  free(old);
  return keep(malloc(42000013));
}
#else
volatile char defined_by = 'h';

int main(int argc, char** argv) {
  CHECK(argc == 2);
  void* plugin = keep(dlopen(argv[1], RTLD_NOW | RTLD_DEEPBIND));
  void* (*exchange)(void*) = (void* (*)(void*))keep(dlsym(plugin, "plugin_exchange"));
  void* block = exchange(keep(malloc(25000009)));
  free(keep(malloc(3000017)));
  free(block);
  say("ok\n");
  return 0;
}
#endif
