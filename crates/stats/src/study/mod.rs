//! Reads the design of a study from its table, and chooses the model that it calls for.

mod dependence;
mod doubts;
mod hint;
mod normalised;
mod planned;
mod reasons;
mod refit;
mod response;
mod strata;
mod survey;

pub use dependence::{Dependence, dependence, shared_residuals, shared_slopes};
pub use doubts::Doubt;
pub use hint::Hint;
pub use planned::Planned;
pub use reasons::Replication;
pub use refit::{Refit, with_refit};
pub use response::Kind;
use yates_table::{Role, Subset, Table, r};

use self::{
    strata::Stratum,
    survey::{Group, Survey, Treatment, candidates, cells},
};
use crate::{
    Error, Fault, Progress, Result, TermTest,
    descriptive::Moments,
    distributions::chi_square,
    formula::Formula,
    glm::{Family, GlmMethod, Likelihood},
    linear::{Errors, LinearMethod, MOST_WELCH_CELLS},
    mixed::{self, MixedMethod},
    model::{AnovaType, Frame, Method, Model, ModelSpec, require_rows},
};

/// A stratum whose variance is estimated as zero is pooled with the one below only if the test has more
/// df than this without that. With fewer, choosing between the two tests by the data inflates their level.
const FEWEST_DF_TO_POOL: f64 = 8.0;
/// The same for a block that may only be a numbering that starts again in each treatment.
const FEWEST_DF_TO_UNPAIR: f64 = 3.0;
/// With a smaller share of its rows read, a response is taken to have a layout of its own.
const FEWEST_READINGS: f64 = 0.7;

/// Columns are spelt as in the table. Whatever is left empty is decided from the table.
#[derive(Default)]
pub struct Question {
    pub response: String,
    /// Crossed in full.
    pub factors: Vec<String>,
    pub covariates: Vec<String>,
    pub groups: Vec<String>,
    pub ignore: Vec<String>,
    pub kind: Option<Kind>,
    pub equal_variances: Option<bool>,
    pub references: Vec<(String, String)>,
    /// The design as it was declared. Every factor then has levels, and no group is looked for.
    pub planned: Option<Planned>,
}

pub struct Analysis {
    pub model: Model,
    pub tests: Vec<TermTest>,
    pub reasons: Vec<String>,
    pub replication: Vec<Replication>,
    pub doubts: Vec<Doubt>,
}

pub enum Finding {
    Analysis(Box<Analysis>),
    /// Each level of these factors has a single level of the group, so no test is possible.
    Confounded {
        group: String,
        factors: Vec<String>,
    },
}

/// # Errors
/// If the response does not suit any model, or the data are too few.
pub fn analyse(table: &Table, question: &Question, progress: &dyn Progress) -> Result<Finding> {
    if let Some(planned) = &question.planned {
        return planned::analyse(table, question, planned, progress);
    }
    let total = if let Some(Kind::Proportion(total)) = &question.kind { Some(total) } else { None };
    let asked: Vec<&str> = [&question.response]
        .into_iter()
        .chain(total)
        .chain(&question.factors)
        .chain(&question.covariates)
        .map(String::as_str)
        .collect();
    let read = |names: &[&str]| -> Result<(Subset, Vec<Treatment>)> {
        let subset = Subset::complete(table, table.columns_named(names.iter().copied())?);
        require_rows(&subset, 3)?;
        let factors = table.columns_named(question.factors.iter().map(String::as_str))?;
        let treatments = factors
            .into_iter()
            .map(|column| Treatment::new(column, &subset, column.role() == Role::Number))
            .collect();
        Ok((subset, treatments))
    };
    let (subset, treatments) = read(&asked)?;
    let mut named: Vec<&str> = asked
        .iter()
        .copied()
        .chain(question.ignore.iter().chain(&question.groups).map(String::as_str))
        .collect();
    let kind = match &question.kind {
        Some(kind) => kind.clone(),
        None => Kind::of(
            table,
            table.column(&question.response)?,
            &subset,
            &cells(&treatments, subset.len()),
            &named,
        )?,
    };
    if let Kind::Proportion(total) = &kind {
        named.push(total);
    }
    let candidates = candidates(table, &named);
    let mut survey = Survey::new(table, &candidates, &subset, &treatments)?;
    // Rows whose reading was lost still show the layout, which their loss may have made too ragged to see.
    let (planned, treatments) = read(&question.factors.iter().map(String::as_str).collect::<Vec<_>>())?;
    if planned.len() > subset.len() && subset.len() as f64 >= FEWEST_READINGS * planned.len() as f64 {
        let fuller = Survey::new(table, &candidates, &planned, &treatments)?;
        if fuller.groups.len() > survey.groups.len() {
            survey = fuller;
        }
    }
    let found: Vec<String> = survey.groups.iter().map(|group| group.name.clone()).collect();
    let group_names = if question.groups.is_empty() { &found } else { &question.groups };

    // Read again, now that rows with no group are known to be unusable.
    let needed: Vec<&str> =
        asked.iter().copied().chain(group_names.iter().chain(&survey.settings).map(String::as_str)).collect();
    let (subset, treatments) = read(&needed)?;
    let groups: Vec<Group> = table
        .columns_named(group_names.iter().map(String::as_str))?
        .into_iter()
        .map(|column| Group {
            is_given: !question.groups.is_empty(),
            ..Group::new(column, &subset, &treatments)
        })
        .collect();
    for group in groups.iter().filter(|group| group.partition.groups() > 1) {
        let factors: Vec<String> =
            group.confounded(&treatments).into_iter().map(|index| treatments[index].name.clone()).collect();
        if !factors.is_empty() {
            return Ok(Finding::Confounded { group: group.name.clone(), factors });
        }
    }
    let mut doubts = survey.doubts;
    for treatment in &treatments {
        let is_coded = treatment.may_be_coded(table.column(&treatment.name)?);
        doubts.extend(is_coded.then(|| Doubt::Coded(treatment.name.clone())));
    }
    let study = Study { table, question, kind, treatments, groups, settings: survey.settings, progress };
    Ok(Finding::Analysis(Box::new(study.analyse(doubts)?)))
}

