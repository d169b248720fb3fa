//! Comparison and measurement of memory. Copies and fills are instructions of the IR.

export! {
    "memcmp" => unsafe fn memcmp(left: *const u8, right: *const u8, size: usize) -> i32 {
        // SAFETY: the caller's promise is passed on.
        unsafe { compare(left, right, size) }
    }

    "bcmp" => unsafe fn bcmp(left: *const u8, right: *const u8, size: usize) -> i32 {
        // SAFETY: the caller's promise is passed on.
        unsafe { compare(left, right, size) }
    }

    "<[_]>::align_to_offsets::gcd" => fn greatest_common_divisor(mut a: usize, mut b: usize) -> usize {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a
    }

    "strlen" => unsafe fn strlen(text: *const u8) -> usize {
        let mut length = 0;
        // SAFETY: the caller passes a string that ends in a zero.
        while unsafe { *text.add(length) } != 0 {
            length += 1;
        }
        length
    }
}

/// # Safety
/// Both pointers lead to `size` bytes.
#[inline(always)]
unsafe fn compare(left: *const u8, right: *const u8, size: usize) -> i32 {
    let mut index = 0;
    while index < size {
        // SAFETY: `index` is below `size`.
        let (a, b) = unsafe { (*left.add(index), *right.add(index)) };
        if a != b {
            return i32::from(a) - i32::from(b);
        }
        index += 1;
    }
    0
}

#[test]
fn compares_bytes_as_unsigned_up_to_the_size() {
    let (a, b) = ([1_u8, 2, 0x80, 0], [1_u8, 2, 0x7F, 9]);
    // SAFETY: no size is above 4, and `a` ends in a zero.
    unsafe {
        assert_eq!([0, 2, 3, 4].map(|size| memcmp(a.as_ptr(), b.as_ptr(), size).signum()), [0, 0, 1, 1]);
        assert!(bcmp(b.as_ptr(), a.as_ptr(), 4) < 0);
        assert_eq!(strlen(a.as_ptr()), 3);
    }
}
