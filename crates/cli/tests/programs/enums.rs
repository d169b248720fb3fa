//! Enums with payloads of several sizes, niches, and `?`.

use std::num::NonZeroU8;

#[derive(Clone, Copy)]
enum Command {
    Clear,
    Add(u8, u64),
    Scale { by: f32, then: Option<NonZeroU8> },
    Patch([u16; 3]),
    Letter(Option<char>),
}

enum Refusal {
    Odd(u32),
    TooLarge,
}

fn decode(word: u32) -> Result<Command, Refusal> {
    Ok(match word % 7 {
        0 => Command::Clear,
        1 => Command::Add(word as u8, u64::from(word) << 13),
        2 => Command::Scale { by: (word >> 24) as f32 / 64.0, then: NonZeroU8::new((word >> 8) as u8 & 3) },
        3 => Command::Patch([word as u16, (word >> 9) as u16, 7]),
        4 => Command::Letter(char::from_u32(word >> 11)),
        5 => return Err(Refusal::Odd(word | 1)),
        _ => Command::Add(u8::try_from(word >> 23).map_err(|_| Refusal::TooLarge)?, 1),
    })
}

pub fn run(input: &[u32; 16], out: &mut [u32; 16]) {
    let (mut total, mut previous) = (1u64, None);
    for (&word, out) in input.iter().zip(out) {
        match decode(word).map(|command| previous.replace(command).unwrap_or(command)) {
            Ok(Command::Clear) => total = 3,
            Ok(Command::Add(small, large)) => total = total.wrapping_add(large) ^ u64::from(small),
            Ok(Command::Scale { by, then }) => {
                total = ((total as u16 as f32 * by) as u64) << then.map_or(9, NonZeroU8::get)
            }
            Ok(Command::Patch(parts)) => total ^= u64::from(parts[word as usize % 3]) << 20,
            Ok(Command::Letter(letter)) => {
                total = total.wrapping_mul(letter.map_or(5, |it| it.len_utf8() as u64))
            }
            Err(Refusal::Odd(odd)) => total = total.wrapping_mul(odd.into()),
            Err(Refusal::TooLarge) => total = !total,
        }
        *out = (total ^ total >> 32) as u32;
    }
}
