//! Distributes an edited text over the formatting runs of a cell, so that words keep their format.

use std::ops::Range;

use crate::word_diff::diff_words;

/// The new text of each of `runs`, which concatenate to `new_text`. Inserted text joins the run of
/// the text that it replaces, or else the preceding one. A run for which `is_separator` is true
/// only keeps or loses its text, and must lie between two other runs.
pub fn distribute_text_over_runs(
    runs: &[&str],
    is_separator: impl Fn(usize) -> bool,
    new_text: &str,
) -> Vec<String> {
    let old_text = runs.concat();
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for run in runs {
        let start = ranges.last().map_or(0, |range| range.end);
        ranges.push(start..start + run.len());
    }
    // The runs that contain `offset`, or start or end at it.
    let list_runs_at = |offset: usize| {
        ranges.partition_point(|it| it.end < offset)
            ..ranges.partition_point(|it| it.start <= offset)
    };
    let mut texts = vec![String::new(); runs.len()];
    let copy_unchanged = |texts: &mut [String], kept: Range<usize>| {
        for index in list_runs_at(kept.start).start..list_runs_at(kept.end).end {
            let range = &ranges[index];
            texts[index] += &old_text[range.start.max(kept.start)..range.end.min(kept.end)];
        }
    };
    let mut copied_end = 0;
    for hunk in diff_words(&old_text, new_text) {
        copy_unchanged(&mut texts, copied_end..hunk.old.start);
        let mut candidates = list_runs_at(hunk.old.start).filter(|&index| !is_separator(index));
        let holds_replaced_text =
            |&index: &usize| !hunk.old.is_empty() && ranges[index].contains(&hunk.old.start);
        let index = candidates
            .clone()
            .find(holds_replaced_text)
            .or(candidates.next());
        texts[index.expect("a separator lies between two runs")] += &new_text[hunk.new];
        copied_end = hunk.old.end;
    }
    copy_unchanged(&mut texts, copied_end..old_text.len());
    texts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn replacement_takes_the_run_of_the_replaced_word() {
        let texts =
            distribute_text_over_runs(&["Den ", "roten", " Knopf"], |_| false, "Die rote Taste!");
        assert_eq!(texts, ["Die ", "rote", " Taste!"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn runs_concatenate_to_the_new_text(
            words in prop::collection::vec("[aä猫 .]{0,4}", 4),
            new_text in "[aä猫 .\n]{0,12}",
        ) {
            let runs = [&*words[0], &words[1], "\n", &words[2], "\n", &words[3]];
            let texts = distribute_text_over_runs(&runs, |index| runs[index] == "\n", &new_text);
            prop_assert_eq!(texts.concat(), new_text);
            prop_assert!([2, 4].iter().all(|&index| matches!(&*texts[index], "" | "\n")));
        }
    }
}
