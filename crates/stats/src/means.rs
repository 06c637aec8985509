//! Estimated marginal means of any fitted model, and families of comparisons among them.

use nalgebra::DMatrix;

use crate::{
    Estimate, Progress, Result,
    distributions::{dunnett::MaxT, studentized_range, t},
    model::{Functions, Model, Place},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparisons {
    Pairwise,
    VersusReference,
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adjustment {
    Tukey,
    /// By the exact multivariate t.
    Dunnett,
    Holm,
    Bonferroni,
    /// Benjamini and Hochberg's.
    FalseDiscoveryRate,
    None,
}

/// The means at one combination of the `by` factors, and the comparisons among them.
pub struct Family {
    pub by: Option<String>,
    pub levels: Vec<String>,
    pub means: Vec<Estimate>,
    /// The later level and the earlier one of each difference.
    pub pairs: Vec<(usize, usize)>,
    pub differences: Vec<Estimate>,
}

pub struct Request<'a> {
    pub factors: &'a [String],
    pub by: &'a [String],
    pub comparisons: Comparisons,
    pub adjustment: Adjustment,
    pub confidence: f64,
}

impl Comparisons {
    /// How many there are among so many means.
    pub fn count(self, means: f64) -> f64 {
        match self {
            Self::Pairwise => means * (means - 1.0) / 2.0,
            Self::VersusReference => means - 1.0,
            Self::None => 0.0,
        }
    }

    fn pairs(self, means: usize) -> Vec<(usize, usize)> {
        let earlier = match self {
            Self::Pairwise => 0..means,
            Self::VersusReference => 0..1,
            Self::None => 0..0,
        };
        earlier.flat_map(|earlier| (earlier + 1..means).map(move |later| (later, earlier))).collect()
    }
}

/// Every name in the request must be a factor of the model.
pub fn families(model: &Model, request: &Request, progress: &dyn Progress) -> Result<Vec<Family>> {
    let (fit, layout) = (&model.fit, &model.fit.layout);
    let slices = layout.combinations(request.by, &Place::default());
    let family = |(index, (by, within)): (usize, &(String, Place))| {
        let (levels, places): (Vec<String>, Vec<Place>) =
            layout.combinations(request.factors, within).into_iter().unzip();
        let rows = places.iter().map(|place| fit.row_at(place)).collect::<Result<Vec<_>>>()?;
        let pairs = request.comparisons.pairs(rows.len());
        let functions = fit.functions(
            &pairs.iter().map(|&(later, earlier)| &rows[later] - &rows[earlier]).collect::<Vec<_>>(),
        );
        let mut differences = fit.estimates(&functions, request.confidence);
        let report = |done: f64| {
            progress.check("Comparing the means", Some((index as f64 + done) / slices.len() as f64))
        };
        adjust(&mut differences, &functions, &fit.covariance, request, &report)?;
        let by = (!request.by.is_empty()).then(|| by.clone());
        Ok(Family { by, levels, means: model.means(&places, request.confidence)?, pairs, differences })
    };
    slices.iter().enumerate().map(family).collect()
}

/// Comparisons that cannot be estimated are not counted in the family.
fn adjust(
    differences: &mut [Estimate],
    functions: &Functions,
    covariance: &DMatrix<f64>,
    request: &Request,
    report: &dyn Fn(f64) -> Result<()>,
) -> Result<()> {
    let members: Vec<usize> =
        (0..differences.len()).filter(|&index| differences[index].p_value.is_finite()).collect();
    let (count, confidence) = (members.len() as f64, request.confidence);
    if members.len() < 2 || request.adjustment == Adjustment::None {
        return Ok(());
    }
    let means = if request.comparisons == Comparisons::Pairwise {
        (0.5 + (0.25 + 2.0 * count).sqrt()).ceil()
    } else {
        count + 1.0
    };
    let largest_t = (request.adjustment == Adjustment::Dunnett).then(|| {
        let weights = functions.weights.select_columns(&members);
        let among = weights.transpose() * covariance * weights;
        MaxT::new(&DMatrix::from_fn(members.len(), members.len(), |i, j| {
            among[(i, j)] / (among[(i, i)] * among[(j, j)]).sqrt()
        }))
    });
    let stepwise = stepwise_p_values(
        &members.iter().map(|&index| differences[index].p_value).collect::<Vec<_>>(),
        request.adjustment,
    );
    let mut multipliers: Vec<(f64, f64)> = Vec::new();
    for (place, &index) in members.iter().enumerate() {
        report(place as f64 / count)?;
        let Estimate { estimate, std_error, df, statistic, .. } = differences[index];
        let known = multipliers
            .iter()
            .find(|(known_df, _)| *known_df == df || (known_df / df - 1.0).abs() < 1e-6)
            .map(|&(_, multiplier)| multiplier);
        let multiplier = known.unwrap_or_else(|| match (&largest_t, request.adjustment) {
            (Some(largest), _) => largest.quantile(confidence, df),
            (None, Adjustment::Tukey) => studentized_range::quantile(confidence, means, df) / 2f64.sqrt(),
            // Holm's and the false discovery rate have no intervals of their own.
            _ => t::quantile(1.0 - (1.0 - confidence) / (2.0 * count), df),
        });
        multipliers.extend(known.is_none().then_some((df, multiplier)));
        let p_value = match (&largest_t, request.adjustment) {
            (Some(largest), _) => largest.sf(statistic.abs(), df),
            (None, Adjustment::Tukey) => studentized_range::sf(statistic.abs() * 2f64.sqrt(), means, df),
            _ => stepwise[place],
        };
        differences[index] = Estimate {
            p_value,
            ci_low: estimate - multiplier * std_error,
            ci_high: estimate + multiplier * std_error,
            ..differences[index]
        };
    }
    Ok(())
}

/// Holm's or Benjamini and Hochberg's p-values, and otherwise Bonferroni's.
pub fn stepwise_p_values(raw: &[f64], adjustment: Adjustment) -> Vec<f64> {
    let count = raw.len() as f64;
    let mut ranked: Vec<usize> = (0..raw.len()).collect();
    ranked.sort_by(|&a, &b| raw[a].total_cmp(&raw[b]));
    let mut adjusted: Vec<f64> = raw.iter().map(|p| p * count).collect();
    if adjustment == Adjustment::Holm {
        let mut so_far = 0.0;
        for (rank, &index) in ranked.iter().enumerate() {
            so_far = f64::max(so_far, raw[index] * (count - rank as f64));
            adjusted[index] = so_far;
        }
    } else if adjustment == Adjustment::FalseDiscoveryRate {
        let mut so_far = 1.0;
        for (rank, &index) in ranked.iter().enumerate().rev() {
            so_far = f64::min(so_far, raw[index] * count / (rank + 1) as f64);
            adjusted[index] = so_far;
        }
    }
    adjusted.into_iter().map(|p| p.min(1.0)).collect()
}
