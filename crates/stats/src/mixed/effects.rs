//! The random-effects matrix `Z`, read from a formula's `(effects | group)` terms.

use nalgebra::{DMatrix, DVector};
use yates_table::structure::Partition;

use super::{ordering::by_minimum_degree, pattern::Pattern};
use crate::{
    Fault, Result,
    model::{
        Frame, Layout,
        columns::{Block, add_combination, cross},
        design::Design,
    },
};

/// The optimiser's work grows with the cube of this.
const MOST_PARAMETERS: usize = 120;

/// One way of grouping the rows, with the columns of every term that uses it.
pub struct Grouping {
    pub partition: Partition,
    /// `None` is a column of ones.
    pub columns: Vec<Option<Vec<f64>>>,
}

/// Effects that may be correlated with each other, and with nothing else.
pub struct EffectTerm {
    pub group: String,
    pub layout: Layout,
    pub grouping: usize,
    /// The place of its first column among the grouping's.
    pub offset: usize,
    /// The fit uses the term's columns times this, which makes them orthonormal whatever their units.
    pub whitening: DMatrix<f64>,
}

impl EffectTerm {
    pub fn size(&self) -> usize {
        self.whitening.nrows()
    }
}

pub struct RandomEffects {
    /// In the formula's order.
    pub terms: Vec<EffectTerm>,
    /// Those with the most columns first, which keeps the factorisation sparse.
    pub groupings: Vec<Grouping>,
    pub pattern: Pattern,
    /// Whether a variance may be negative, as in the classical analysis of variance.
    pub signed: bool,
}

impl RandomEffects {
    /// # Errors
    /// If a group has one level, terms repeat each other, or the model is too large.
    pub fn new(frame: &Frame) -> Result<Self> {
        let (mut terms, mut groupings) = (Vec::new(), Vec::<Grouping>::new());
        for term in &frame.spec.formula.random {
            let (group, partition) = (term.group_label(), frame.partition(&term.group)?);
            if partition.groups() < 2 {
                return Err(Fault::TooLittleData.error(
                    format!("'{group}' has only one level in the rows used, so the variation between its levels cannot be estimated."),
                    format!("Leave '{group}' out and use fit_linear_model. The conclusions then hold for that one level."),
                ));
            }
            let (layout, columns) = Layout::build(&term.effects, frame)?;
            let (whitening, columns) = whitened(Design::new(columns, None)?, &layout, &group)?;
            let grouping =
                groupings.iter().position(|known| known.partition.same_as(&partition)).unwrap_or_else(|| {
                    groupings.push(Grouping { partition, columns: Vec::new() });
                    groupings.len() - 1
                });
            terms.push(EffectTerm {
                group,
                layout,
                grouping,
                offset: groupings[grouping].columns.len(),
                whitening,
            });
            groupings[grouping].columns.extend(columns);
        }
        require_distinct(&terms)?;
        let mut numbered: Vec<(usize, Grouping)> = groupings.into_iter().enumerate().collect();
        numbered.sort_by_key(|(_, grouping)| {
            std::cmp::Reverse(grouping.partition.groups() * grouping.columns.len())
        });
        for term in &mut terms {
            term.grouping = numbered.iter().take_while(|(was, _)| *was != term.grouping).count();
        }
        let mut groupings: Vec<Grouping> = numbered.into_iter().map(|(_, grouping)| grouping).collect();
        if let [first, second, ..] = groupings.as_mut_slice() {
            by_minimum_degree(&first.partition, &mut second.partition);
        }
        Ok(Self { terms, pattern: Pattern::new(&groupings)?, groupings, signed: false })
    }

    fn n_rows(&self) -> usize {
        self.groupings[0].partition.codes().len()
    }

    /// `Zᵀ M`, where `against` gives `blocksᵀ M` for some of the blocks of `Z`.
    pub fn cross_with(&self, width: usize, against: impl Fn(&[Block]) -> DMatrix<f64>) -> DMatrix<f64> {
        let mut product = DMatrix::zeros(self.pattern.size, width);
        for (grouping, stage) in self.groupings.iter().zip(&self.pattern.stages) {
            let by_column = against(&grouping.blocks());
            for effect in 0..stage.effects {
                let mut rows =
                    product.rows_with_step_mut(stage.start + effect, stage.levels, stage.effects - 1);
                rows.copy_from(&by_column.rows(effect * stage.levels, stage.levels));
            }
        }
        product
    }

