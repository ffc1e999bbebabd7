use postedit_text::{SentencePair, Tokenization};

use super::*;

#[test]
fn stored_labels_resume_when_placeholders_were_split_differently() {
    let create_item = |target, tokenization| AnnotationItem {
        id: "1".into(),
        pair: SentencePair::new("{n, plural, other {days}}", target, tokenization),
        ..AnnotationItem::default()
    };
    let target = "{n, plural, other {Tage}}";
    let stored = create_item(target, Tokenization::Whitespace);
    let record = AnnotationRecord {
        segments: [(compute_key(&stored), stored.clone())].into(),
        ..AnnotationRecord::default()
    };
    let mut session = AnnotationSession::new(vec![create_item(target, Tokenization::Raw)]);
    assert_eq!(session.resume(record.clone()), 0);
    assert_eq!(session.items()[0].pair, stored.pair);

    let changed = create_item("{n, plural, other {Wochen}}", Tokenization::Raw);
    assert_eq!(AnnotationSession::new(vec![changed]).resume(record), 1);
}
