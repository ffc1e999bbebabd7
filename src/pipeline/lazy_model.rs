//! A model that is loaded when it is first needed.

use std::cell::OnceCell;

use anyhow::Result;
use postedit_qe::{Candidate, InfillRequest, Suggester};

type Loader<'a, Model> = Box<dyn Fn() -> Result<Box<Model>> + 'a>;

pub struct LazyModel<'a, Model: ?Sized> {
    load: Loader<'a, Model>,
    loaded: OnceCell<Box<Model>>,
}

impl<'a, Model: ?Sized> LazyModel<'a, Model> {
    pub fn new(load: impl Fn() -> Result<Box<Model>> + 'a) -> Self {
        Self {
            load: Box::new(load),
            loaded: OnceCell::new(),
        }
    }

    pub fn from_loaded(model: Box<Model>) -> Self {
        Self {
            load: Box::new(|| unreachable!("the model is already loaded")),
            loaded: model.into(),
        }
    }

    pub fn get_or_load(&self) -> Result<&Model> {
        if let Some(model) = self.loaded.get() {
            return Ok(model);
        }
        let model = (self.load)()?;
        Ok(self.loaded.get_or_init(|| model))
    }

    pub fn get_or_load_mut(&mut self) -> Result<&mut Model> {
        self.get_or_load()?;
        Ok(self.loaded.get_mut().expect("get_or_load fills the cell"))
    }
}

impl Suggester for LazyModel<'_, dyn Suggester> {
    fn suggest(
        &self,
        request: &InfillRequest,
        should_continue: &dyn Fn() -> bool,
    ) -> Result<Option<Vec<Candidate>>> {
        self.get_or_load()?.suggest(request, should_continue)
    }

    fn suggest_batch(&self, requests: &[InfillRequest]) -> Result<Vec<Vec<Candidate>>> {
        self.get_or_load()?.suggest_batch(requests)
    }
}
