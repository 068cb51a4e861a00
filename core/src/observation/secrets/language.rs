//! Whether a text reads like words.

/// A fifth of all pairs of letters, and most of those in words.
pub(super) const COMMON_PAIRS: &str = "ab ac ad ag ai al am an ap ar as at av ay ba be bl bo ca ce ch ck co cr ct da de di do \
    ea ec ed el em en er es et ev fi fo fr ge gh go ha he hi ho ia ic id ie ig il im in io ir is it iv ke la ld le \
    li lo ly ma me mi mo mp na nc nd ne ng ni no ns nt od of ol om on op or os ot ou ow pa pe pl po pr ra rd re ri \
    ro rs rt ry sa se sh si so sp st su ta te th ti to tr ts tu ty ul um un ur us ut ve vi wa we wh wi wo";

/// Words, years, and runs such as `abcd`.
pub(super) fn reads_like_words(value: &str) -> bool {
    let has_small_letters = value.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_familiar = |first: u8, second: u8| {
        // A capital starts a word, unless all is in capitals.
        let is_in_a_word = second.is_ascii_lowercase() || !has_small_letters;
        let letters = [first, second].map(|letter| letter.to_ascii_lowercase());
        (first.is_ascii_digit() && second.is_ascii_digit())
            || counts_on(first, second)
            || (is_in_a_word && COMMON_PAIRS.as_bytes().chunks(3).any(|pair| pair.starts_with(&letters)))
    };
    mostly(value.as_bytes(), is_familiar)
}

pub(super) fn counts_on(first: u8, second: u8) -> bool {
    matches!(second.wrapping_sub(first), 0 | 1)
}

/// Whether `test` holds for half of the neighbouring letters and digits, or more.
pub(super) fn mostly(text: &[u8], test: impl Fn(u8, u8) -> bool) -> bool {
    let pairs = text.windows(2).filter(|pair| pair.iter().all(u8::is_ascii_alphanumeric));
    2 * pairs.clone().filter(|pair| test(pair[0], pair[1])).count() >= pairs.count()
}
