//! Joins correct sentences into paragraphs, and compares their edits with the sentences' own.

use anyhow::Result;
use postedit_annotation::metrics::MetricReport;
use postedit_pipeline::Scorer;
use postedit_qe::{Edit, Operation};
use postedit_text::{Sentence, SentencePair, has_terminator_before};

use super::counts::Ratio;
use super::{OperatingPoint, ScoredSegment, score_pairs};

/// An edit's operation, source word indices, target word indices and gap.
type EditPosition = (Operation, Vec<usize>, Vec<usize>, Option<usize>);

/// Adds `paragraphs_same_edits` and `paragraphs_edit_ratio`, and the recall of one omitted and of
/// one added sentence. Each paragraph has `sentence_count` segments that end with a terminator.
pub fn measure_paragraphs(
    report: &mut MetricReport,
    operating_point: OperatingPoint,
    segments: &[ScoredSegment],
    sentence_count: usize,
    scorer: &mut Scorer,
) -> Result<()> {
    let is_sentence = |side: &Sentence| has_terminator_before(side, side.len());
    let sentences: Vec<_> = (segments.iter())
        .filter(|segment| is_sentence(&segment.pair.source) && is_sentence(&segment.pair.target))
        .collect();
    let paragraphs: Vec<_> = sentences.chunks_exact(sentence_count).collect();
    report.add_count("paragraphs", paragraphs.len());
    let list_edits =
        |segment: &ScoredSegment| operating_point.assess(segment).unwrap_or_default().edits;
    // Omits one sentence, at a rotating index, from the sides whose flag is set.
    let mut score_paragraphs = |omits_source: bool, omits_target: bool| {
        let build_pair = |(index, paragraph): (usize, &&[&ScoredSegment])| {
            let join_side = |get_side: fn(&SentencePair) -> &Sentence, omits: bool| {
                let included =
                    (0..sentence_count).filter(|&other| !omits || other != index % sentence_count);
                Sentence::join(included.map(|other| get_side(&paragraph[other].pair)))
            };
            SentencePair {
                source: join_side(|pair| &pair.source, omits_source),
                target: join_side(|pair| &pair.target, omits_target),
            }
        };
        let scored = score_pairs(
            scorer,
            paragraphs.iter().enumerate().map(build_pair).collect(),
        )?;
        anyhow::Ok(scored.iter().map(list_edits).collect::<Vec<_>>())
    };
    let unchanged = score_paragraphs(false, false)?;
    let with_omission = score_paragraphs(false, true)?;
    let with_addition = score_paragraphs(true, false)?;

    let [mut same, mut ratios, mut omissions, mut additions] = [const { Vec::new() }; 4];
    for (index, paragraph) in paragraphs.iter().enumerate() {
        let (mut expected, mut offsets) = (Vec::new(), (0, 0));
        for (sentence_index, sentence) in paragraph.iter().enumerate() {
            expected.extend(
                list_edits(sentence)
                    .iter()
                    .map(|edit| get_position(edit, offsets)),
            );
            let SentencePair { source, target } = &sentence.pair;
            if sentence_index == index % sentence_count {
                let is_insertion = |edit: &Edit| {
                    edit.op == Operation::Ins
                        && edit.gap.is_some_and(|gap| gap.0 == offsets.1)
                        && 2 * edit.source.len() > source.len()
                };
                let is_deletion = |edit: &Edit| {
                    let covered = edit
                        .target
                        .iter()
                        .filter(|word| (offsets.1..offsets.1 + target.len()).contains(&word.0));
                    edit.op == Operation::Del && 2 * covered.count() > target.len()
                };
                omissions.push(Ratio::from_bool(
                    with_omission[index].iter().any(is_insertion),
                ));
                additions.push(Ratio::from_bool(
                    with_addition[index].iter().any(is_deletion),
                ));
            }
            offsets = (offsets.0 + source.len(), offsets.1 + target.len());
        }
        let actual: Vec<_> = unchanged[index]
            .iter()
            .map(|edit| get_position(edit, (0, 0)))
            .collect();
        same.push(Ratio::from_bool(actual == expected));
        ratios.push(Ratio::new(actual.len(), expected.len()));
    }
    report.add_metrics("paragraphs", &same, &[("same_edits", Ratio::value)]);
    report.add_metrics("paragraphs", &ratios, &[("edit_ratio", Ratio::value)]);
    report.add_metrics("omitted_sentence", &omissions, &[("found", Ratio::value)]);
    report.add_metrics("added_sentence", &additions, &[("found", Ratio::value)]);
    Ok(())
}

fn get_position(edit: &Edit, (source_offset, target_offset): (usize, usize)) -> EditPosition {
    (
        edit.op,
        edit.source
            .iter()
            .map(|word| source_offset + word.0)
            .collect(),
        edit.target
            .iter()
            .map(|word| target_offset + word.0)
            .collect(),
        edit.gap.map(|gap| target_offset + gap.0),
    )
}
