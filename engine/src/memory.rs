//! Hints to the kernel and the processor. The crate's only unsafe code is here; no hint changes any byte.
#![expect(unsafe_code, reason = "madvise and prefetch have no safe form")]

const HUGE_PAGE: usize = 2 << 20;

/// An empty vector on huge pages: sorts and hash tables otherwise miss the TLB at every access.
pub(crate) fn huge_vec<T>(capacity: usize) -> Vec<T> {
    let mut vec = Vec::<T>::with_capacity(capacity);
    let start = vec.as_mut_ptr().cast::<u8>();
    // The first stretch keeps small pages, so that a small task does not pay for clearing a huge one.
    let skip = start
        .addr()
        .next_multiple_of(HUGE_PAGE)
        .max((start.addr() + HUGE_PAGE / 8).next_multiple_of(HUGE_PAGE))
        - start.addr();
    let length = (capacity * size_of::<T>()).saturating_sub(skip) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies within the vector's allocation, and this advice leaves its content alone.
        let _ = unsafe {
            rustix::mm::madvise(
                start.wrapping_add(skip).cast(),
                length,
                rustix::mm::Advice::LinuxHugepage,
            )
        };
    }
    vec
}

/// Starts loading `items[index]`, which need not exist.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    prefetch_address(items.as_ptr().wrapping_add(index).addr());
}

#[inline(always)]
pub(crate) fn prefetch_address(address: usize) {
    let address = std::ptr::without_provenance::<i8>(address);
    // SAFETY: a prefetch never faults, whatever the address.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address);
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, readonly, preserves_flags));
    }
}
