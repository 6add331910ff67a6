/* Loads a plugin (this file with -DPLUGIN) by its bare name. Only the executable's own RUNPATH
 * leads to it, so the load works only if dlopen sees the executable as its caller.
 * Truth: peak heap 28,000,003 bytes in private_work. */
#include "case.h"

#include <dlfcn.h>

#ifdef PLUGIN
NOINLINE void private_work(void) { free(keep(malloc(28000003))); }
#else
int main(void) {
  void* plugin = dlopen("libprivate_plugin.so", RTLD_NOW);
  CHECK(plugin != NULL);
  ((void (*)(void))keep(dlsym(plugin, "private_work")))();
  say("ok\n");
  return 0;
}
#endif
