//! Gives each thread the blocks that it has just freed, since those are still in its caches.
//!
//! Passes make and drop small tables all the time. mimalloc hands a freed block out again only when the rest of its
//! page is used up, so each table would start with cache misses.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;
use std::ptr::null_mut;

use mimalloc::MiMalloc;

/// Blocks of these sizes are rounded up to a power of two, and recycled. Each is aligned to the least.
const LEAST: usize = 16;
const MOST: usize = 128 << 10;
/// What a thread keeps of each size: no more than this many blocks, and this many bytes.
const KEPT_BLOCKS: usize = 64;
const KEPT_BYTES: usize = 4 * MOST;

/// The global allocator of the `irmill` binary.
pub struct Recycler;

/// Free blocks of one size. Each starts with the address of the next.
struct Stack {
    top: Cell<*mut u8>,
    height: Cell<usize>,
}

/// By the logarithm of the size.
struct Stacks([Stack; MOST.ilog2() as usize + 1]);

thread_local! {
    static STACKS: Stacks = const { Stacks([const { Stack { top: Cell::new(null_mut()), height: Cell::new(0) } }; _]) };
}

/// What is asked of mimalloc for a layout that is recycled.
#[inline]
fn rounded(layout: Layout) -> Option<Layout> {
    let is_recycled = layout.size() <= MOST && layout.align() <= LEAST;
    is_recycled.then(|| Layout::from_size_align(layout.size().max(LEAST).next_power_of_two(), LEAST).ok())?
}

#[allow(unsafe_code)]
impl Stacks {
    #[inline]
    fn pop(&self, size: usize) -> Option<*mut u8> {
        let Stack { top, height } = &self.0[size.trailing_zeros() as usize];
        height.set(height.get().checked_sub(1)?);
        // SAFETY: the stack is not empty, and `push` wrote an address into its top block, which nothing else owns.
        Some(top.replace(unsafe { top.get().cast::<*mut u8>().read() }))
    }

    /// Says whether the block was taken.
    ///
    /// # Safety
    /// The caller gives up a block that mimalloc made for a [`rounded`] layout of this size.
    #[inline]
    unsafe fn push(&self, size: usize, block: *mut u8) -> bool {
        let Stack { top, height } = &self.0[size.trailing_zeros() as usize];
        let has_room = height.get() < KEPT_BLOCKS && height.get() * size < KEPT_BYTES;
        if has_room {
            height.set(height.get() + 1);
            // SAFETY: the block is ours now, and its size and alignment suit an address.
            unsafe { block.cast::<*mut u8>().write(top.replace(block)) };
        }
        has_room
    }
}

#[allow(unsafe_code)]
impl Drop for Stacks {
    fn drop(&mut self) {
        for layout in (LEAST.ilog2()..=MOST.ilog2()).flat_map(|log| Layout::from_size_align(1 << log, LEAST)) {
            while let Some(block) = self.pop(layout.size()) {
                // SAFETY: mimalloc made it for this layout.
                unsafe { MiMalloc.dealloc(block, layout) };
            }
        }
    }
}

// SAFETY: every block is mimalloc's, made for the `rounded` layout if there is one, and that covers the layout asked
// for. A block is on one stack or with one owner. `try_with` fails once a thread's stacks are dropped, and it never
// calls the global allocator.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Recycler {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let rounded = rounded(layout);
        let recycled = rounded.and_then(|rounded| STACKS.try_with(|stacks| stacks.pop(rounded.size())).ok()?);
        // SAFETY: neither layout is empty.
        recycled.unwrap_or_else(|| unsafe { MiMalloc.alloc(rounded.unwrap_or(layout)) })
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let rounded = rounded(layout);
        // SAFETY: the caller gives up a block that `alloc` returned for this layout.
        unsafe {
            if !rounded.is_some_and(|rounded| STACKS.try_with(|stacks| stacks.push(rounded.size(), block)) == Ok(true))
            {
                MiMalloc.dealloc(block, rounded.unwrap_or(layout));
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the layout is not empty, and a block that is not null has its size.
        unsafe {
            if rounded(layout).is_none() {
                return MiMalloc.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the block and the new size. The two blocks differ, and both hold what is copied.
        unsafe {
            let wanted = Layout::from_size_align_unchecked(size, layout.align());
            match (rounded(layout), rounded(wanted)) {
                (None, None) => MiMalloc.realloc(block, layout, size),
                (old, new) if old == new => block,
                _ => {
                    let moved = self.alloc(wanted);
                    if !moved.is_null() {
                        moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                        self.dealloc(block, layout);
                    }
                    moved
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // Every other test of this crate then runs on it too.
    #[global_allocator]
    static ALLOCATOR: Recycler = Recycler;

    #[test]
    fn the_latest_freed_block_comes_back_and_is_zeroed_on_request() {
        let used = vec![7u8; 1000];
        let address = used.as_ptr().addr();
        drop(std::hint::black_box(used));
        let zeroed = std::hint::black_box(vec![0u8; 900]);
        assert_eq!((zeroed.as_ptr().addr(), zeroed.iter().max()), (address, Some(&0)));
    }

    #[test]
    fn contents_outlast_growing_shrinking_and_other_threads() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut lists = vec![Vec::<u8>::new(); 2 * KEPT_BLOCKS];
        for _ in 0..20 {
            for (fill, list) in (1..).zip(&mut lists) {
                list.resize(random.usize(..4 * MOST) >> random.u32(..19), fill);
                list.shrink_to_fit();
            }
            lists = std::thread::spawn(move || lists.clone()).join().unwrap();
            assert!((1..).zip(&lists).all(|(fill, list)| list.iter().all(|&byte| byte == fill)));
        }
    }
}
