//! The worked examples of the annotators' guide, key for key.

use crate::tests::harness::annotator::AnnotatorHarness;
use crate::tests::harness::cells::ScreenAssertions;

const GUIDE: &str = include_str!("../../../../docs/annotating.md");

/// Each example is a block of `Source`, `Target`, `Keys`, `Tags` and `Links` lines. It starts from
/// every tag OK, and from the links of its `Given` line.
#[test]
fn the_keys_of_each_worked_example_give_its_labels() {
    let examples: Vec<&str> = GUIDE
        .split("```")
        .filter(|block| block.contains("\nKeys "))
        .collect();
    assert!(examples.len() >= 5);
    for example in examples {
        let get_field = |name: &str| {
            example
                .lines()
                .find_map(|line| line.strip_prefix(name))
                .unwrap()
                .trim()
        };
        let mut harness = AnnotatorHarness::without_labels(&[&format!(
            "{} => {}",
            get_field("Source"),
            get_field("Target")
        )]);
        harness
            .click_links(get_field("Given"))
            .press_keys(get_field("Keys"));
        harness
            .assert_tags(get_field("Tags"))
            .assert_hides("contradiction");
        harness.assert_links(&get_field("Links").replace("as given", get_field("Given")));
    }
}
