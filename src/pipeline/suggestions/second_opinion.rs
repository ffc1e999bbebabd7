//! Suggests the aligned words of a second translation.

use postedit_text::ter::Ter;
use postedit_text::{Sentence, Span};

use super::{LOW_PROBABILITY, Suggestion, SuggestionContext, SuggestionOrigin};

/// Used if the translations agree directly before and after the span. It is too low to make an edit
/// confident, since the second translation is not known to be better.
const ANCHORED_PROBABILITY: f32 = 0.5;
/// Maximum segment length, so that alignment finishes between two key presses.
const MAX_WORDS: usize = 300;

pub(super) fn suggest_from_second_opinion(context: SuggestionContext) -> Option<Suggestion> {
    let second_translation = context
        .resources
        .second_opinion?
        .get_translation(context.source)?;
    let target = Sentence::new(context.target, context.resources.tokenization);
    if second_translation.len().max(target.len()) > MAX_WORDS {
        return None;
    }
    let (spans, edit_span) = (target.spans(), context.edit_span.span);
    let first = spans.partition_point(|word| word.end <= edit_span.start);
    let end = spans
        .partition_point(|word| word.start < edit_span.end)
        .max(first);

    let (mut words, mut gap, mut is_anchored) = (Vec::new(), 0, true);
    for step in Ter::without_shifts(&target, &second_translation).steps {
        let is_inside = match step.target() {
            Some(word) => {
                gap = word + 1;
                is_anchored &= !step.is_edit() || (gap != first && word != end);
                (first..end).contains(&word)
            }
            None => (first..=end).contains(&gap),
        };
        words.extend(step.post_edit().filter(|_| is_inside));
    }
    let covered = words
        .iter()
        .map(|&word| second_translation.spans()[word])
        .reduce(Span::cover);
    let text = covered.map_or("", |span| span.slice(second_translation.text()));
    let probability = if is_anchored {
        ANCHORED_PROBABILITY
    } else {
        LOW_PROBABILITY
    };
    Some(Suggestion::new(
        text,
        SuggestionOrigin::SecondOpinion,
        probability,
    ))
}
