//! Commands that switch between two models.

use crate::form::DialogHost;
use crate::{App, DialogKind};

pub fn approve_download(app: &mut App) {
    app.model_switch.pending_download = None;
    switch_model(app);
}

pub fn switch_model(app: &mut App) {
    // The worker loads, and so downloads, its model at its first request.
    if app.model_switch.pending_download.is_some() {
        return app.open_dialog(DialogKind::Download, "");
    }
    if !app.model_switch.swap_scoring(&mut app.scoring) {
        return app
            .status_line
            .show_info("There is no other model here. --model chooses one, and the demo has two.");
    }
    // The inactive model's state did not track the changes made in the meantime.
    app.scoring.reset(app.session.segments().len());
    app.scoring.scheduler.reset();
    app.selection_state = Default::default();
    let name = &app.scoring.card.name;
    app.status_line.show_info(format!(
        "Marks are now from the model {name}. The notes describe the default's."
    ));
}
