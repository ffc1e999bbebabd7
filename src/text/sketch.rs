//! A fixed-size summary of a text, from which its similarity to another can be estimated.

const BUCKET_COUNT: usize = 16;

/// One-permutation MinHash of a text's character trigrams, with one byte for each bucket.
/// An empty bucket is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TextSketch(pub [u8; BUCKET_COUNT]);

impl TextSketch {
    pub fn new(text: &str) -> Self {
        let mut minimums = [u64::MAX; BUCKET_COUNT];
        // The last three characters, at 21 bits each.
        let mut trigram = 0_u64;
        for character in text.chars() {
            trigram = (trigram << 21 | u64::from(character)) & (u64::MAX >> 1);
            let product = trigram.wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let hash = (product ^ product >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let minimum = &mut minimums[(hash >> 60) as usize];
            *minimum = hash.min(*minimum);
        }
        let to_byte = |hash: u64| {
            if hash == u64::MAX {
                0
            } else {
                ((hash >> 24) % 255 + 1) as u8
            }
        };
        Self(minimums.map(to_byte))
    }

    /// Whether the estimated Jaccard index of the two texts' trigrams is at least a third.
    pub fn is_similar_to(&self, other: &Self) -> bool {
        let buckets = self
            .0
            .iter()
            .zip(&other.0)
            .filter(|&(left, right)| left | right != 0);
        let equal_count = buckets
            .clone()
            .filter(|(left, right)| left == right)
            .count();
        equal_count > 0 && 3 * equal_count >= buckets.count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sketch_matches_paraphrase_but_not_unrelated_text() {
        for (left, right, expected) in [
            (
                "Rinse the filter every week",
                "Rinse the filter every month",
                true,
            ),
            (
                "每周用清水冲洗一次过滤器并晾干",
                "每周用清水冲洗一次过滤器并擦干",
                true,
            ),
            (
                "Rinse the filter every week",
                "The board meets on Monday",
                false,
            ),
            ("Yes", "No", false),
            ("", "", false),
        ] {
            let is_similar = TextSketch::new(left).is_similar_to(&TextSketch::new(right));
            assert_eq!(is_similar, expected, "{left} and {right}");
        }
    }
}
