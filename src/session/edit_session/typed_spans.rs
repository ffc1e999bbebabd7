//! Maps the spans that the user typed through a series of changes.

use postedit_text::{Change, Span};

/// A gap buffer of sorted spans. Changes in ascending or descending order take linear time in all.
pub(super) struct TypedSpans {
    before_gap: Vec<Span>,
    /// In reverse order. `shift` is yet to be added to these.
    after_gap: Vec<Span>,
    /// The net number of bytes inserted so far, modulo the range of `usize`.
    shift: usize,
}

impl TypedSpans {
    pub fn new(spans: Vec<Span>) -> Self {
        Self {
            before_gap: spans,
            after_gap: Vec::new(),
            shift: 0,
        }
    }

    /// If `is_typed`, the text that `change` inserts becomes a typed span too.
    pub fn apply(&mut self, change: &Change, is_typed: bool) {
        let (old, new) = (change.old_span(), change.new_span());
        while let Some(span) = self.before_gap.pop_if(|span| span.end >= old.start) {
            self.after_gap
                .push(shift_span(span, self.shift.wrapping_neg()));
        }
        let (mut mapped, shift) = (Vec::new(), self.shift);
        let is_reached = |span: &mut Span| span.start.wrapping_add(shift) <= old.end;
        while let Some(span) = self.after_gap.pop_if(is_reached) {
            mapped.extend(change.map_span(shift_span(span, shift)));
        }
        if is_typed {
            mapped.insert(mapped.partition_point(|span| *span < new), new);
            mapped.dedup_by(|next, previous| {
                let is_adjacent = next.start <= previous.end;
                if is_adjacent {
                    *previous = previous.cover(*next);
                }
                is_adjacent
            });
        }
        self.before_gap.extend(mapped);
        self.shift = shift.wrapping_add(new.len()).wrapping_sub(old.len());
    }

    pub fn into_spans(mut self) -> Vec<Span> {
        let after_gap = self.after_gap.into_iter().rev();
        (self.before_gap).extend(after_gap.map(|span| shift_span(span, self.shift)));
        self.before_gap
    }
}

fn shift_span(span: Span, shift: usize) -> Span {
    Span {
        start: span.start.wrapping_add(shift),
        end: span.end.wrapping_add(shift),
    }
}
