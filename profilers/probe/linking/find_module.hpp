// Which module an address is in. Before 2.35, glibc answers that only under a lock, which a thread
// that allocates may hold while it waits for the probe. So there the probe keeps a list of its own.
#pragma once

#include "probe/linking/glibc_only.hpp"

namespace peakmark::probe {

/// It takes no lock, and calls nothing that another library replaces.
bool find_module(const void* address, dl_find_object& found);

/// For an address that is known to be in a library, before any is listed or any thread has started.
/// It gives only the start and the link map.
dl_find_object find_library_at_start(const void* address);

/// These keep the list, and take the loader's lock.
void list_opened_modules();
void unlist_closed_modules();

}  // namespace peakmark::probe
