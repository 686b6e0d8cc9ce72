//! Hints to the allocator, the kernel and the processor.
//!
//! No hint changes any byte.
#![expect(
    unsafe_code,
    reason = "mallopt, madvise and prefetch have no safe form"
)]

use rustix::mm::{Advice, madvise};

/// The bytes that one prefetch brings.
pub const CACHE_LINE: usize = 64;
const HUGE_PAGE: usize = 2 << 20;
/// At least this much at a vector's start keeps small pages, so that a small task does not pay for
/// clearing a huge one.
const SMALL_START: usize = HUGE_PAGE / 8;

/// Lets the allocator keep a share of `memory` that has been freed.
///
/// Each batch of rows frees the buffers of the one before. By default glibc hands them back to the
/// kernel, and the next batch then pays a fault for each page.
pub fn keep_freed_memory(memory: u64) {
    /// The highest threshold that glibc takes.
    const LARGEST_KEPT_BLOCK: u64 = 32 << 20;
    let block = (memory / 16).min(LARGEST_KEPT_BLOCK) as libc::c_int;
    // SAFETY: these settings only change when the allocator calls the kernel.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, block);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * block);
    }
}

/// An empty vector on huge pages. Sorts and hash tables otherwise miss the TLB at every access.
pub fn huge_vec<T>(capacity: usize) -> Vec<T> {
    let mut vec = Vec::<T>::with_capacity(capacity);
    let start = vec.as_mut_ptr().cast::<u8>();
    let skipped = (start.addr() + SMALL_START).next_multiple_of(HUGE_PAGE) - start.addr();
    let huge_pages = (capacity * size_of::<T>()).saturating_sub(skipped) / HUGE_PAGE;
    if huge_pages > 0 {
        let first = start.wrapping_add(skipped).cast();
        // SAFETY: the range lies within the vector's allocation, and this advice keeps its content.
        let _ = unsafe { madvise(first, huge_pages * HUGE_PAGE, Advice::LinuxHugepage) };
    }
    vec
}

/// Starts loading `items[index]`, which need not exist.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_address(items.as_ptr().wrapping_add(index).addr());
}

/// As [`prefetch`], for an item that may reach into a second cache line.
#[inline(always)]
pub fn prefetch_both_ends<T>(items: &[T], index: usize) {
    let start = items.as_ptr().wrapping_add(index).addr();
    prefetch_address(start);
    if size_of::<T>() > align_of::<T>() {
        prefetch_address(start.wrapping_add(size_of::<T>() - 1));
    }
}

/// Starts loading the cache line at any address.
#[inline(always)]
pub fn prefetch_address(address: usize) {
    let address = std::ptr::without_provenance::<i8>(address);
    // SAFETY: a prefetch never faults, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!(
            "prfm pldl1keep, [{}]",
            in(reg) address,
            options(nostack, readonly, preserves_flags)
        );
    }
}
