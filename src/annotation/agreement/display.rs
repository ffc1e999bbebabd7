//! Plain-text formatting of agreement reports.

use std::fmt;

use postedit_text::escape_for_terminal;

use super::{Agreement, Comparison, FileSummary};

pub fn format_summaries(files: &[FileSummary]) -> String {
    let line = |file: &FileSummary| {
        let (name, final_count, segment_count) = (
            escape_for_terminal(&file.name),
            file.final_count,
            file.segment_count,
        );
        let mut line = format!("{name}: {final_count} of {segment_count} segments count");
        if final_count > 0 {
            line += &format!(" ({:?})", file.labels).to_lowercase();
        }
        if file.skipped_count > 0 {
            line += &format!(", {} skipped", file.skipped_count);
        }
        if file.seconds > 0.0 {
            line += &format!(", {:.1} minutes of work", file.seconds / 60.0);
        }
        line + "\n"
    };
    files.iter().map(line).collect()
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", format_summaries(&self.files), self.overall)?;
        for pair in &self.pairs {
            write!(
                f,
                "\n{}\n{pair}",
                escape_for_terminal(&pair.names.join(" and "))
            )?;
        }
        Ok(())
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.report)?;
        if !self.tables.is_empty() {
            let [rows, columns] = [0, 1].map(|file| escape_for_terminal(&self.names[file]));
            writeln!(f, "\nRows: {rows}. Columns: {columns}.")?;
        }
        for (tag_set, table) in &self.tables {
            write!(f, "\n{:6}", tag_set.name)?;
            (tag_set.tags.iter()).try_for_each(|tag| write!(f, " {tag:>7}"))?;
            for (tag, counts) in tag_set.tags.iter().zip(&table.0) {
                write!(f, "\n{tag:>6}")?;
                let counts = &counts[..tag_set.tags.len()];
                (counts.iter()).try_for_each(|count| write!(f, " {count:>7}"))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
