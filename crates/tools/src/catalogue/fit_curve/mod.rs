mod figure;
mod flaws;
mod model;
mod output;
mod privacy;
mod r_code;
mod report;

use model::Model;
use output::{Output, Source};
use schemars::JsonSchema;
use serde::Deserialize;
use yates_protocol::{Category, ToolError, format};
use yates_stats::{
    curve::{Findings, Member, Rows, Spec, Study, Term},
    model::{referenced_factor, require_rows, require_variation},
};
use yates_table::{Factor, Subset, structure::Partition};

use crate::{
    arguments::{ColumnName, Confidence, NumberColumn, References, require_distinct},
    error::{Error, Result},
    independence::{self, Usage},
    registry::Group,
    tool::{Call, Tool},
};

/// Fit a dose-response curve (EC50 or IC50), enzyme kinetics (Km), saturation binding (Kd) or
/// exponential decay (half-life), for one group or many. Give replicate if the experiment was repeated.
#[derive(Deserialize, JsonSchema)]
pub struct FitCurve {
    /// The measured column.
    response: NumberColumn,
    /// The dose, concentration or time. Zero is allowed.
    x: NumberColumn,
    /// The curve's shape. four_pl is the usual dose-response curve.
    #[serde(default)]
    model: Model,
    /// A column of groups, such as compounds: each gets its own curve, and is compared with the first.
    by: Option<ColumnName>,
    /// The day, donor or experiment that repeats the whole curve. Intervals then come from between them.
    replicate: Option<ColumnName>,
    /// Terms to hold at known values, such as top at 100.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    fixed: Vec<Fixed>,
    /// The response at which absolute_ec50 is read. If left out, 50.
    #[schemars(extend("x-advanced" = true))]
    absolute_level: Option<f64>,
    /// Give all groups the same Hill slope.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    shared_slope: bool,
    /// Whether x holds the base-10 logarithms of the doses.
    #[serde(default)]
    #[schemars(extend("x-advanced" = true))]
    x_is_log10: bool,
    #[serde(default)]
    reference: References,
    #[serde(default)]
    confidence: Confidence,
}

#[derive(Deserialize, JsonSchema)]
struct Fixed {
    /// bottom, top, hill, or another term of the model.
    term: String,
    value: f64,
}

impl Tool for FitCurve {
    const NAME: &str = "fit_curve";
    const TITLE: &str = "Dose-response and other curves";
    const GROUP: Group = Group::Model;
    type Output = Output;

    fn run(self, call: &mut Call) -> Result<Output> {
        let spec = self.spec(call)?;
        let (response, dose) = (call.column(&self.response)?, call.column(&self.x)?);
        let optional = |name: &Option<ColumnName>| name.as_deref().map(|name| call.column(name)).transpose();
        let (by, replicate) = (optional(&self.by)?, optional(&self.replicate)?);
        let columns = [response, dose].into_iter().chain(by).chain(replicate);
        require_distinct(columns.clone())?;
        let mut subset = Subset::complete(&call.data.table, columns);
        let (y, x) =
            (subset.numbers(response)?.into_owned(), self.doses(&subset.numbers(dose)?, &spec, call)?);
        require_rows(&subset, spec.n_free() + 1)?;
        require_variation(&y, response.name())?;
        let groups = by.map(|by| referenced_factor(&subset, by, &self.reference.pairs())).transpose()?;
        let replicates = replicate.map(|replicate| subset.factor(replicate));

        let study = Study {
            spec: &spec,
            x: &x,
            y: &y,
            has_replicates: replicate.is_some(),
            shares_slope: self.shared_slope,
            confidence: self.confidence.0,
        };
        let findings =
            study.run(curve_rows(y.len(), groups.as_deref(), replicates.as_deref()), call.progress)?;
        self.drop_unfitted(&mut subset, &findings, &spec)?;
        call.account(&subset);
        call.summarises(response);
        call.summarises(dose);
        if replicate.is_none() {
            let predictors: Vec<_> = by.map(|by| (by, false)).into_iter().chain([(dose, true)]).collect();
            let usage = Usage {
                subset: &subset,
                outcomes: &[response.name()],
                predictors: &predictors,
                allowed: &[],
            };
            let mut better = call.resolved.clone();
            independence::warn_with(call, &usage, |groups| {
                better.arguments["replicate"] = groups[0].as_str().into();
                Some(better)
            })?;
        }
        by.iter().zip(&groups).for_each(|(by, groups)| call.names_levels(by, groups));
        let levels =
            |factor: Option<&Factor>| factor.map_or_else(Vec::new, |factor| factor.levels().to_vec());
        let source = Source {
            groups: levels(groups.as_deref()),
            replicates: levels(replicates.as_deref()),
            x_is_log10: self.x_is_log10,
            data: call.data.clone(),
            spec,
            x,
            y,
            findings,
        };
        let level_was_asked = self.absolute_level.is_some();
        let output = Output::new(self, source);
        output.declare_privacy(call);
        flaws::warn(&output, level_was_asked, call);
        Ok(output)
    }
}

