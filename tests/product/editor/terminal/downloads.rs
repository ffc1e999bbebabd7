//! The download prompt. Offline mode makes each attempted download visible as an error.

use super::create_home_with_job;
use crate::home::TempHome;
use crate::pty::Pty;

const PAPER_DOWNLOAD_PROMPT: &str =
    "The model paper needs google-bert/bert-base-multilingual-cased (716 MB). Download it? [y/N]";

fn spawn_offline(home: &TempHome, arguments: &str) -> Pty {
    let mut command = home.command(arguments);
    command
        .env("HF_HUB_OFFLINE", "1")
        .env("HF_HUB_CACHE", home.path().join("hub"));
    let mut pty = Pty::spawn(&command);
    pty.resize(400, 32);
    pty
}

#[test]
fn named_model_is_downloaded_only_after_yes() {
    let home = create_home_with_job();
    for arguments in ["job.jsonl", "demo", "annotate job.jsonl --annotator ann"] {
        for (response, expected) in [("\r", "was declined"), ("y\r", "HF_HUB_OFFLINE is set")] {
            let mut pty = spawn_offline(&home, &format!("{arguments} --model paper"));
            pty.wait_for(PAPER_DOWNLOAD_PROMPT)
                .send(response)
                .wait_for(expected);
        }
    }
}

#[test]
fn suggestion_model_on_another_base_is_confirmed_separately() {
    let home = create_home_with_job();
    let mut pty = spawn_offline(&home, "job.jsonl --model paper --wording-model default");
    pty.wait_for(PAPER_DOWNLOAD_PROMPT).send("n\r");
    pty.wait_for("FacebookAI/xlm-roberta-large (2.3 GB). Download it?");
    pty.send("n\r").wait_for("was declined");
}

#[test]
fn default_model_is_downloaded_without_prompt() {
    spawn_offline(&create_home_with_job(), "job.jsonl").wait_for("HF_HUB_OFFLINE is set");
}
