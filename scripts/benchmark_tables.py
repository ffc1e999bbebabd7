#!/usr/bin/env python3
"""Prints the model quality tables of docs/benchmarks.md, from `postedit eval`.

Unrecognized arguments, such as `--model DIR` and `--cache DIR`, are passed on to `eval`.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

Metrics = dict[str, float]

# Earlier lines of the news are reserved for fitting thresholds.
FIRST_UNSEEN_LINE_INDEX = 450

# Human-translated interface strings, by target language.
STRING_FILES: dict[str, list[str]] = {
    "de": [
        "po/filer_de.po",
        "po/poedit_de.po",
        "po/wtforms_de.po",
        "xliff12/xcode_de_focus-ios.xliff",
    ],
    "ja": ["po/poedit_ja.po"],
    "zh": ["po/poedit_zh_CN.po", "po/sphinx_zh_CN.po"],
}


@dataclass(frozen=True)
class Evaluator:
    binary: Path
    corpora_directory: Path
    files_directory: Path
    extra_arguments: list[str]

    def run_eval(self, *arguments: str | Path) -> Metrics:
        command = [self.binary, "eval", "--format", "json", *arguments]
        process = subprocess.run(
            [*command, *self.extra_arguments], check=True, stdout=subprocess.PIPE
        )
        metrics: Metrics = json.loads(process.stdout)
        return metrics

    def run_eval_on_news(self, language: str, start: int, *arguments: str) -> Metrics:
        """Evaluates the human translations into `language`, from line index `start`."""
        with tempfile.TemporaryDirectory() as directory:
            paths = [Path(directory, f"news.{code}") for code in ("en", language)]
            for path in paths:
                text = (self.corpora_directory / "clean" / path.name).read_bytes()
                path.write_bytes(b"".join(text.splitlines(keepends=True)[start:]))
            options = ["--pair", f"en-{language}", "--sensitivity", "focused"]
            return self.run_eval("--correct", *paths, *options, *arguments)


def format_fraction(value: float, digit_count: int = 2) -> str:
    return f"{value:.{digit_count}f}".removeprefix("0")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def print_post_edit_table(evaluator: Evaluator) -> None:
    def build_row(pair: str) -> list[str]:
        prefix = evaluator.corpora_directory / "mlqe-pe-v2" / pair / "test"
        metrics = evaluator.run_eval("--gold", prefix)
        names = ["target_mcc", "source_mcc", "gap_mcc", "hter_pearson"]
        return [pair, *(format_fraction(metrics[name], 3) for name in names)]

    header = ["Pair", "Target MCC", "Source MCC", "Gap MCC", "HTER r"]
    print_table(header, map(build_row, ["en-de", "en-zh"]))


def print_alignment_table(evaluator: Evaluator) -> None:
    def build_row(language: str) -> list[str]:
        path = evaluator.corpora_directory / "alignments" / f"{language}-en.tsv"
        metrics = evaluator.run_eval("--alignments", path, "--swap")
        return [f"en-{language}", f"{100 * metrics['link_aer']:.1f}"]

    print_table(["Pair", "AER"], map(build_row, ["de", "zh", "fr"]))


def print_mqm_table(evaluator: Evaluator) -> None:
    def build_row(pair: str) -> list[str]:
        path = evaluator.corpora_directory / "mqm" / "wmt24-dev" / f"{pair}.tsv"
        options = ["--pair", pair, "--sensitivity", "focused", "--limit", "400"]
        metrics = evaluator.run_eval("--mqm", path, *options)
        names = ["edit_precision", "major_recall", "penalty_pearson"]
        return [pair, *(format_fraction(metrics[name]) for name in names)]

    header = ["Pair", "Edit precision", "Recall of major errors", "Penalty r"]
    print_table(header, map(build_row, ["en-de", "en-es", "ja-zh"]))


def print_string_table(evaluator: Evaluator) -> None:
    def build_row(language: str) -> list[str]:
        paths = [evaluator.files_directory / name for name in STRING_FILES[language]]
        options = ["--pair", f"en-{language}", "--sensitivity", "focused"]
        metrics = evaluator.run_eval(
            "--translations", *paths, *options, "--limit", "600"
        )
        return [f"en-{language}", f"{1 - metrics['segments_without_edits']:.0%}"]

    print_table(["Pair", "Strings with an edit"], map(build_row, STRING_FILES))


def print_news_table(evaluator: Evaluator) -> None:
    def format_edit_rate(language: str) -> str:
        metrics = evaluator.run_eval_on_news(language, FIRST_UNSEEN_LINE_INDEX)
        unit = "source_words" if language in ("ja", "ko", "zh") else "words"
        return f"{metrics[f'edits_per_100_{unit}']:.1f}"

    paths = sorted((evaluator.corpora_directory / "clean").glob("news.*"))
    languages = [path.suffix[1:] for path in paths if path.suffix != ".en"]
    middle = len(languages) // 2
    for half in (languages[:middle], languages[middle:]):
        print_table(half, [list(map(format_edit_rate, half))])


def print_injection_table(evaluator: Evaluator) -> None:
    kinds = ["wrongword", "addition", "omission", "negation"]

    def build_row(language: str) -> list[str]:
        metrics = evaluator.run_eval_on_news(language, 400, "--plant", "200")
        return [
            f"en-{language}",
            *(f"{metrics[f'{kind}_found']:.0%}" for kind in kinds),
        ]

    header = ["Pair", "Wrong word", "Addition", "Omission", "Negation"]
    print_table(header, map(build_row, ["de", "zh"]))


def print_paragraph_table(evaluator: Evaluator) -> None:
    def build_row(language: str) -> list[str]:
        metrics = evaluator.run_eval_on_news(
            language, FIRST_UNSEEN_LINE_INDEX, "--paragraphs", "3"
        )
        names = [
            "paragraphs_same_edits",
            "omitted_sentence_found",
            "added_sentence_found",
        ]
        return [f"en-{language}", *(f"{metrics[name]:.0%}" for name in names)]

    header = ["Pair", "Same edits", "Omitted sentence found", "Added sentence found"]
    print_table(header, map(build_row, ["de", "zh"]))


def print_suggestion_table(evaluator: Evaluator) -> None:
    def build_row(pair: str) -> list[str]:
        prefix = evaluator.corpora_directory / "wets" / pair / "dev"
        metrics = evaluator.run_eval("--wets", prefix, "--limit", "200")
        names = ["wording_top1", "wording_top5"]
        return [pair, *(f"{metrics[name]:.0%}" for name in names)]

    header = ["Pair", "The first is exact", "One of five is"]
    print_table(header, map(build_row, ["en-de", "en-zh"]))


TABLES: dict[str, Callable[[Evaluator], None]] = {
    "mqm": print_mqm_table,
    "strings": print_string_table,
    "news": print_news_table,
    "injection": print_injection_table,
    "paragraphs": print_paragraph_table,
    "post-edits": print_post_edit_table,
    "alignments": print_alignment_table,
    "suggestions": print_suggestion_table,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("binary", type=Path)
    parser.add_argument("corpora_directory", type=Path)
    parser.add_argument("files_directory", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    arguments, extra_arguments = parser.parse_known_args()
    evaluator = Evaluator(
        arguments.binary,
        arguments.corpora_directory,
        arguments.files_directory,
        extra_arguments,
    )
    for name in arguments.tables:
        TABLES[name](evaluator)


if __name__ == "__main__":
    main()
