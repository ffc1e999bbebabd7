//! The severity of an error.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Minor,
    Major,
    /// Only MQM raters use it. No model predicts it, and no label file holds it.
    #[serde(skip_deserializing)]
    Critical,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::Minor, Self::Major, Self::Critical];

    pub fn name(self) -> &'static str {
        ["minor", "major", "critical"][self as usize]
    }

    pub fn mqm_penalty(self) -> f64 {
        [1.0, 5.0, 10.0][self as usize]
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
