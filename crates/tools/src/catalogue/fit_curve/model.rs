//! The models by name, and what each calls its terms.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use yates_stats::curve::{Family, Term};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(extend("x-words" = {
    "three_pl": "Three-parameter logistic",
    "four_pl": "Four-parameter logistic",
    "five_pl": "Five-parameter logistic",
    "michaelis_menten": "Michaelis-Menten",
    "one_site_binding": "One-site binding",
}))]
pub enum Model {
    ThreePl,
    #[default]
    FourPl,
    FivePl,
    MichaelisMenten,
    OneSiteBinding,
    ExponentialDecay,
}

impl Model {
    pub fn family(self) -> Family {
        match self {
            Self::ThreePl => Family::UnitSlope,
            Self::FourPl => Family::Logistic,
            Self::FivePl => Family::Asymmetric,
            Self::MichaelisMenten | Self::OneSiteBinding => Family::Hyperbola,
            Self::ExponentialDecay => Family::Decay,
        }
    }

    /// In the order in which they are reported.
    pub fn terms(self) -> &'static [(&'static str, Term)] {
        use Term::*;
        match self {
            Self::ThreePl | Self::FourPl => &[
                ("bottom", Bottom),
                ("top", Top),
                ("ec50", Midpoint),
                ("hill", Hill),
                ("absolute_ec50", Crossing),
            ],
            Self::FivePl => &[
                ("bottom", Bottom),
                ("top", Top),
                ("ec50", Midpoint),
                ("hill", Hill),
                ("asymmetry", Asymmetry),
                ("absolute_ec50", Crossing),
            ],
            Self::MichaelisMenten => &[("vmax", Top), ("km", Midpoint)],
            Self::OneSiteBinding => &[("bmax", Top), ("kd", Midpoint)],
            Self::ExponentialDecay => {
                &[("initial", Top), ("plateau", Bottom), ("rate", Rate), ("half_life", Midpoint)]
            }
        }
    }

    pub fn name_of(self, term: Term) -> Option<&'static str> {
        self.terms().iter().find(|(_, known)| *known == term).map(|(name, _)| *name)
    }

    /// The midpoint, as a sentence names it.
    pub fn potency(self) -> &'static str {
        match self {
            Self::MichaelisMenten => "Km",
            Self::OneSiteBinding => "Kd",
            Self::ExponentialDecay => "half-life",
            _ => "relative EC50",
        }
    }

    /// In R, and as the tables print it.
    pub fn equation(self) -> &'static str {
        match self {
            Self::ThreePl | Self::FourPl => "bottom + (top - bottom) / (1 + (ec50 / x)^hill)",
            Self::FivePl => {
                "bottom + (top - bottom) / (1 + (2^(1 / asymmetry) - 1) * (ec50 / x)^hill)^asymmetry"
            }
            Self::MichaelisMenten => "vmax * x / (km + x)",
            Self::OneSiteBinding => "bmax * x / (kd + x)",
            Self::ExponentialDecay => "plateau + (initial - plateau) * 2^(-x / half_life)",
        }
    }
}
