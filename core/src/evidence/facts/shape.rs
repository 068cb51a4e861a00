//! Whether a value could have come from whatever made the values that one side gave.

use super::{Fact, Lead, on_either_side};
use crate::document::{Class, Moment, Token, looks_random, tokenize};
use crate::evidence::contrast::Contrast;
use crate::observation::sample::Samples;
use crate::observation::secrets::MaskToken;

const JOINTS: [char; 3] = ['-', '_', '/'];

/// More examples than this add nothing to a shape.
const MOST_EXAMPLES: usize = 16;

/// A sample that is not one token has no shape.
pub(crate) fn lead(tokens: &Samples<'_, Option<Token<'_>>>) -> Option<Lead> {
    on_either_side(|side| {
        let mut given: Vec<Token<'_>> = Vec::new();
        for sample in tokens.of(side) {
            let token = sample.value?;
            if given.len() < MOST_EXAMPLES && given.iter().all(|known| known.text != token.text) {
                given.push(token);
            }
        }
        let misfits = |at: usize| tokens[at].value.is_none_or(|token| !keeps_shape(&given, &token));
        let contrast = (given.len() > 1).then(|| Contrast::of(tokens, side.other(), misfits))??;

        // Generated names do not foretell each other, so they say nothing of the next.
        let is_foretold = |at: usize| keeps_shape(&[&given[..at], &given[at + 1..]].concat(), &given[at]);
        Lead::describing(side, Fact::Shape, contrast).filter(|_| (0..given.len()).all(is_foretold))
    })
}

/// Whether a token looks drawn at random.
pub(crate) fn is_random(token: &Token<'_>) -> bool {
    match token.class {
        Class::Uuid => true,
        Class::Secret => MaskToken::parse(token.text).is_some_and(|mask| mask.may_be_brought()),
        _ => token.class == Class::Word && token.text.len() >= 8 && looks_random(token.text),
    }
}

/// Whether a token is a number, with or without a unit.
pub(crate) fn is_quantity(token: &Token<'_>) -> bool {
    token.class == Class::Number || (quantity(token.text).is_some() && !looks_random(token.text))
}

/// The number that a word such as `12.5ms` starts with.
pub(crate) fn quantity(word: &str) -> Option<f64> {
    word.trim_end_matches(char::is_alphabetic).replace(',', "").parse().ok()
}

/// `given` holds at least one token.
pub(crate) fn keeps_shape(given: &[Token<'_>], new: &Token<'_>) -> bool {
    let texts: Vec<_> = given.iter().map(|token| token.text).collect();
    let mut kin = given.iter().filter(|token| token.class == new.class).map(|token| token.text);
    let has_capitals = |text: &str| text.contains(|c: char| c.is_ascii_uppercase());
    let time = |text: &str| Moment::read(text).unwrap_or_default().0;
    match new.class {
        _ if texts.contains(&new.text) => true,
        Class::Uuid => kin.any(|text| has_capitals(text) == has_capitals(new.text)),
        Class::Secret => kin.any(|text| secret_shape(text) == secret_shape(new.text)),
        Class::Time => kin.any(|text| time(text).is_spelled_like(&time(new.text))),
        // Padding follows the width of what it pads.
        Class::Space => kin.any(|text| text.contains('\n') == new.text.contains('\n')),
        Class::Number if kin.next().is_some() => true,
        Class::Number | Class::Word => {
            given.iter().any(|token| matches!(token.class, Class::Number | Class::Word))
                && word_fits(&texts, new.text)
        }
        Class::Place(_) | Class::Mark => false,
    }
}

fn word_fits(given: &[&str], new: &str) -> bool {
    let (start, end) = match given {
        [only] => (named_prefix(only, new), 0),
        _ => shared_ends(given),
    };
    let (prefix, suffix) = (&given[0][..start], &given[0][given[0].len() - end..]);
    let Some(new) = new.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix)) else { return false };
    let cores: Vec<_> = given.iter().map(|text| &text[start..text.len() - end]).collect();
    cores.iter().any(|core| skeleton(core) == skeleton(new)) || id_fits(&cores, new)
}

