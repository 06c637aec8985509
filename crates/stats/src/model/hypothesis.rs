//! What it means for a term to have no effect, under each type of analysis of variance.

use nalgebra::{DMatrix, DVector};

use super::{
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

impl Fit {
    /// Wald tests of every term.
    pub fn anova(&self, kind: AnovaType) -> Result<Vec<TermTest>> {
        self.test_terms(kind, |_, functions| Ok(self.wald_test(functions)))
    }

    /// Gives `test` each term and the functions of the coordinates that are zero if it has no effect.
    pub fn test_terms(
        &self,
        kind: AnovaType,
        mut test: impl FnMut(&CodedTerm, &DMatrix<f64>) -> Result<Test>,
    ) -> Result<Vec<TermTest>> {
        let row = |term: &CodedTerm| {
            let functions = self.hypothesis(term, kind)?;
            let test = if functions.is_empty() { Test::MISSING } else { test(term, &functions)? };
            let at_zero =
                if kind == AnovaType::Marginal { self.interacting_covariates(term) } else { Vec::new() };
            Ok(TermTest { term: term.label.clone(), test, at_zero })
        };
        self.layout.effects().iter().map(row).collect()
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

    fn hypothesis(&self, term: &CodedTerm, kind: AnovaType) -> Result<DMatrix<f64>> {
        let terms = &self.layout.terms;
        let is_contained = terms.iter().any(|other| other.contains(term));
        let full_rank = self.basis.rank() == self.layout.n_columns();
        Ok(match kind {
            AnovaType::Sequential => self.added_after(term, |other| other.columns.start < term.columns.start),
            AnovaType::Marginal | AnovaType::MarginalAtMeans if is_contained => self.marginal(term, kind)?,
            _ if full_rank && !is_contained => {
                let own = |row: usize, column: usize| f64::from(row == term.columns.start + column);
                self.basis.functions(&DMatrix::from_fn(self.layout.n_columns(), term.columns.len(), own))
            }
            _ => self.added_after(term, |other| other.columns != term.columns && !other.contains(term)),
        })
    }

    /// What `term` adds to the span of the terms that come `first`.
    fn added_after(&self, term: &CodedTerm, first: impl Fn(&CodedTerm) -> bool) -> DMatrix<f64> {
        let mut r = self.basis.r.clone();
        // Taking out the intercept exactly keeps a covariate with a large mean from seeming aliased.
        if self.layout.has_intercept() && self.basis.kept[0] == 0 {
            r.row_mut(0).fill(0.0);
        }
        let mut span = Span::default();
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
        from_columns(self.basis.rank(), &new)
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
