//! Pairs the tokens of two texts.

use super::sequence::{Pair, common, gaps};
use crate::document::Token;

/// Pairs tokens by their place among the words around them, so paired tokens may differ.
pub(crate) fn align_tokens(before: &[Token<'_>], after: &[Token<'_>]) -> Vec<Pair> {
    let equal = |(a, b): &(&Token<'_>, &Token<'_>)| a.text == b.text;
    let start = before.iter().zip(after).take_while(equal).count();
    let end = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(equal).count();
    let (left, right) = (start..before.len() - end, start..after.len() - end);
    let blur = |tokens: &[Token<'_>]| tokens.iter().map(Token::blurred).collect::<Vec<_>>();
    let mut alike = common(&blur(&before[left.clone()]), &blur(&after[right.clone()]));
    alike.iter_mut().for_each(|pair| *pair = (pair.0 + start, pair.1 + start));

    let mut pairs: Vec<_> = (0..start).zip(0..start).collect();
    for ((left, right), next) in
        gaps(&alike, left.clone(), right.clone()).zip(alike.iter().map(Some).chain([None]))
    {
        if left.len() == right.len() {
            pairs.extend(left.zip(right));
        }
        pairs.extend(next);
    }
    pairs.extend((left.end..before.len()).zip(right.end..after.len()));
    pairs
}
