//! Fitted polynomials, with all that is needed to read them at any settings.
//!
//! Settings are in natural units, one for each slider. That of a factor of labels is the label's index.

use serde::{Deserialize, Serialize};

/// In coded units.
const SLACK: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profiler {
    pub title: String,
    pub caption: String,
    pub sliders: Vec<Slider>,
    /// The sliders are shares of one blend, so that their coded settings add up to 1.
    pub is_mixture: bool,
    pub limits: Vec<Limit>,
    pub surfaces: Vec<Surface>,
    /// Where the sliders stand at first: at the best settings, if there are any.
    pub start: Vec<f64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slider {
    pub name: String,
    pub low: f64,
    pub high: f64,
    /// The only settings that it can take, each with its label. Empty if it is continuous.
    pub stops: Vec<(f64, String)>,
    /// A natural setting is the origin plus the step times the coded one.
    pub origin: f64,
    pub step: f64,
    /// For a factor of labels, each contrast's value at each label.
    pub contrasts: Vec<Vec<f64>>,
}

/// Met where the weighted sum of the coded settings is at most `limit`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub text: String,
    pub weights: Vec<f64>,
    pub limit: f64,
}

/// One response's model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surface {
    pub name: String,
    /// For each coefficient, the sliders that it multiplies, each with the contrast that it takes if it has labels.
    pub columns: Vec<Vec<(usize, usize)>>,
    pub coefficients: Vec<f64>,
    /// Of the coefficients, times the square of the t multiplier. Empty if the noise is unknown.
    pub spread: Vec<Vec<f64>>,
    /// What its axis spans, so that it holds still while the sliders move.
    pub range: [f64; 2],
    pub wish: Option<Wish>,
}

/// Derringer and Suich's desirability, with straight sides.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wish {
    /// The responses that are worth 0 and 1, on the way up.
    pub rise: Option<[f64; 2]>,
    /// The same, on the way down.
    pub fall: Option<[f64; 2]>,
    pub weight: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prediction {
    pub estimate: f64,
    /// Of the confidence interval for the mean.
    pub half_width: Option<f64>,
}

impl Slider {
    pub fn code(&self, setting: f64) -> f64 {
        (setting - self.origin) / self.step
    }

    /// A level's label, or a number to about a thousandth of the range.
    pub fn label(&self, setting: f64) -> String {
        if let Some((_, label)) = self.stops.iter().find(|(stop, _)| *stop == setting) {
            return label.clone();
        }
        let text = crate::format::measured(setting, (self.high - self.low) / 50.0);
        let has_decimals = text.contains('.') && !text.contains('e');
        if has_decimals { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
    }
}

impl Wish {
    /// The desirability, before it is cut off at 0 and 1.
    pub fn progress(&self, response: f64) -> f64 {
        let along = |[worst, best]: [f64; 2]| (response - worst) / (best - worst);
        self.rise.into_iter().chain(self.fall).map(along).fold(f64::INFINITY, f64::min)
    }

    pub fn desirability(&self, response: f64) -> f64 {
        self.progress(response).clamp(0.0, 1.0)
    }
}

impl Profiler {
    fn row(&self, surface: &Surface, settings: &[f64]) -> Vec<f64> {
        let part = |&(place, contrast): &(usize, usize)| {
            let (slider, setting) = self.sliders.get(place).zip(settings.get(place))?;
            match slider.contrasts.get(contrast) {
                Some(values) => values.get(*setting as usize).copied(),
                None => Some(slider.code(*setting)),
            }
        };
        surface.columns.iter().map(|parts| parts.iter().filter_map(part).product()).collect()
    }

    pub fn estimate(&self, surface: &Surface, settings: &[f64]) -> f64 {
        dot(&self.row(surface, settings), &surface.coefficients)
    }

    pub fn predict(&self, surface: &Surface, settings: &[f64]) -> Prediction {
        let row = self.row(surface, settings);
        let square: f64 = surface.spread.iter().zip(&row).map(|(line, value)| value * dot(line, &row)).sum();
        Prediction {
            estimate: dot(&row, &surface.coefficients),
            half_width: (!surface.spread.is_empty()).then(|| square.max(0.0).sqrt()),
        }
    }

    /// The weighted geometric mean of the desirabilities. `None` unless several responses have a wish.
    pub fn desirability(&self, settings: &[f64]) -> Option<f64> {
        let wished = || self.surfaces.iter().filter_map(|surface| Some((surface, surface.wish?)));
        let total: f64 = wished().map(|(_, wish)| wish.weight).sum();
        let each = wished().map(|(surface, wish)| {
            wish.desirability(self.estimate(surface, settings)).powf(wish.weight / total)
        });
        (wished().count() > 1).then(|| each.product())
    }

    /// The settings once one slider has moved. The rest of a blend make up the difference, in proportion.
    pub fn moved(&self, settings: &[f64], place: usize, to: f64) -> Vec<f64> {
        let shares: Vec<f64> = self.sliders.iter().zip(settings).map(|(it, at)| it.code(*at)).collect();
        let others = shares.iter().sum::<f64>() - shares.get(place).unwrap_or(&0.0);
        let left = self.sliders.get(place).map_or(0.0, |slider| 1.0 - slider.code(to));
        let setting = |(index, slider): (usize, &Slider)| match () {
            () if index == place => to,
            () if !self.is_mixture => settings[index],
            () if others > SLACK => slider.origin + slider.step * left * shares[index] / others,
            () => slider.origin + slider.step * left / (shares.len() - 1) as f64,
        };
        self.sliders.iter().take(settings.len()).enumerate().map(setting).collect()
    }

    /// What these settings break: a constraint's text, or the name of a factor that is out of bounds.
    pub fn broken(&self, settings: &[f64]) -> Option<&str> {
        let pairs = || self.sliders.iter().zip(settings);
        let coded: Vec<f64> = pairs().map(|(slider, setting)| slider.code(*setting)).collect();
        let outside = pairs().find(|(it, at)| (it.low - **at).max(**at - it.high) > SLACK * it.step);
        let exceeded = self.limits.iter().find(|it| dot(&it.weights, &coded) > it.limit + SLACK);
        outside.map(|(slider, _)| slider.name.as_str()).or(exceeded.map(|limit| limit.text.as_str()))
    }
}

fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}
