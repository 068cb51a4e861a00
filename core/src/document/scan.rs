//! The inner loops of both parsers. They look at eight bytes at once, because most runs are too
//! short for a call to `memchr` to pay.

const ONES: u64 = u64::from_le_bytes([1; 8]);
const HIGH_BITS: u64 = ONES << 7;

/// Past the end, zeros.
#[inline(always)]
fn word_at(bytes: &[u8], at: usize) -> u64 {
    match bytes.get(at..at + 8).and_then(|word| word.try_into().ok()) {
        Some(word) => u64::from_le_bytes(word),
        None => last_word(bytes, at),
    }
}

#[cold]
fn last_word(bytes: &[u8], at: usize) -> u64 {
    bytes.iter().skip(at).rev().fold(0, |word, byte| word << 8 | u64::from(*byte))
}

/// The high bit of the first byte that is less than `bound`. Later bytes may be marked wrongly.
#[inline(always)]
fn below(word: u64, bound: u8) -> u64 {
    word.wrapping_sub(ONES * u64::from(bound)) & !word & HIGH_BITS
}

/// From `at` on, the first control character or one of the `stops`; else the end.
#[inline(always)]
pub(super) fn until_control_or(stops: [u8; 2], bytes: &[u8], mut at: usize) -> usize {
    let (first, second) = (ONES * u64::from(stops[0]), ONES * u64::from(stops[1]));
    loop {
        let word = word_at(bytes, at);
        let found = below(word, b' ') | below(word ^ first, 1) | below(word ^ second, 1);
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
}

/// From `at` on, the first byte that is no space; else the end.
#[inline(always)]
pub(super) fn past_spaces(bytes: &[u8], mut at: usize) -> usize {
    loop {
        let others = word_at(bytes, at) ^ (ONES * u64::from(b' '));
        if others != 0 {
            return at + others.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
}

#[cfg(test)]
mod tests {
    use super::{past_spaces, until_control_or};

    #[test]
    fn every_byte_is_judged_alike_in_every_position() {
        for (byte, at) in (0..=u8::MAX).flat_map(|byte| (0..19).map(move |at| (byte, at))) {
            let mut bytes = [b' '; 19];
            bytes[at] = byte;
            let stops = byte < b' ' || byte == b'"' || byte == b'\\';
            assert_eq!(until_control_or(*b"\"\\", &bytes, 0), if stops { at } else { 19 });
            assert_eq!(past_spaces(&bytes, 0), if byte == b' ' { 19 } else { at });
        }
    }
}
