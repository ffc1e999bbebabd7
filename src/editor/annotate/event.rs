//! The annotator's inputs (`AnnotatorEvent`) and the side effects that it requests.

use postedit_pipeline::{ScoreRequest, WorkerResponse};

use super::PointerEvent;
use crate::{ClickTarget, Key};

pub enum AnnotatorEvent {
    Key(Key),
    Paste(String),
    Click(ClickTarget),
    Pointer(PointerEvent),
    Model(WorkerResponse),
    Exported,
    /// Contains the error message.
    ExportFailed(String),
    /// The session store's error, or `None` once it has recovered.
    StoreError(Option<String>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum AnnotatorEffect {
    RequestScores(Vec<ScoreRequest>),
    Export,
    Redraw,
    Quit,
}
