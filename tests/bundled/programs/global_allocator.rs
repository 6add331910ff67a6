// A global allocator that calls a prefixed jemalloc, in the manner of the jemallocator crate.
use std::alloc::{GlobalAlloc, Layout};

extern "C" {
    fn own_mallocx(size: usize, flags: i32) -> *mut u8;
    fn own_rallocx(block: *mut u8, size: usize, flags: i32) -> *mut u8;
    fn own_sdallocx(block: *mut u8, size: usize, flags: i32);
}

struct Jemalloc;

fn flags(layout: Layout) -> i32 {
    layout.align().trailing_zeros() as i32
}

unsafe impl GlobalAlloc for Jemalloc {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        own_mallocx(layout.size(), flags(layout))
    }
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        own_rallocx(block, size, flags(layout))
    }
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        own_sdallocx(block, layout.size(), flags(layout))
    }
}

#[global_allocator]
static ALLOCATOR: Jemalloc = Jemalloc;

fn main() {
    let mut rows: Vec<u64> = Vec::new();
    for row in 0..4 << 20 {
        rows.push(row); // holds
    }
    println!("{}", rows.iter().sum::<u64>());
}
