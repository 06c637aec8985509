//! Pieces of R code. Every name and level passes through the quoting in [`yates_table::r`].

use yates_stats::{
    formula::Expr,
    mixed::MixedMethod,
    model::{AnovaType, Method, Model},
};
use yates_table::{Column, Values, r};

use crate::fitted::Fitted;

/// `d$name`.
pub fn column(name: &str) -> String {
    format!("d${}", r::name(name))
}

/// `c("a", "b")`, or just `"a"`.
pub fn strings<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    vector(items.into_iter().map(|item| r::string(item.as_ref())))
}

pub fn vector(items: impl IntoIterator<Item = String>) -> String {
    match items.into_iter().collect::<Vec<_>>().as_slice() {
        [only] => only.clone(),
        items => format!("c({})", items.join(", ")),
    }
}

/// Drops the rows that lack any of `columns`. Nothing, if none does.
pub fn complete_rows<'a>(columns: impl IntoIterator<Item = &'a Column>) -> String {
    let gappy: Vec<&str> =
        columns.into_iter().filter(|column| column.missing() > 0).map(Column::name).collect();
    if gappy.is_empty() {
        String::new()
    } else {
        format!("d <- d[complete.cases(d[{}]), , drop = FALSE]\n", strings(gappy))
    }
}

/// Makes a column a factor with its levels in our order.
pub fn factor(of: &Column, levels: &[String]) -> String {
    let levels = if matches!(of.values(), Values::Numbers(_)) {
        vector(levels.iter().cloned())
    } else {
        strings(levels)
    };
    format!("{0} <- factor({0}, levels = {levels})\n", column(of.name()))
}

/// Leaves in `d` the rows and factors that the model was fitted to.
pub fn model_data(fitted: &Fitted) -> String {
    let (model, table) = (&fitted.model, &fitted.data.table);
    let mut code = complete_rows(table.columns_named(model.spec.columns()).unwrap_or_default());
    if let Some(weights) = model
        .spec
        .weights
        .as_ref()
        .filter(|name| table.column(name).and_then(Column::numbers).is_ok_and(|all| all.contains(&0.0)))
    {
        code += &format!("d <- d[{} > 0, ]\n", column(weights));
    }
    let random = model.random.iter().flat_map(|random| &random.terms).map(|term| &term.layout);
    for predictor in [&model.fit.layout]
        .into_iter()
        .chain(random)
        .flat_map(|layout| &layout.predictors)
        .filter(|predictor| predictor.is_factor())
    {
        let Some(of) = predictor.expr.plain_column().and_then(|name| table.column(name).ok()) else {
            continue;
        };
        let is_referenced = model.spec.references.iter().any(|(name, _)| name == of.name());
        // factor(x) already puts numbers in order, and x may also be needed as a number.
        let is_ordered =
            matches!((&predictor.expr, of.values()), (Expr::Call(..), Values::Numbers(_))) && !is_referenced;
        let line = factor(of, &predictor.levels);
        if !is_ordered && !code.contains(&line) {
            code += &line;
        }
    }
    code
}

/// Fits the model to `d` as `name`.
pub fn fit(model: &Model, name: &str) -> String {
    let formula = model.spec.formula.code();
    let weights = model
        .spec
        .weights
        .as_ref()
        .map_or_else(String::new, |weights| format!(", weights = {}", r::name(weights)));
    match &model.method {
        Method::Mixed(method) => {
            let reml = if *method == MixedMethod::MaximumLikelihood { ", REML = FALSE" } else { "" };
            format!(
                "tight <- lme4::lmerControl(\"bobyqa\", optCtrl = list(rhoend = 1e-10))\n\
                 {name} <- lmerTest::lmer({formula}, d{weights}{reml}, control = tight)\n"
            )
        }
    }
}

pub fn anova_number(kind: AnovaType) -> u8 {
    match kind {
        AnovaType::Sequential => 1,
        AnovaType::Hierarchical => 2,
        AnovaType::Marginal | AnovaType::MarginalAtMeans => 3,
    }
}
