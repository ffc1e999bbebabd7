//! TMX 1.4b export, with each code as the `bpt`, `ept`, `it` or `ph` of its native content.

use std::collections::{HashMap, HashSet};
use std::io::Write;

use anyhow::Result;
use postedit_text::code::{CodeIndex, CodeRole, InlineCode, find_stand_ins};
use postedit_text::{LanguagePair, Span};

use crate::tmx::{DRAFT_STATE, STATE_PROPERTY};
use crate::xml::escape;
use crate::{Segment, TranslationState};

/// Writes one `tu` for each of `segments`, and marks those that are not confirmed.
/// `default_pair` applies to the segments that have no languages of their own.
pub fn write_tmx(
    segments: &[Segment],
    default_pair: &LanguagePair,
    out: &mut impl Write,
) -> Result<()> {
    let pairs = segments
        .iter()
        .map(|segment| segment.languages.as_ref().unwrap_or(default_pair));
    let sources: HashSet<_> = pairs.clone().map(|pair| pair.source.tag()).collect();
    let header_source = match sources.iter().next() {
        Some(_) if sources.len() > 1 => "*all*",
        Some(tag) => tag,
        None => default_pair.source.tag(),
    };
    let version = env!("CARGO_PKG_VERSION");
    writeln!(
        out,
        r#"<?xml version="1.0" encoding="UTF-8"?>
<tmx version="1.4">
  <header creationtool="postedit" creationtoolversion="{version}" segtype="sentence" o-tmf="postedit" adminlang="en" srclang="{header_source}" datatype="plaintext"/>
  <body>"#
    )?;
    for (segment, pair) in segments.iter().zip(pairs) {
        write!(out, r#"    <tu tuid="{}""#, escape(&segment.id))?;
        if sources.len() > 1 {
            write!(out, r#" srclang="{}""#, pair.source)?;
        }
        writeln!(out, ">")?;
        write_unit_content(segment, pair, out)?;
        writeln!(out, "    </tu>")?;
    }
    Ok(writeln!(out, "  </body>\n</tmx>")?)
}

fn write_unit_content(segment: &Segment, pair: &LanguagePair, out: &mut impl Write) -> Result<()> {
    if segment.state != TranslationState::Confirmed {
        writeln!(
            out,
            r#"      <prop type="{STATE_PROPERTY}">{DRAFT_STATE}</prop>"#
        )?;
    }
    for note in &segment.notes {
        writeln!(out, "      <note>{}</note>", escape(note))?;
    }
    let inferred_codes = infer_codes(segment);
    let codes = if segment.codes.is_empty() {
        &inferred_codes
    } else {
        &segment.codes
    };
    let mut encoder = SegEncoder {
        codes: CodeIndex::new(codes),
        code_numbers: HashMap::new(),
    };
    for (language, text) in [
        (&pair.source, &segment.source),
        (&pair.target, &segment.target),
    ] {
        let content = encoder.encode_text(&remove_indentation(segment, text));
        writeln!(
            out,
            r#"      <tuv xml:lang="{language}"><seg>{content}</seg></tuv>"#
        )?;
    }
    Ok(())
}

/// JSON Lines holds stand-ins without their codes. The label stands in for the native content.
fn infer_codes(segment: &Segment) -> Vec<InlineCode> {
    let stand_ins = find_stand_ins(&segment.source).chain(find_stand_ins(&segment.target));
    let create_code = |(_, label): (Span, &str)| InlineCode {
        native_content: Some(label.to_owned()),
        ..InlineCode::from_label(label)
    };
    stand_ins.map(create_code).collect()
}

/// All whitespace in a `seg` is significant, so the layout of the original file must not reach it.
fn remove_indentation(segment: &Segment, text: &str) -> String {
    if !segment.is_indented {
        return text.to_owned();
    }
    let (mut compact, mut copied_end) = (String::new(), 0);
    for span in segment.find_indentation(text) {
        compact += &text[copied_end..span.start];
        copied_end = span.end;
    }
    (compact + &text[copied_end..]).replace('\n', " ")
}

struct SegEncoder<'a> {
    codes: CodeIndex<'a>,
    /// The `x` of each occurrence of a label, which is the same in source and target.
    code_numbers: HashMap<(&'a str, usize), usize>,
}

impl<'a> SegEncoder<'a> {
    /// Annotations and unknown stand-ins are omitted.
    fn encode_text(&mut self, text: &str) -> String {
        let occurrences = self.codes.find_occurrences(text);
        let start_positions = self.codes.match_pairs(&occurrences);
        let mut occurrence_counts: HashMap<&str, usize> = HashMap::new();
        let mut numbers = vec![0; occurrences.len()];
        let mut elements = HashMap::new();
        for (position, &(span, code)) in occurrences.iter().enumerate() {
            if code.is_annotation {
                continue;
            }
            let start = start_positions[position];
            numbers[position] = match start.filter(|&start| start != position) {
                Some(start) => numbers[start],
                None => {
                    let count = occurrence_counts.entry(&code.label).or_default();
                    *count += 1;
                    let next = self.code_numbers.len() + 1;
                    *self
                        .code_numbers
                        .entry((&code.label, *count))
                        .or_insert(next)
                }
            };
            let element = format_code(code, numbers[position], start.is_some());
            elements.insert(span, element);
        }
        let (mut xml, mut copied_end) = (String::new(), 0);
        for (span, _) in find_stand_ins(text) {
            xml += &escape(&text[copied_end..span.start]);
            xml.extend(elements.remove(&span));
            copied_end = span.end;
        }
        xml + &escape(&text[copied_end..])
    }
}

fn format_code(code: &InlineCode, number: usize, is_paired: bool) -> String {
    // Angular keeps its markup only in `disp` or `equiv-text`. The name of a format is no markup.
    let is_markup = |text: &&str| text.contains(['<', '{', '%']);
    let displayed_markup = code.display_text.as_deref().filter(is_markup);
    let content = escape(
        code.native_content
            .as_deref()
            .or(displayed_markup)
            .unwrap_or_default(),
    );
    let (element, attributes) = match code.role {
        CodeRole::End { .. } if is_paired => {
            return format!(r#"<ept i="{number}">{content}</ept>"#);
        }
        CodeRole::Start { .. } if is_paired => ("bpt", format!(r#" i="{number}""#)),
        CodeRole::Start { .. } | CodeRole::IsolatedStart => ("it", r#" pos="begin""#.into()),
        CodeRole::End { .. } | CodeRole::IsolatedEnd => ("it", r#" pos="end""#.into()),
        CodeRole::Standalone => ("ph", String::new()),
    };
    let format_type = code.format_type.as_deref().map(escape);
    let format_type = format_type.map(|value| format!(r#" type="{value}""#));
    let format_type = format_type.unwrap_or_default();
    format!(r#"<{element}{attributes} x="{number}"{format_type}>{content}</{element}>"#)
}
