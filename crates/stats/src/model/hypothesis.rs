//! What it means for a term to have no effect, under each type of analysis of variance.

use nalgebra::{DMatrix, DVector};

use super::{
    df::DfRule,
    fit::Fit,
    grid::Place,
    layout::{CodedTerm, Setting},
};
use crate::{
    Result, TermTest, Test,
    linalg::{Span, from_columns},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnovaType {
    /// Type I: each term after those before it.
    Sequential,
    /// Type II: each term after all that do not contain it.
    Hierarchical,
    /// Type III on sum-to-zero coding, with interacting covariates at zero as in R.
    Marginal,
    /// Type III with interacting covariates at their means.
    MarginalAtMeans,
}

/// That a term has no effect.
pub struct Hypothesis {
    /// The functions of the coordinates that are then zero.
    pub functions: DMatrix<f64>,
    /// Orthonormal directions that are left out on both sides of a comparison of fits: those of the
    /// terms that a type I or II test comes before.
    ignored: DMatrix<f64>,
}

impl Hypothesis {
    fn in_full_model(functions: DMatrix<f64>) -> Self {
        Self { ignored: DMatrix::zeros(functions.nrows(), 0), functions }
    }

    /// Orthonormal columns that span the model without the term.
    pub fn without_term(&self) -> DMatrix<f64> {
        let both: Vec<DVector<f64>> =
            self.ignored.column_iter().chain(self.functions.column_iter()).map(Into::into).collect();
        Span::of(&from_columns(self.functions.nrows(), &both)).complement(self.functions.nrows())
    }

    /// The same for the model with the term, unless that is the full one.
    pub fn with_term(&self) -> Option<DMatrix<f64>> {
        (!self.ignored.is_empty()).then(|| Span::of(&self.ignored).complement(self.ignored.nrows()))
    }
}

impl Fit {
    /// Wald tests of every term.
    pub fn anova(&self, kind: AnovaType) -> Result<Vec<TermTest>> {
        self.test_terms(kind, |hypothesis| Ok(self.wald_test(&hypothesis.functions)))
    }

    /// Gives `test` the hypothesis of each term that has one.
    pub fn test_terms(
        &self,
        kind: AnovaType,
        mut test: impl FnMut(&Hypothesis) -> Result<Test>,
    ) -> Result<Vec<TermTest>> {
        let row = |term: &CodedTerm| {
            let hypothesis = self.hypothesis(term, kind)?;
            let test = if hypothesis.functions.is_empty() { Test::MISSING } else { test(&hypothesis)? };
            let at_zero =
                if self.tests_at_zero(kind) { self.interacting_covariates(term) } else { Vec::new() };
            Ok(TermTest { term: term.label.clone(), test, at_zero })
        };
        self.layout.effects().iter().map(row).collect()
    }

    /// Whether a term is tested where the covariates that it interacts with are zero. In lmerTest, as in SAS,
    /// that goes for type II too, since `a:x` does not count as containing `a`.
    fn tests_at_zero(&self, kind: AnovaType) -> bool {
        let is_mixed = matches!(self.df, DfRule::Satterthwaite(_) | DfRule::KenwardRoger(_));
        kind == AnovaType::Marginal || kind == AnovaType::Hierarchical && is_mixed
    }

    fn interacting_covariates(&self, term: &CodedTerm) -> Vec<String> {
        let interacts = |index: usize| {
            !term.has(index) && self.layout.terms.iter().any(|other| other.contains(term) && other.has(index))
        };
        let covariates = self
            .layout
            .predictors
            .iter()
            .enumerate()
            .filter(|(index, predictor)| !predictor.is_factor() && interacts(*index));
        covariates.map(|(_, predictor)| predictor.expr.label()).collect()
    }

    fn hypothesis(&self, term: &CodedTerm, kind: AnovaType) -> Result<Hypothesis> {
        let terms = &self.layout.terms;
        let adds_a_covariate = |other: &CodedTerm| {
            let mut added = other.parts.iter().filter(|part| !term.has(part.predictor));
            added.any(|part| !self.layout.predictors[part.predictor].is_factor())
        };
        let only_by_factors = kind == AnovaType::Hierarchical && self.tests_at_zero(kind);
        let contains =
            |other: &CodedTerm| other.contains(term) && !(only_by_factors && adds_a_covariate(other));
        let is_contained = terms.iter().any(contains);
        let full_rank = self.basis.rank() == self.layout.n_columns();
        Ok(match kind {
            AnovaType::Sequential => self.added_after(term, |other| other.columns.start < term.columns.start),
            AnovaType::Marginal | AnovaType::MarginalAtMeans if is_contained => {
                Hypothesis::in_full_model(self.marginal(term, kind)?)
            }
            _ if full_rank && !is_contained => {
                let own = |row: usize, column: usize| f64::from(row == term.columns.start + column);
                Hypothesis::in_full_model(self.basis.functions(&DMatrix::from_fn(
                    self.layout.n_columns(),
                    term.columns.len(),
                    own,
                )))
            }
            _ => self.added_after(term, |other| other.columns != term.columns && !contains(other)),
        })
    }

    /// What `term` adds to the span of the terms that come `first`.
    fn added_after(&self, term: &CodedTerm, first: impl Fn(&CodedTerm) -> bool) -> Hypothesis {
        let root = self.unweighted_root.as_ref();
        let mut r = root.map_or_else(|| self.basis.r.clone(), |root| root * &self.basis.r);
        // Taking out the intercept exactly keeps a covariate with a large mean from seeming aliased.
        let mut span = Span::default();
        if self.layout.has_intercept() && self.basis.kept[0] == 0 {
            span.add(r.column(0).into(), 0.0);
            r.row_mut(0).fill(0.0);
        }
        let mut add = |column: usize| span.add(r.column(column).into(), 1e-7);
        self.layout
            .terms
            .iter()
            .filter(|other| first(other))
            .flat_map(|other| other.columns.clone())
            .for_each(|column| _ = add(column));
        // Scaled so that each is a coefficient plus multiples of later ones, the basis that lmerTest uses.
        let new: Vec<DVector<f64>> =
            term.columns.clone().filter_map(add).map(|new| &new / new.norm_squared()).collect();
        let functions = from_columns(self.basis.rank(), &new);
        match root {
            // Mixed models have only Wald tests, which ignore nothing.
            Some(root) => Hypothesis::in_full_model(root.tr_mul(&functions)),
            None => Hypothesis { functions, ignored: span.complement(self.basis.rank()) },
        }
    }

    /// The term's differences and slopes, averaged over the other factors.
    fn marginal(&self, term: &CodedTerm, kind: AnovaType) -> Result<DMatrix<f64>> {
        let mut settings = self.settings(&self.layout, &Place::default())?;
        for (setting, predictor) in settings.iter_mut().zip(&self.layout.predictors) {
            if kind == AnovaType::Marginal && !predictor.is_factor() {
                *setting = Setting::at_value(0.0);
            }
        }
        let row = |cell: Vec<usize>| {
            for (part, level) in term.parts.iter().zip(cell) {
                let predictor = &self.layout.predictors[part.predictor];
                let mut setting = predictor.at_level(level);
                setting.weights[0] -= f64::from(part.contrasted);
                setting.is_difference = part.contrasted || !predictor.is_factor();
                settings[part.predictor] = setting;
            }
            self.layout.row(&settings)
        };
        let rows = from_columns(
            self.layout.n_columns(),
            &self.layout.cells(term).into_iter().map(row).collect::<Vec<_>>(),
        );
        let functions = self.basis.functions(&rows);
        // With empty cells, only the combinations that do not depend on them can be tested.
        let ambiguous = Span::of(&self.basis.ambiguity(&rows, &functions).transpose());
        Ok(if ambiguous.dimension() == 0 {
            functions
        } else {
            &functions * ambiguous.complement(rows.ncols())
        })
    }
}
