//! The polynomial that new runs should sharpen: the design's own, and what the results call for beyond it.

use yates_stats::Result;

use super::{Fit, Question};
use crate::doe::{
    Design, ModelOrder, Polynomial,
    analysis::Analysis,
    evaluate::{Evaluation, MOST_COEFFICIENTS, model_within},
};

type Product = Vec<usize>;

pub(super) struct Wanted {
    pub polynomial: Polynomial,
    /// The highest that it holds in full.
    pub order: ModelOrder,
    /// The names of its terms beyond those of the design's own model.
    pub added: Vec<String>,
}

impl Wanted {
    pub fn of_order(design: &Design) -> Result<Self> {
        let order = design.outline.order;
        Ok(Self {
            polynomial: model_within(design.space(), order, MOST_COEFFICIENTS)?,
            order,
            added: Vec::new(),
        })
    }

    /// `made` has only the runs with results. A model that the user named is left as it is.
    pub fn after(question: &Question, made: &Design, fits: &[Fit]) -> Result<Self> {
        let own = Self::of_order(made)?;
        if question.order.is_some() {
            return Ok(own);
        }
        let space = made.space();
        let of_order = |order| Polynomial::new(space, order).terms.into_iter().map(|term| term.factors);
        let model = |terms: &[Product]| {
            Polynomial::of_terms(space, of_order(ModelOrder::Quadratic).filter(|it| terms.contains(it)))
        };
        let shortfall = |terms: &[Product]| Evaluation::of_model(made, model(terms)).map(|it| it.shortfall());
        let analyses = || fits.iter().flat_map(|fit| &fit.analysis);
        let mut terms: Vec<Product> = of_order(own.order).collect();
        terms.extend(analyses().flat_map(Analysis::findings).map(|effect| effect.factors.clone()));
        if analyses().any(Analysis::is_curved) {
            // The centre runs cannot say which factor bends.
            terms.extend(of_order(ModelOrder::Quadratic).filter(|it| matches!(it[..], [a, b] if a == b)));
            let pairs: Vec<Product> = of_order(ModelOrder::Interactions).collect();
            if pairs.len() <= made.runs.len() && shortfall(&pairs)? == 0 {
                terms.extend(pairs);
            }
        }
        // A chain is untangled if the runs suffice, with one to spare for a shift between the waves.
        for rivals in analyses().flat_map(rivals) {
            let more = [&terms[..], &rivals].concat();
            if shortfall(&more)? < question.count() {
                terms = more;
            }
        }
        let polynomial = model(&terms);
        let is_held = |order: &ModelOrder| {
            Polynomial::size(space, *order) > own.polynomial.n_columns()
                && of_order(*order).all(|it| terms.contains(&it))
        };
        let order = [ModelOrder::Quadratic, ModelOrder::Interactions].into_iter().find(is_held);
        let is_new = |name: &String| own.polynomial.terms.iter().all(|term| term.name != *name);
        let added = polynomial.terms.iter().map(|term| term.name.clone()).filter(is_new).collect();
        Ok(Self { polynomial, order: order.unwrap_or(own.order), added })
    }
}

/// For each finding, the other terms that it may well belong to. A main effect is doubted only beside an
/// interaction of factors that matter.
fn rivals(analysis: &Analysis) -> Vec<Vec<Product>> {
    let matters = |factor: &usize| analysis.findings().any(|it| it.factors == [*factor]);
    let chains = analysis.findings().map(|effect| {
        let is_likely = |alias: &&Product| effect.factors.len() > 1 || alias.iter().all(matters);
        effect.aliases.iter().filter(is_likely).cloned().collect::<Vec<_>>()
    });
    chains.filter(|chain| !chain.is_empty()).collect()
}