struct Study<'a> {
    table: &'a Table,
    question: &'a Question,
    kind: Kind,
    treatments: Vec<Treatment>,
    groups: Vec<Group>,
    /// Factors that are allowed for, with no interactions.
    settings: Vec<String>,
    progress: &'a dyn Progress,
}

impl Study<'_> {
    fn analyse(self, doubts: Vec<Doubt>) -> Result<Analysis> {
        let steadied = self.steadied_response()?;
        let judge = |strata: &[Stratum]| {
            let spec = self.spec(strata)?;
            unless_cancelled(mixed::restricted_log_likelihood(
                &Frame::new(self.table, &spec)?,
                &steadied,
                self.progress,
            ))
        };
        let (strata, inferred) = strata::choose(&self.groups, &self.treatments, &judge)?;
        let mut notes = reasons::about_groups(&self.groups, &strata, &inferred);
        notes.extend(
            self.settings.iter().map(|name| {
                format!("{name} is laid out as a planned factor is, so the model allows for it.")
            }),
        );
        self.analyse_with(strata, &steadied, notes, doubts)
    }

    fn analyse_with(
        mut self,
        mut strata: Vec<Stratum>,
        steadied: &[f64],
        mut notes: Vec<String>,
        mut doubts: Vec<Doubt>,
    ) -> Result<Analysis> {
        let replication = self
            .treatments
            .iter()
            .filter(|treatment| treatment.has_levels())
            .map(|treatment| (treatment.is_amount, Replication::of(treatment, &strata)))
            .filter(|(is_amount, replication)| !is_amount || !replication.unit.is_empty())
            .map(|(_, replication)| replication)
            .collect();
        let has_groups = !self.groups.is_empty() || self.question.planned.is_some();

        if let Some(analysis) = self.fit_with_constants(&strata, steadied)? {
            return Ok(Analysis { doubts, ..analysis });
        }
        let has_constant = self.has_constant(&strata, steadied);
        let (mut model, mut tests) = self.fit(&strata, &mut notes)?;
        if let Some(exact) = self.unpooled(&model)? {
            notes.push("A variance came out below zero. With so few units it is left there, which makes the tests those of the classical analysis of variance, and exact.".into());
            (model, tests) = exact;
        } else if let Some(block) = self.block_to_fix(&model, &strata) {
            let name = strata.remove(block).columns.remove(0);
            notes.push(format!("{name} has too few levels to show that its variance is truly zero, so it stays in the model as a fixed block."));
            self.settings.push(name);
            (model, tests) = self.fit(&strata, &mut Vec::new())?;
        }
        let mut reasons =
            vec![reasons::about_method(&self.question.response, &self.kind, &model.method, has_groups)];
        reasons.extend(notes);
        let cells = cells(&self.treatments, steadied.len());
        doubts.extend(match self.kind {
            _ if has_constant && !model.fit.has_flat_cell() => Some(Doubt::NoSpread),
            Kind::Binary if strata.is_empty() => doubts::about_events(steadied, &cells),
            _ => None,
        });
        Ok(Analysis { model, tests, reasons, replication, doubts })
    }

    fn spec(&self, strata: &[Stratum]) -> Result<ModelSpec> {
        self.spec_with(strata, &self.settings)
    }

    fn spec_with(&self, strata: &[Stratum], settings: &[String]) -> Result<ModelSpec> {
        let Question { response, factors, covariates, references, .. } = self.question;
        let crossed = factors.iter().map(|name| r::name(name)).collect::<Vec<_>>().join(" * ");
        let added = covariates.iter().chain(settings).map(|name| r::name(name));
        let terms: Vec<String> =
            [crossed].into_iter().chain(added).chain(strata.iter().map(Stratum::code)).collect();
        let formula =
            Formula::parse(&format!("{} ~ {}", self.kind.code(response), terms.join(" + ")), self.table)?;
        let is_factor =
            |name: &&String| self.table.column(name).is_ok_and(|column| column.role() != Role::Number);
        let with_levels = self.treatments.iter().filter(|it| !it.is_amount).map(|it| &it.name);
        let as_factors =
            with_levels.chain(covariates.iter().filter(is_factor)).chain(settings).cloned().collect();
        let also_needs = self.groups.iter().map(|group| group.name.clone()).collect();
        Ok(ModelSpec { as_factors, references: references.clone(), also_needs, ..ModelSpec::new(formula) })
    }

    /// The response on a scale where its spread is about even, for comparing sets of strata.
    fn steadied_response(&self) -> Result<Vec<f64>> {
        let spec = self.spec(&[])?;
        let frame = Frame::new(self.table, &spec)?;
        Ok(match self.kind {
            Kind::Measurement | Kind::Multiplicative => frame.continuous_response()?.into(),
            Kind::Count => Likelihood::new(&frame, Family::QuasiPoisson)?
                .values
                .iter()
                .map(|count| count.sqrt())
                .collect(),
            Kind::Binary | Kind::Proportion(_) => Likelihood::new(&frame, Family::QuasiBinomial)?.values,
        })
    }

    fn method(&self, frame: &Frame, strata: &[Stratum]) -> Result<Method> {
        let generalised = |family| {
            Method::Generalised(GlmMethod {
                family,
                score_tests: family == Family::Binomial && strata.is_empty(),
            })
        };
        // A dispersion can be estimated from yes-or-no rows only where many of them share a unit.
        let has_large_units = strata
            .iter()
            .map(|stratum| stratum.partition.groups())
            .max()
            .is_some_and(|units| frame.n_rows() >= 5 * units);
        Ok(match self.kind {
            Kind::Count => generalised(Family::QuasiPoisson),
            Kind::Binary if !has_large_units => generalised(Family::Binomial),
            Kind::Binary | Kind::Proportion(_) => generalised(Family::QuasiBinomial),
            _ if !strata.is_empty() => Method::Mixed(MixedMethod::Reml),
            _ => Method::Linear(LinearMethod {
                errors: if self.needs_welch(frame)? { Errors::Welch } else { Errors::Iid },
                absorb: Vec::new(),
            }),
        })
    }

    /// Falls back, with a note, to a model without slopes and then to one with normal errors.
    fn fit(&self, strata: &[Stratum], notes: &mut Vec<String>) -> Result<(Model, Vec<TermTest>)> {
        let spec = self.spec(strata)?;
        let frame = Frame::new(self.table, &spec)?;
        let method = self.method(&frame, strata)?;
        let failure = match method.fit(&frame, AnovaType::MarginalAtMeans, self.progress) {
            Err(error @ Error::Refused { fault: Fault::NotEstimable | Fault::NotConverged, .. })
                if !strata.is_empty() =>
            {
                error
            }
            outcome => return outcome,
        };
        if strata.iter().any(|stratum| !stratum.slopes.is_empty()) {
            notes.push("The slopes of single groups could not be estimated, so they are left out.".into());
            let plain: Vec<Stratum> =
                strata.iter().map(|stratum| Stratum { slopes: Vec::new(), ..stratum.clone() }).collect();
            return self.fit(&plain, notes);
        }
        let response = r::name(&self.question.response);
        let rescaled = match &self.kind {
            Kind::Count => format!("sqrt({response})"),
            Kind::Proportion(total) => format!("I({response}/{})", r::name(total)),
            Kind::Binary if !frame.is_factor(&spec.formula.response) => response,
            _ => return Err(failure),
        };
        notes.push(format!("The model for such a response has no finite estimates here, as when a level has no events, so {rescaled} is analysed as a measurement."));
        let text = spec.formula.code().replacen(&spec.formula.response.code(), &rescaled, 1);
        let spec = ModelSpec { formula: Formula::parse(&text, self.table)?, ..spec.clone() };
        Method::Mixed(MixedMethod::Reml).fit(
            &Frame::new(self.table, &spec)?,
            AnovaType::MarginalAtMeans,
            self.progress,
        )
    }

    /// The exact analysis, if a variance came out as zero in a balanced design with very few units.
    fn unpooled(&self, model: &Model) -> Result<Option<(Model, Vec<TermTest>)>> {
        let Some(random) =
            model.random.as_ref().filter(|random| random.is_singular() && model.family().is_none())
        else {
            return Ok(None);
        };
        let is_block = |name: &String| self.groups.iter().any(|group| group.name == *name);
        let only_blocks = random.terms.iter().all(|term| !term.singular || is_block(&term.group));
        let may_restart = only_blocks && self.groups.iter().all(|group| group.between.is_empty());
        let fewest = if may_restart { FEWEST_DF_TO_UNPAIR } else { FEWEST_DF_TO_POOL };
        let exact = Method::Mixed(MixedMethod::Strata).fit(
            &Frame::new(self.table, &model.spec)?,
            AnovaType::MarginalAtMeans,
            self.progress,
        );
        let has_few_df = |row: &TermTest| row.test.df_den < fewest + 0.5;
        Ok(unless_cancelled(exact)?.filter(|(exact, tests)| {
            exact.random.as_ref().is_some_and(|random| random.converged) && tests.iter().any(has_few_df)
        }))
    }

    /// A complete block of very few levels whose variance came out as zero, where no exact analysis exists.
    fn block_to_fix(&self, model: &Model, strata: &[Stratum]) -> Option<usize> {
        let fitted = &model.random.as_ref()?.terms;
        let cells = cells(&self.treatments, strata[0].partition.codes().len());
        let fewest_levels = self
            .treatments
            .iter()
            .filter(|treatment| !treatment.is_amount)
            .map(|treatment| treatment.partition.groups())
            .min()?;
        strata.iter().zip(fitted).position(|(stratum, fitted)| {
            let blocks = stratum.partition.groups();
            let is_complete = stratum.partition.cross(&cells).groups() == blocks * cells.groups();
            fitted.singular
                && stratum.columns.len() == 1
                && stratum.slopes.is_empty()
                && is_complete
                && ((blocks - 1) * (fewest_levels - 1)) as f64 <= FEWEST_DF_TO_UNPAIR
        })
    }

    /// Bartlett's test, at a level that rises as groups shrink or differ in size: that is where unequal
    /// variances do most harm and are hardest to see.
    fn needs_welch(&self, frame: &Frame) -> Result<bool> {
        let is_plain = self.settings.is_empty()
            && self.question.covariates.is_empty()
            && self.treatments.iter().all(|treatment| !treatment.is_amount);
        if let Some(equal) = self.question.equal_variances.or((!is_plain).then_some(true)) {
            return Ok(!equal);
        }
        let response = frame.continuous_response()?;
        let members = cells(&self.treatments, frame.n_rows()).members();
        let groups: Vec<Moments> = members
            .iter()
            .map(|rows| Moments::of(&rows.iter().map(|&row| response[row as usize]).collect::<Vec<_>>()))
            .collect();
        let (fewest, most) = groups
            .iter()
            .fold((usize::MAX, 0), |(fewest, most), group| (fewest.min(group.n), most.max(group.n)));
        if fewest < 3 || groups.len() > MOST_WELCH_CELLS {
            return Ok(false);
        }
        // Bartlett's test does not exist for a variance of zero.
        if groups.iter().any(|group| group.squares == 0.0) {
            return Ok(false);
        }
        let level = if 2 * most >= 3 * fewest { 0.5 } else { 0.05 };
        Ok(bartlett(&groups) < f64::max(level, 8.0 / (fewest * fewest) as f64))
    }
}

/// The p-value of Bartlett's test that variances are equal.
fn bartlett(groups: &[Moments]) -> f64 {
    let df = |group: &Moments| (group.n - 1) as f64;
    let (total_df, between_df) = (groups.iter().map(df).sum::<f64>(), (groups.len() - 1) as f64);
    let pooled = groups.iter().map(|group| group.squares).sum::<f64>() / total_df;
    let statistic: f64 = groups.iter().map(|group| df(group) * (pooled / group.variance()).ln()).sum();
    let correction =
        1.0 + (groups.iter().map(|group| 1.0 / df(group)).sum::<f64>() - 1.0 / total_df) / (3.0 * between_df);
    chi_square::sf(statistic.max(0.0) / correction, between_df)
}

fn unless_cancelled<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error @ Error::Refused { fault: Fault::Cancelled, .. }) => Err(error),
        other => Ok(other.ok()),
    }
}
