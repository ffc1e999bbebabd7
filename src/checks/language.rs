//! QA check: the target must be in the target language. Text that is too short, or a language that
//! whatlang does not know, is not judged.

use std::collections::HashSet;

use postedit_text::{Language, Span, is_unspaced};
use whatlang::{Detector, Lang, Script};

use super::{CheckInput, CheckKind, Finding};

/// Minimum number of letters to judge a text by its script, and by its trigrams. A character of an
/// unspaced script counts as `UNSPACED_CHARACTER_WEIGHT` letters.
const MIN_LETTERS_FOR_SCRIPT: usize = 18;
const MIN_LETTERS_FOR_TRIGRAMS: usize = 25;
const UNSPACED_CHARACTER_WEIGHT: usize = 3;
/// Japanese without kana is plausible up to this number of characters.
const MAX_KANJI_RUN: usize = 20;
const MAX_SAMPLE_WORDS: usize = 200;
/// Minimum confidence for each side, if both suggest that they are swapped.
const MIN_SWAP_CONFIDENCE: f64 = 0.5;

/// ISO 639-1 codes, each with whatlang's ISO 639-3 code.
const LANGUAGE_CODES: &str = "af:afr ak:aka am:amh ar:ara az:aze be:bel bg:bul bn:ben ca:cat \
    cs:ces cy:cym da:dan de:deu el:ell en:eng eo:epo es:spa et:est fa:pes fi:fin fil:tgl fr:fra \
    gu:guj he:heb hi:hin hr:hrv hu:hun hy:hye id:ind it:ita ja:jpn jv:jav ka:kat km:khm kn:kan \
    ko:kor la:lat lt:lit lv:lav mk:mkd ml:mal mr:mar my:mya nb:nob ne:nep nl:nld no:nob or:ori \
    pa:pan pl:pol pt:por ro:ron ru:rus si:sin sk:slk sl:slv sn:sna sr:srp sv:swe ta:tam te:tel \
    th:tha tk:tuk tl:tgl tr:tur uk:ukr ur:urd uz:uzb vi:vie yi:yid zh:cmn zu:zul";
/// A text that clearly prefers the expected language to these is accepted without the full
/// detection, which costs several times as much.
const SCREENING_LANGUAGES: [Lang; 11] = {
    use Lang::{Ara, Deu, Eng, Fra, Ita, Nld, Pes, Por, Rus, Spa, Ukr};
    [Eng, Deu, Fra, Spa, Por, Ita, Nld, Rus, Ukr, Ara, Pes]
};
/// Rare as a wrong target, but frequent as a wrong detection of names, jargon or Russian.
const IMPLAUSIBLE_LANGUAGES: [Lang; 12] = {
    use Lang::{Afr, Aka, Bul, Cym, Epo, Jav, Lat, Mkd, Sna, Tuk, Uzb, Zul};
    [Afr, Aka, Bul, Cym, Epo, Jav, Lat, Mkd, Sna, Tuk, Uzb, Zul]
};

pub(super) fn check_language(input: &CheckInput) -> Option<Finding> {
    let pair = input.pair?;
    let expected = to_whatlang(&pair.target)?;
    let sample = build_sample(&input.masked_target, &input.masked_source);
    let letter_count = count_letters(&sample);
    if letter_count < MIN_LETTERS_FOR_SCRIPT || is_clearly_in(&sample, expected) {
        return None;
    }
    let source_language = to_whatlang(&pair.source).filter(|&language| language != expected);
    let is_swapped = source_language.is_some_and(|source_language| {
        let source_sample = build_sample(&input.masked_source, &input.masked_target);
        compute_preference(&sample, source_language, expected) >= MIN_SWAP_CONFIDENCE
            && compute_preference(&source_sample, expected, source_language) >= MIN_SWAP_CONFIDENCE
    });
    let message = if is_swapped {
        format!("the source and the target seem to be swapped for {pair}")
    } else {
        let detected = detect_other_language(&sample, expected, letter_count)?;
        let (detected, expected) = (detected.eng_name(), expected.eng_name());
        format!("the target seems to be {detected}, not {expected}")
    };
    let finding = Finding::new(CheckKind::Language, message);
    Some(finding.with_target_spans([Span::new(0, input.target.len())]))
}

