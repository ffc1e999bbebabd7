//! Synthetic inputs of any size. They are streamed to disk, since a child process's reported peak
//! memory is at least its parent's.

use std::fs::File;
use std::io::{BufWriter, Write};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::home::TempHome;

pub fn write_lines(home: &TempHome, name: &str, lines: impl IntoIterator<Item = String>) {
    let mut file = BufWriter::new(File::create(home.path().join(name)).unwrap());
    (lines.into_iter()).for_each(|line| writeln!(file, "{line}").unwrap());
    file.flush().unwrap();
}

/// A pair without QA findings. "alten" is a mistranslation, and "senior" is omitted.
pub fn build_news_pair(day: usize) -> [String; 2] {
    [
        format!(
            "On day {day} the committee approved the new budget after a long debate but several senior members warned that rural schools would lose funding."
        ),
        format!(
            "An Tag {day} billigte der Ausschuss den alten Haushalt nach langer Debatte doch mehrere Mitglieder warnten dass ländliche Schulen Mittel verlieren würden."
        ),
    ]
}

/// A bilingual format. In a `unit`, `{n}`, `{s}` and `{t}` stand for number, source and target.
pub struct FormatTemplate {
    pub file: &'static str,
    header: &'static str,
    unit: &'static str,
    footer: &'static str,
}

/// The most verbose format: each unit has a `seg-source`, a pair of tags and a state.
pub const TRADOS: FormatTemplate = FormatTemplate {
    file: "job.sdlxliff",
    header: r#"<xliff xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0" xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2">
<file original="news.docx" datatype="x-docx" source-language="en-US" target-language="de-DE"><body>"#,
    unit: r#"<trans-unit id="u{n}"><source><g id="1">{s}</g></source>
<seg-source><mrk mtype="seg" mid="{n}"><g id="1">{s}</g></mrk></seg-source>
<target><mrk mtype="seg" mid="{n}"><g id="1">{t}</g></mrk></target>
<sdl:seg-defs><sdl:seg id="{n}" conf="Draft" origin="mt"/></sdl:seg-defs></trans-unit>"#,
    footer: "</body></file></xliff>",
};

pub const XLIFF_1: FormatTemplate = FormatTemplate {
    file: "job.xlf",
    header: r#"<xliff version="1.2"><file original="news" datatype="plaintext" source-language="en" target-language="de"><body>"#,
    unit: r#"<trans-unit id="{n}"><source>{s}</source><target>{t}</target></trans-unit>"#,
    footer: "</body></file></xliff>",
};

pub const TMX: FormatTemplate = FormatTemplate {
    file: "job.tmx",
    header: r#"<tmx version="1.4"><header srclang="en"/><body>"#,
    unit: r#"<tu><tuv xml:lang="en"><seg>{s}</seg></tuv><tuv xml:lang="de"><seg>{t}</seg></tuv></tu>"#,
    footer: "</body></tmx>",
};

pub const JSON_LINES: FormatTemplate = build_plain_template(
    "job.jsonl",
    "",
    r#"{"id": "{n}", "source": "{s}", "target": "{t}"}"#,
);

pub const FORMATS: [FormatTemplate; 8] = [
    XLIFF_1,
    TRADOS,
    FormatTemplate {
        file: "job.xliff",
        header: r#"<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="de"><file id="news">"#,
        unit: r#"<unit id="u{n}"><segment><source>{s}</source><target>{t}</target></segment></unit>"#,
        footer: "</file></xliff>",
    },
    TMX,
    build_plain_template(
        "job.po",
        "msgid \"\"\nmsgstr \"Language: de\\n\"\n",
        "msgid \"{s}\"\nmsgstr \"{t}\"\n",
    ),
    build_plain_template("job.csv", "id,source,target", "{n},\"{s}\",\"{t}\""),
    build_plain_template("job.tsv", "id\tsource\ttarget", "{n}\t{s}\t{t}"),
    JSON_LINES,
];

const fn build_plain_template(
    file: &'static str,
    header: &'static str,
    unit: &'static str,
) -> FormatTemplate {
    let footer = "";
    FormatTemplate {
        file,
        header,
        unit,
        footer,
    }
}

impl FormatTemplate {
    pub fn write_file(&self, home: &TempHome, segments: impl Iterator<Item = [String; 2]>) {
        let unit = |([source, target], number): ([String; 2], usize)| {
            let unit = self.unit.replace("{n}", &number.to_string());
            unit.replace("{s}", &source).replace("{t}", &target)
        };
        let lines = [self.header.to_owned()]
            .into_iter()
            .chain(segments.zip(1..).map(unit));
        let lines = lines.chain([self.footer.to_owned()]);
        write_lines(home, self.file, lines.filter(|line| !line.is_empty()));
    }
}

/// Words whose frequencies follow Zipf's law, as in real text.
#[derive(Clone, Copy)]
pub struct SyntheticLanguage {
    pub vocabulary_size: f64,
    pub spell_word: fn(u32) -> String,
}

pub const LATIN: SyntheticLanguage = SyntheticLanguage {
    vocabulary_size: 30_000.0,
    spell_word: |rank| {
        let letter = |position: u32| char::from(b'a' + (rank / 26_u32.pow(position) % 26) as u8);
        (0..5).map(letter).chain([' ']).collect()
    },
};

impl SyntheticLanguage {
    pub fn generate_words(self, seed: usize, count: usize) -> Vec<String> {
        let mut rng = ChaCha8Rng::seed_from_u64(seed as u64);
        let word = |_| (self.spell_word)(self.vocabulary_size.powf(rng.random()) as u32);
        (0..count).map(word).collect()
    }

    /// Generates 5 to 40 words.
    pub fn generate_sentence(self, number: usize) -> Vec<String> {
        self.generate_words(number, 5 + number * 7 % 36)
    }
}

/// `dev` in the WMT layout, with post-edits and gold labels, and the predictions `a` and `b`.
pub fn write_corpus(home: &TempHome, segments: usize, words: usize) {
    let lines = |name: &str, line: &dyn Fn(usize) -> String| {
        write_lines(home, name, (0..segments).map(line))
    };
    lines("dev.src", &|number| {
        LATIN.generate_words(segments + number, words).concat()
    });
    lines("dev.mt", &|number| {
        LATIN.generate_words(number, words).concat()
    });
    lines("dev.pe", &|number| {
        let mut words = LATIN.generate_words(number, words);
        for chunk in words.as_chunks_mut::<10>().0 {
            chunk[0] = "other ".into();
            chunk[4..9].rotate_left(2);
        }
        words.concat()
    });
    for (prefix, period) in [("dev", 10), ("a", 5), ("b", 4)] {
        let tags = |number: usize, count: usize| {
            let tag = |index: usize| {
                if (index + number).is_multiple_of(period) {
                    "BAD "
                } else {
                    "OK "
                }
            };
            (0..count).map(tag).collect()
        };
        lines(&format!("{prefix}.tags"), &|number| {
            tags(number, 2 * words + 1)
        });
        lines(&format!("{prefix}.source_tags"), &|number| {
            tags(number, words)
        });
        lines(&format!("{prefix}.hter"), &|number| {
            format!("0.{}", number % period)
        });
    }
}