/// The length of a prefix such as `order_` on a lone id, where chance does not explain it.
fn named_prefix(id: &str, other: &str) -> usize {
    let length = |text: &str| {
        text.find(JOINTS)
            .filter(|&at| (2..=12).contains(&at) && text[..at].bytes().all(|b| b.is_ascii_lowercase()))
    };
    length(id).filter(|_| length(other).is_some() || id.len() != other.len()).map_or(0, |at| at + 1)
}

/// The lengths of the named parts, such as `req-` and `-blue`, with which all `words` start and end.
pub(crate) fn shared_ends(words: &[&str]) -> (usize, usize) {
    let first = words[0];
    let shared = |same: &dyn Fn(&str) -> usize| words.iter().map(|word| same(word)).min().unwrap_or(0);
    let alike = |(a, b): &(u8, u8)| a == b;
    let is_joint = |byte: &u8| JOINTS.contains(&char::from(*byte));
    let most = shared(&|word| word.bytes().zip(first.bytes()).take_while(alike).count());
    let start =
        first.as_bytes()[..most].iter().rposition(is_joint).filter(|&at| at > 0).map_or(0, |at| at + 1);
    let most = shared(&|word| {
        word[start..].bytes().rev().zip(first[start..].bytes().rev()).take_while(alike).count()
    });
    let end = first.as_bytes()[first.len() - most..].iter().position(is_joint).map_or(0, |at| most - at);
    (start, if end > 1 { end } else { 0 })
}

/// The word with each number in it as `#`.
pub(crate) fn skeleton(word: &str) -> String {
    let pieces = word.trim_start_matches('-').split(|c: char| c.is_ascii_digit()).collect::<Vec<_>>();
    let last = pieces.len() - 1;
    let kept = pieces
        .iter()
        .enumerate()
        .filter(|&(at, piece)| at == 0 || at == last || !["", ".", ","].contains(piece));
    kept.map(|(_, piece)| *piece).collect::<Vec<_>>().join("#")
}

/// Whether `new` has the length and the alphabet of the random ids in `given`.
fn id_fits(given: &[&str], new: &str) -> bool {
    let is_hex = |text: &str| text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let count = |texts: &[&str], class: fn(&u8) -> bool| {
        texts.iter().flat_map(|text| text.bytes()).filter(class).count()
    };
    let lengths = || given.iter().map(|text| text.len());
    let (shortest, longest) = (lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
    let all_hex = given.iter().all(|text| is_hex(text));
    let usual_length = lengths().any(|len| len == new.len());
    if !given.iter().any(|text| looks_random(text)) {
        // Random ids sometimes draw only digits, or read like names; but names differ in length.
        let has_digits =
            new.len() >= 8 && count(given, u8::is_ascii_digit) + count(&[new], u8::is_ascii_digit) > 0;
        let all_differ = given.iter().all(|text| mostly_differ(text, new));
        let unlike_a_name =
            looks_random(new) || (all_differ && (has_digits || (given.len() > 2 && new.len() >= 10)));
        return shortest == longest
            && usual_length
            && new.len() >= 4
            && unlike_a_name
            && (is_hex(new) || !all_hex);
    }
    let slack = (longest / 10).max(2) + (longest - shortest);
    let (capitals, small) = (count(given, u8::is_ascii_uppercase), count(given, u8::is_ascii_lowercase));
    let new_alphabet = (all_hex && lengths().sum::<usize>() >= 12 && !is_hex(new))
        || (capitals == 0 && small >= 16 && count(&[new], u8::is_ascii_uppercase) > 0)
        || (small == 0 && capitals >= 16 && count(&[new], u8::is_ascii_lowercase) > 0)
        || (!all_hex && new.len() >= 16 && is_hex(new));
    let by_chance = usual_length && (new.len() <= 20 || !new.bytes().all(|byte| byte.is_ascii_digit()));
    (shortest.saturating_sub(slack)..=longest + slack).contains(&new.len())
        && !new_alphabet
        && (looks_random(new) || by_chance)
}

/// Whether two words of one length differ nearly everywhere, as two draws of an id do.
pub(crate) fn mostly_differ(a: &str, b: &str) -> bool {
    a.len() == b.len() && 4 * a.bytes().zip(b.bytes()).filter(|(a, b)| a != b).count() >= 3 * a.len()
}

/// `jwt` of `[secret:jwt:0a1b2c3d]`.
fn secret_shape(token: &str) -> &str {
    token.split([':', ']']).nth(1).unwrap_or_default()
}

/// What kind of value a token is, in words that do not change from run to run.
pub(crate) fn describe(token: &Token<'_>) -> String {
    match token.class {
        Class::Place(0) => "<own folder>".to_owned(),
        Class::Place(crate::observation::sample::FIRST_PROXY_PLACE..) => "<upstream>".to_owned(),
        Class::Place(_) => "<own origin>".to_owned(),
        Class::Secret => format!("[secret:{}]", secret_shape(token.text)),
        Class::Time => "<time>".to_owned(),
        Class::Uuid => "<uuid>".to_owned(),
        Class::Number => "<number>".to_owned(),
        Class::Word if looks_random(token.text) => "<id>".to_owned(),
        _ => skeleton(token.text).replace('#', "<number>"),
    }
}

/// `text` with what is likely new on each run described instead of spelled, for fingerprints.
pub(crate) fn without_fresh_values(text: &str, places: &[(String, u8)]) -> String {
    let spell = |token: &Token<'_>| {
        let measured = token.text.split('.').nth(1).is_some_and(|fraction| fraction.len() > 2);
        let fresh = match token.class {
            Class::Number => measured || Moment::from_epoch(token.text).is_some(),
            Class::Word => {
                (token.text.len() >= 8 && looks_random(token.text)) || skeleton(token.text) == "#ms"
            }
            Class::Space | Class::Mark => false,
            _ => true,
        };
        if fresh { describe(token) } else { token.text.to_owned() }
    };
    tokenize(text, places).iter().map(spell).collect()
}