/// `None` also for a script other than the language's usual one, which whatlang has no profile for.
fn to_whatlang(language: &Language) -> Option<Lang> {
    let mut codes = LANGUAGE_CODES
        .split(' ')
        .filter_map(|it| it.split_once(':'));
    let (_, code) = codes.find(|&(code, _)| code == language.code())?;
    let has_usual_script = language.code() == "zh"
        || !language.tag().contains('-')
        || language.has_script_of(&language.to_primary());
    Lang::from_code(code).filter(|_| has_usual_script)
}

/// The words of `text` that `other` lacks, which excludes names and code. If `text` is a copy of
/// `other`, its lowercase words.
fn build_sample(text: &str, other: &str) -> String {
    fn split_words(text: &str) -> impl Iterator<Item = &str> {
        let words = text.split(|c: char| c.is_whitespace() || (c.is_ascii() && !c.is_alphabetic()));
        words.filter(|word| !word.is_empty()).take(MAX_SAMPLE_WORDS)
    }
    let words: Vec<&str> = if text.trim() == other.trim() {
        let is_lowercase = |word: &&str| word.chars().all(char::is_lowercase);
        let words = text.split_whitespace().filter(is_lowercase);
        words.take(MAX_SAMPLE_WORDS).collect()
    } else {
        let shared: HashSet<&str> = split_words(other).collect();
        split_words(text)
            .filter(|it| !shared.contains(it))
            .collect()
    };
    words.join(" ")
}

fn count_letters(text: &str) -> usize {
    let weigh = |c| {
        if is_unspaced(c) {
            UNSPACED_CHARACTER_WEIGHT
        } else {
            1
        }
    };
    text.chars().filter(|c| c.is_alphabetic()).map(weigh).sum()
}

fn is_script_of(script: Script, language: Lang) -> bool {
    script.langs().contains(&language)
        || (script == Script::Mandarin && language == Lang::Jpn)
        // These are written in two scripts, whether or not their tag says which.
        || (matches!(script, Script::Latin | Script::Cyrillic)
            && matches!(language, Lang::Srp | Lang::Uzb))
}

fn is_clearly_in(sample: &str, expected: Lang) -> bool {
    let detector = Detector::with_allowlist([&SCREENING_LANGUAGES[..], &[expected]].concat());
    // Without Mandarin in the allowlist, whatlang calls all Han text Japanese.
    (detector.detect(sample)).is_some_and(|info| {
        info.lang() == expected && info.is_reliable() && info.script() != Script::Mandarin
    })
}

/// The confidence, from 0 to 1, that `sample` is in `language` rather than in `alternative`.
fn compute_preference(sample: &str, language: Lang, alternative: Lang) -> f64 {
    let info = Detector::with_allowlist(vec![language, alternative]).detect(sample);
    info.filter(|info| info.lang() == language && is_script_of(info.script(), language))
        .map_or(0.0, |info| info.confidence())
}

fn detect_other_language(sample: &str, expected: Lang, letter_count: usize) -> Option<Lang> {
    let info = Detector::with_denylist(IMPLAUSIBLE_LANGUAGES.to_vec()).detect(sample)?;
    let is_other = if (expected, info.lang()) == (Lang::Cmn, Lang::Jpn) {
        info.is_reliable()
    } else if !is_script_of(info.script(), expected) {
        // Product names and code may outweigh the translated words.
        let is_expected = |letter: &&str| {
            whatlang::detect_script(letter).is_some_and(|script| is_script_of(script, expected))
        };
        let letters = sample.matches(char::is_alphabetic).filter(is_expected);
        5 * letters.map(count_letters).sum::<usize>() < letter_count
    } else if (expected, info.lang()) == (Lang::Jpn, Lang::Cmn) {
        info.is_reliable() && letter_count > MAX_KANJI_RUN * UNSPACED_CHARACTER_WEIGHT
    } else {
        let has_profile = info.script().langs().contains(&expected);
        info.lang() != expected
            && has_profile
            && letter_count >= MIN_LETTERS_FOR_TRIGRAMS
            && compute_preference(sample, info.lang(), expected) >= 1.0
    };
    is_other.then(|| info.lang())
}
