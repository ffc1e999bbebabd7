//! The secondary model, which the user can switch to in order to compare its edits.

use std::mem;

use postedit_qe::ModelCard;

use super::{App, ScoringState};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ActiveModel {
    #[default]
    Primary,
    Secondary,
}

#[derive(Default)]
pub struct ModelSwitch {
    /// The model that [`App::scoring`] belongs to.
    pub active_model: ActiveModel,
    /// Description of the download that the secondary model needs, until the user approves it.
    pub pending_download: Option<String>,
    /// The scoring state of the other model, if there are two.
    inactive_scoring: Option<ScoringState>,
}

impl ModelSwitch {
    pub fn has_secondary_model(&self) -> bool {
        self.inactive_scoring.is_some()
    }

    /// Exchanges `scoring` with the other model's state. Returns `false` if there is none.
    pub(super) fn swap_scoring(&mut self, scoring: &mut ScoringState) -> bool {
        let Some(inactive_scoring) = &mut self.inactive_scoring else {
            return false;
        };
        mem::swap(scoring, inactive_scoring);
        self.active_model = match self.active_model {
            ActiveModel::Primary => ActiveModel::Secondary,
            ActiveModel::Secondary => ActiveModel::Primary,
        };
        true
    }
}

impl App {
    /// `pending_download` names what loading the model would download, and its size.
    pub fn add_secondary_model(&mut self, card: ModelCard, pending_download: Option<String>) {
        self.model_switch.pending_download = pending_download;
        self.model_switch.inactive_scoring =
            Some(ScoringState::new(Ok(card), self.session.segments().len()));
    }

    pub(super) fn scoring_mut(&mut self, model: ActiveModel) -> &mut ScoringState {
        match &mut self.model_switch.inactive_scoring {
            Some(inactive_scoring) if model != self.model_switch.active_model => inactive_scoring,
            _ => &mut self.scoring,
        }
    }
}