    /// `Zᵀ W values`.
    pub fn project(&self, values: &[f64], weights: Option<&[f64]>) -> DMatrix<f64> {
        self.cross_with(1, |blocks| cross(blocks, &[Block::dense(values)], weights, self.n_rows()))
    }

    /// Adds `Z effects` to `total`.
    pub fn add_fitted(&self, total: &mut [f64], effects: &DVector<f64>) {
        for (grouping, stage) in self.groupings.iter().zip(&self.pattern.stages) {
            let by_level =
                DMatrix::from_row_slice(stage.levels, stage.effects, &effects.as_slice()[stage.columns()]);
            add_combination(total, &grouping.blocks(), by_level.as_slice());
        }
    }

    /// `Zᵀ W Z`, stored as the pattern lays it out.
    pub fn products(&self, weights: Option<&[f64]>) -> Vec<f64> {
        let mut products = vec![0.0; self.pattern.entries];
        self.pattern.for_each_pair(&self.groupings, |pair| {
            let weighted = |row: usize| pair.value(row) * weights.map_or(1.0, |weights| weights[row]);
            (0..self.n_rows()).for_each(|row| products[pair.place(row)] += weighted(row));
        });
        products
    }

    /// `zᵀ M z` for each row `z` of `Z`, for a symmetric `M` stored as the pattern lays it out.
    pub fn row_forms(&self, matrix: &[f64]) -> Vec<f64> {
        let mut forms = vec![0.0; self.n_rows()];
        self.pattern.for_each_pair(&self.groupings, |pair| {
            let times = if pair.is_diagonal { 1.0 } else { 2.0 };
            forms
                .iter_mut()
                .enumerate()
                .for_each(|(row, form)| *form += times * pair.value(row) * matrix[pair.place(row)]);
        });
        forms
    }
}

impl Grouping {
    fn blocks(&self) -> Vec<Block<'_>> {
        self.columns
            .iter()
            .map(|values| Block::grouped(self.partition.codes(), self.partition.groups(), values.as_deref()))
            .collect()
    }
}

type Whitened = (DMatrix<f64>, Vec<Option<Vec<f64>>>);

fn whitened(design: Design, layout: &Layout, group: &str) -> Result<Whitened> {
    let size = layout.n_columns();
    if design.rank() < size {
        return Err(Fault::NotEstimable.error(
            format!("The random effects for '{group}' repeat each other, or one of them does not vary."),
            format!("Simplify them, for example to (1 | {group})."),
        ));
    }
    if size * (size + 1) / 2 > MOST_PARAMETERS {
        return Err(too_many());
    }
    let scaled = DMatrix::identity(size, size) * (design.n_rows() as f64).sqrt();
    let column = |index: usize| {
        (index > 0 || !layout.has_intercept()).then(|| design.fitted(&scaled.column(index).into()))
    };
    let columns = (0..size).map(column).collect();
    let mut whitening = scaled;
    design.basis.r.solve_upper_triangular_mut(&mut whitening);
    Ok((whitening, columns))
}

fn too_many() -> crate::Error {
    Fault::LimitExceeded.error(
        format!("The random effects have more than {MOST_PARAMETERS} variances and correlations."),
        "Write (1 | group) + (1 | group:factor) in place of (factor | group), or use || to leave out correlations.",
    )
}

fn require_distinct(terms: &[EffectTerm]) -> Result<()> {
    if terms.iter().map(|term| term.size() * (term.size() + 1) / 2).sum::<usize>() > MOST_PARAMETERS {
        return Err(too_many());
    }
    for (index, term) in terms.iter().enumerate() {
        let shares_a_term = |other: &&EffectTerm| {
            other.grouping == term.grouping
                && other.layout.terms.iter().any(|a| term.layout.terms.iter().any(|b| a.label == b.label))
        };
        if let Some(twin) = terms[..index].iter().find(shares_a_term) {
            return Err(Fault::NotEstimable.error(
                format!("The random effects for '{}' and '{}' group the rows in the same way, so their variances cannot be told apart.", twin.group, term.group),
                "Keep only one of the two.",
            ));
        }
    }
    Ok(())
}