impl FitCurve {
    fn spec(&self, call: &Call) -> Result<Spec> {
        let mut spec = Spec {
            family: self.model.family(),
            fixed: Vec::new(),
            level: self.absolute_level.unwrap_or(50.0),
        };
        for Fixed { term: name, value } in &self.fixed {
            let open = self
                .model
                .terms()
                .iter()
                .filter(|(_, term)| *term != Term::Crossing && spec.held(*term).is_none());
            let Some(&(_, term)) = open.clone().find(|(known, _)| known.eq_ignore_ascii_case(name.trim()))
            else {
                let names: Vec<String> = open.map(|(name, _)| name.to_string()).collect();
                let diagnosis = format!("'{name}' in 'fixed' is not a free term of this model.");
                let error = ToolError::new(
                    Category::InvalidArgument,
                    diagnosis,
                    format!("Its free terms are {}.", format::list(&names)),
                );
                return Err(error.matching(name, names).into());
            };
            if term.is_logged() && *value <= 0.0 || term == Term::Hill && *value == 0.0 || value.abs() > 1e100
            {
                return Err(Error::invalid(
                    format!("'{name}' cannot be fixed at {}.", format::number(*value)),
                    "A dose, a time, a rate and the asymmetry must be above zero, and hill must not be zero.",
                ));
            }
            spec.fixed.push((term, *value));
        }
        if spec.n_free() == 0 {
            return Err(Error::invalid(
                "'fixed' holds every term, so nothing is left to fit.",
                "Leave at least one term free.",
            ));
        }
        let idle = [
            ("absolute_level", self.absolute_level.is_some() && !spec.is_logistic(), "a logistic model"),
            (
                "shared_slope",
                self.shared_slope && (self.by.is_none() || spec.held(Term::Hill).is_some()),
                "'by' and a free Hill slope",
            ),
        ];
        match idle.into_iter().find(|(_, is_idle, _)| *is_idle) {
            Some((argument, _, needs)) => {
                Err(Error::invalid(format!("'{argument}' needs {needs}."), "Leave it out.")
                    .suggesting(call.without(argument)))
            }
            None => Ok(spec),
        }
    }

    fn doses(&self, given: &[f64], spec: &Spec, call: &Call) -> Result<Vec<f64>> {
        let name = &*self.x;
        let doses: Vec<f64> =
            given.iter().map(|&x| if self.x_is_log10 { 10f64.powf(x) } else { x + 0.0 }).collect();
        if doses.iter().any(|&dose| dose < 0.0) {
            let diagnosis =
                format!("'{name}' has negative numbers, and a dose or an elapsed time cannot be negative.");
            return Err(match spec.is_logistic() {
                true => Error::invalid(diagnosis, "If they are logarithms of doses, set 'x_is_log10'.")
                    .suggesting(call.amended("x_is_log10", true)),
                false => Error::invalid(diagnosis, "Leave out those rows, or measure from the true zero."),
            });
        }
        Ok(doses)
    }

    fn drop_unfitted(&self, subset: &mut Subset, findings: &Findings, spec: &Spec) -> Result<()> {
        let mut is_used = vec![false; subset.len()];
        let fitted = findings.members.iter().flatten().filter(|member| member.fit.is_some());
        fitted.flat_map(|member| &member.rows).for_each(|&row| is_used[row as usize] = true);
        subset.retain("its curve has too few points", |row| is_used[row]);
        if subset.is_empty() {
            let each = self
                .by
                .iter()
                .chain(&self.replicate)
                .map(|name| format!(" in each '{}'", &**name))
                .collect::<String>();
            return Err(Error::new(
                Category::TooLittleData,
                format!(
                    "This curve needs {} different values of '{}' and one more row{each}.",
                    spec.n_free(),
                    &*self.x
                ),
                "Add doses, choose a model with fewer terms, or hold known terms with 'fixed'.",
            ));
        }
        let responding_groups =
            findings.members.iter().filter(|group| group.iter().any(|member| member.responds)).count();
        if self.shared_slope
            && responding_groups > 1
            && !findings.members.iter().flatten().any(Member::shares_slope)
        {
            return Err(Error::invalid(
                "'shared_slope' shares a slope within each replicate, and no replicate holds two groups.",
                "Hold hill at one value with 'fixed', or leave out 'shared_slope'.",
            ));
        }
        Ok(())
    }
}

/// For each group, the rows of each of its replicates.
fn curve_rows(rows: usize, groups: Option<&Factor>, replicates: Option<&Factor>) -> Vec<Vec<Rows>> {
    let [groups, replicates] =
        [groups, replicates].map(|factor| factor.map_or_else(|| Partition::whole(rows), Partition::from));
    let replicate_of = |row: &u32| replicates.codes()[*row as usize] as usize;
    let curves = |mut rows: Vec<u32>| {
        rows.sort_by_key(replicate_of);
        let runs = rows.chunk_by(|a, b| replicate_of(a) == replicate_of(b));
        runs.map(|rows| Rows { replicate: replicate_of(&rows[0]), rows: rows.to_vec() }).collect()
    };
    groups.members().into_iter().map(curves).collect()
}
