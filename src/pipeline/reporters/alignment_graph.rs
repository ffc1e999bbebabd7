//! Renders a segment's alignment as SVG: source words above, target words below, edges between.

use postedit_qe::{Assessment, Operation};
use unicode_width::UnicodeWidthStr;

use super::highlight::{EditLabel, LabeledSentence};
use super::html::{escape_html, format_css_class};

// In pixels, for the monospaced font set in page.css.
const COLUMN_WIDTH: usize = 8;
const GAP_WIDTH: usize = 12;
const SOURCE_BASELINE: usize = 16;
const TARGET_BASELINE: usize = 84;
const HEIGHT: usize = 92;

pub fn render_svg([source, target]: &[LabeledSentence; 2], assessment: &Assessment) -> String {
    let (mut source_row, mut target_row) =
        (RowLayout::from_side(source), RowLayout::from_side(target));
    let width = source_row.width.max(target_row.width);
    source_row.scale_to_width(width);
    target_row.scale_to_width(width);
    let links = assessment.links.iter().map(|link| {
        let label = target.words[link.target.0].filter(|label| label.op == Operation::Rep);
        let label = label.filter(|_| source.words[link.source.0].is_some());
        render_edge(
            source_row.word_centers[link.source.0],
            target_row.word_centers[link.target.0],
            label.map(|label| label.op),
        )
    });
    let insertions = assessment
        .edits
        .iter()
        .filter_map(|edit| Some((edit, edit.gap?)));
    let (source_row, target_row) = (&source_row, &target_row);
    let gap_links = insertions.flat_map(|(edit, gap)| {
        let from = edit
            .source
            .iter()
            .map(|word| source_row.word_centers[word.0]);
        from.map(move |from| render_edge(from, target_row.gap_centers[gap.0], Some(Operation::Ins)))
    });
    let edges: String = links.chain(gap_links).collect();
    let words =
        source_row.render(source, SOURCE_BASELINE) + &target_row.render(target, TARGET_BASELINE);
    format!(
        r#"<svg width="{width}" height="{HEIGHT}" role="img" aria-label="Word links">{edges}{words}</svg>"#
    )
}

fn render_edge(from: usize, to: usize, op: Option<Operation>) -> String {
    let (top, bottom) = (SOURCE_BASELINE + 6, TARGET_BASELINE - 15);
    let (class, center) = (format_class_attribute(op), (top + bottom) / 2);
    format!(r#"<path{class} d="M{from} {top}C{from} {center} {to} {center} {to} {bottom}"/>"#)
}

fn format_class_attribute(op: Option<Operation>) -> String {
    op.map_or_else(String::new, |op| {
        format!(r#" class="{}""#, format_css_class(op))
    })
}

/// The x coordinate of the center of each word and gap, in pixels.
struct RowLayout {
    word_centers: Vec<usize>,
    gap_centers: Vec<usize>,
    width: usize,
}

impl RowLayout {
    fn from_side(side: &LabeledSentence) -> Self {
        let mut width = 0;
        let mut allocate = |item_width: usize| {
            width += item_width;
            width - item_width / 2
        };
        let (mut words, mut gaps) = (Vec::new(), Vec::new());
        let mut texts = side.sentence.words();
        for caret in &side.gaps {
            gaps.push(allocate(if caret.is_some() {
                3 * GAP_WIDTH
            } else {
                GAP_WIDTH
            }));
            words.extend(
                texts
                    .next()
                    .map(|word| allocate(COLUMN_WIDTH * word.width())),
            );
        }
        Self {
            word_centers: words,
            gap_centers: gaps,
            width,
        }
    }

    /// Equal row widths keep the edges short and nearly vertical.
    fn scale_to_width(&mut self, width: usize) {
        for center in self.word_centers.iter_mut().chain(&mut self.gap_centers) {
            *center = *center * width / self.width;
        }
    }

    fn render(&self, side: &LabeledSentence, baseline: usize) -> String {
        let text = |text: &str, center: usize, label: Option<EditLabel>| {
            let class = format_class_attribute(label.map(|label| label.op));
            format!(
                r#"<text{class} x="{center}" y="{baseline}">{}</text>"#,
                escape_html(text)
            )
        };
        let words = side
            .sentence
            .words()
            .zip(&self.word_centers)
            .zip(&side.words);
        let words = words.map(|((word, &center), &label)| text(word, center, label));
        let carets = self
            .gap_centers
            .iter()
            .zip(&side.gaps)
            .filter(|(_, label)| label.is_some());
        words
            .chain(carets.map(|(&center, &label)| text("^", center, label)))
            .collect()
    }
}
