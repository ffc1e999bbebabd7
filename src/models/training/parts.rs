//! Trains the sub-models of a composite architecture in sequence, each from its own recipe.

use anyhow::{Context, Result, ensure};

use super::{StepCallback, TrainingRun};
use crate::bundle::Bundle;

impl TrainingRun<'_> {
    /// Each part is trained in a subdirectory of `output_directory`. A part without a recipe is
    /// copied from `initial_bundle`.
    pub fn train_parts(&self, on_step: StepCallback) -> Result<()> {
        let names = self.recipe.architecture.part_names();
        let mut parts = Vec::new();
        for &name in names {
            ensure!(
                self.initial_bundle.is_some() || self.recipe.parts.contains_key(name),
                "the recipe has no [parts.{name}]: add it, or name a model that has one with --from"
            );
        }
        for &name in names {
            let from = self
                .initial_bundle
                .map(|from| from.part(name))
                .transpose()?;
            let Some(recipe) = self.recipe.parts.get(name) else {
                parts.extend(from.cloned());
                continue;
            };
            let output_directory = &self.output_directory.join(name);
            let training = TrainingRun {
                recipe,
                output_directory,
                initial_bundle: from,
                ..*self
            };
            if !Self::is_finished(output_directory) {
                (self.progress)(&format!("training the {name}"));
                (training.run(on_step)).with_context(|| format!("cannot train the {name}"))?;
            }
            if !Self::is_finished(output_directory) {
                return Ok(());
            }
            parts.push(training.open_finished_bundle()?);
        }
        let mut composite = Bundle::new(
            None,
            self.recipe.architecture.clone(),
            Vec::new(),
            Vec::new(),
        );
        composite.manifest.decode = self.initial_bundle.and_then(|from| from.manifest.decode);
        composite.with_parts(parts)?.save(self.output_directory)
    }

    /// Fails if the bundle in `output_directory` was trained from another recipe or initial bundle.
    pub fn open_finished_bundle(&self) -> Result<Bundle> {
        let bundle = Bundle::open(self.output_directory)?;
        let earlier = self
            .initial_bundle
            .map_or(&[][..], |from| &from.manifest.stages);
        let matches_recipe = match bundle.manifest.stages.strip_prefix(earlier) {
            Some([stage]) => {
                serde_json::from_value(stage.recipe.clone()).ok().as_ref() == Some(self.recipe)
            }
            _ => false,
        };
        ensure!(
            matches_recipe,
            "{} is from another recipe or another starting model: delete it to start afresh",
            self.output_directory.display()
        );
        Ok(bundle)
    }
}