/// `text` with all that could vary described instead of spelled.
pub(crate) fn without_any_values(text: &str) -> String {
    let spell = |token: &Token<'_>| if token.may_vary() { describe(token) } else { token.text.to_owned() };
    tokenize(text, &[]).iter().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::keeps_shape;
    use crate::document::tokenize;

    fn fits(given: &str, new: &str) -> bool {
        let given: Vec<_> = given.split(' ').map(|word| tokenize(word, &[])[0]).collect();
        keeps_shape(&given, &tokenize(new, &[])[0])
    }

    #[test]
    fn more_of_the_same_keeps_its_shape() {
        for (given, new) in [
            ("9 12.5", "1,204"),
            ("9ms 12.5ms", "1204ms"),
            ("web1 web2", "web17"),
            ("req-9 req-10", "req-100"),
            ("a3f9c1d2 77b0e4aa", "12345678"),
            ("12345678 87654321", "a3f9c1d2"),
            ("xK3-aB_9Lq2w Zp0_mN7-tR4e", "-q8Vb2LmX0aa"),
        ] {
            assert!(fits(given, new), "{given} → {new}");
        }
    }

    #[test]
    fn a_new_word_unit_prefix_length_or_alphabet_does_not() {
        for (given, new) in [
            ("hit miss", "bypass"),
            ("purple yellow orange", "violet"),
            ("9ms 12ms", "0.012s"),
            ("web1 web2", "db1"),
            ("req_8Kx2mQ7p req_Zt4nB1vc", "rid_8Kx2mQ7p"),
            ("ord_8Kx2mQ7pZt4n", "order_1Bv5cR9sLw3e"),
            ("a3f9c1d277b0e4aa 0b1c2d3e4f5a6b7c", "a3f9c1d2"),
            ("a3f9c1d277b0e4aa 0b1c2d3e4f5a6b7c", "zQ9kXw2LmN8pRt4v"),
            ("a3f9c1d2 77b0e4aa", "unknown"),
            ("0c6f1f0e-3b7a-4d52-9e18-a4c2d7b95f01", "17"),
        ] {
            assert!(!fits(given, new), "{given} → {new}");
        }
    }
}
