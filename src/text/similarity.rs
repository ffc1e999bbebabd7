//! Fuzzy-match score of two texts, from the edit distance between their tokens.

use super::tokens::{TokenKind, fold_text, tokenize};

/// Words that share a prefix of this many characters count as forms of one word.
const STEM_LENGTH: usize = 4;
/// Cost of one edit. Substituting a token with the same stem costs half.
const EDIT_COST: u32 = 2;

/// Hashes of a token's stem and folded text. All numbers share a stem, as do all inline units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HashedToken {
    pub stem: u32,
    folded: u32,
}

pub fn hash_tokens(text: &str) -> Vec<HashedToken> {
    let hashed_tokens = tokenize(text).into_iter().map(|token| {
        let folded = fold_text(token.text);
        let stem = match token.kind {
            TokenKind::Inline => "<>",
            TokenKind::Word if folded.starts_with(char::is_numeric) => "0",
            _ => &folded,
        };
        HashedToken {
            stem: hash_fnv1a(stem.chars().take(STEM_LENGTH)),
            folded: hash_fnv1a(folded.chars()),
        }
    });
    hashed_tokens.collect()
}

/// 32-bit FNV-1a over code points. The `fnv` crate has only the 64-bit variant over bytes.
fn hash_fnv1a(chars: impl Iterator<Item = char>) -> u32 {
    chars.fold(0x811C_9DC5, |hash, c| {
        (hash ^ u32::from(c)).wrapping_mul(0x0100_0193)
    })
}

/// The remaining number of token comparisons, which bounds the run time for any input.
pub struct ComparisonBudget(usize);

impl Default for ComparisonBudget {
    fn default() -> Self {
        Self(5_000_000)
    }
}

impl ComparisonBudget {
    /// Returns `100 * (1 - distance / max_distance)`, or `None` if the budget is insufficient.
    pub fn compute_similarity(&mut self, a: &[HashedToken], b: &[HashedToken]) -> Option<u8> {
        let max_distance = EDIT_COST as usize * a.len().max(b.len()).max(1);
        let prefix_len = a.iter().zip(b).take_while(|(a, b)| a == b).count();
        let (a, b) = (&a[prefix_len..], &b[prefix_len..]);
        let suffix_len = a
            .iter()
            .rev()
            .zip(b.iter().rev())
            .take_while(|(a, b)| a == b)
            .count();
        let (a, b) = (&a[..a.len() - suffix_len], &b[..b.len() - suffix_len]);
        self.0 = self
            .0
            .checked_sub(prefix_len + suffix_len + a.len() * b.len())?;
        Some((100 * (max_distance - compute_edit_distance(a, b) as usize) / max_distance) as u8)
    }
}

fn compute_edit_distance(a: &[HashedToken], b: &[HashedToken]) -> u32 {
    let mut row: Vec<u32> = (0..=b.len() as u32).map(|n| n * EDIT_COST).collect();
    for a in a {
        let mut diagonal = row[0];
        row[0] += EDIT_COST;
        for (column, b) in b.iter().enumerate() {
            let substitution_cost = u32::from(a.stem != b.stem) + u32::from(a.folded != b.folded);
            let indel_cost = row[column].min(row[column + 1]) + EDIT_COST;
            let best = indel_cost.min(diagonal + substitution_cost);
            diagonal = std::mem::replace(&mut row[column + 1], best);
        }
    }
    row[b.len()]
}

/// Similarity of `a` and `b` in percent, or 0 if the comparison exceeds the default budget.
pub fn compute_similarity(a: &str, b: &str) -> u8 {
    ComparisonBudget::default()
        .compute_similarity(&hash_tokens(a), &hash_tokens(b))
        .unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn substitution_costs_one_edit_or_half_for_same_stem() {
        assert_eq!(
            compute_similarity("Open the red file", "open the  red file"),
            100
        );
        assert_eq!(
            compute_similarity("Open the red file", "Open the blue file"),
            75
        );
        assert_eq!(compute_similarity("Open the red file", "Open the file"), 75);
        assert_eq!(
            compute_similarity("Open the red file", "Open the red files"),
            87
        );
        assert_eq!(
            compute_similarity("Open all 12 files", "Open all 30 files"),
            87
        );
        assert_eq!(compute_similarity("打开文件", "打开文档"), 75);
        assert_eq!(compute_similarity("cat", ""), 0);
    }
}
