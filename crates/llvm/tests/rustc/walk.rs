#![no_std]
pub struct Walker { pub visits: [u32; 4], pub depth: (u8, u16) }
#[unsafe(no_mangle)]
pub fn walk(input: &[u32], step: u32) -> u32 {
    let mut walker = Walker { visits: [0; 4], depth: (0, 0) };
    visit(&mut walker, input[0] as usize);
    let total = walker.visits[1];
    assert!(total < step, "{total:>4} of {}", walker.visits[2]);
    total.checked_mul(step).expect("it fits")
}
#[inline(never)]
fn visit(walker: &mut Walker, index: usize) {
    walker.visits[index] += 1;
}
