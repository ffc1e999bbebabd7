//! The objective that thresholds and ensemble weights are fitted to maximize.

use super::counts::ConfusionMatrix;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum TagMetric {
    /// Matthews correlation
    #[default]
    Mcc,
    /// The F1 of BAD times the F1 of OK
    F1Mult,
}

impl TagMetric {
    pub fn name(self) -> &'static str {
        match self {
            Self::Mcc => "mcc",
            Self::F1Mult => "f1_mult",
        }
    }

    /// 0 where it is undefined.
    pub(super) fn compute(self, counts: ConfusionMatrix) -> f64 {
        match self {
            Self::Mcc => counts.mcc(),
            Self::F1Mult => counts.f1_mult().max(0.0),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct TagObjective {
    pub metric: TagMetric,
    /// Scores target words and gaps together, as WMT19 and WMT20 do.
    pub pooled: bool,
}
