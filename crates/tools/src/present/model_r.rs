//! R code that fits any of our models, and prints what we report of it.

use yates_stats::{
    formula::Expr,
    glm::{Family, GlmMethod},
    linear::{Errors, LinearMethod},
    mixed::MixedMethod,
    model::{AnovaType, Method, Model},
};
use yates_table::{Column, Values, r};

use super::r_code::{column, complete_rows, factor, strings};
use crate::{fitted::Fitted, fitting::ModelFields};

const TIGHT_LMER: &str = "lme4::lmerControl(\"bobyqa\", optCtrl = list(rhoend = 1e-10))";
const SUM_TO_ZERO: &str =
    "old <- options(contrasts = c(\"contr.sum\", \"contr.poly\"))\nsum_coded <- update(fit)\noptions(old)\n";

/// Leaves in `d` the rows and factors that the model was fitted to.
pub fn data(fitted: &Fitted) -> String {
    let (model, table) = (&fitted.model, &fitted.data.table);
    let mut code = complete_rows(table.columns_named(model.spec.columns()).unwrap_or_default());
    let has_zeros =
        |name: &&String| table.column(name).and_then(Column::numbers).is_ok_and(|all| all.contains(&0.0));
    if let Some(weights) = model.spec.weights.as_ref().filter(has_zeros) {
        code += &format!("d <- d[{} > 0, ]\n", column(weights));
    }
    let random = model.random.iter().flat_map(|random| &random.terms).map(|term| &term.layout);
    let predictors = [&model.fit.layout].into_iter().chain(random).flat_map(|layout| &layout.predictors);
    let outcome = fitted.outcomes();
    let factors = predictors
        .filter(|predictor| predictor.is_factor())
        .map(|predictor| (&predictor.expr, &predictor.levels));
    for (expr, levels) in factors.chain(outcome.iter().map(|levels| (&model.spec.formula.response, levels))) {
        let Some(of) = expr.plain_column().and_then(|name| table.column(name).ok()) else { continue };
        let is_referenced = model.spec.references.iter().any(|(name, _)| name == of.name());
        // factor(x) already puts numbers in order, and x may also be needed as a number.
        let is_ordered =
            matches!((expr, of.values()), (Expr::Call(..), Values::Numbers(_))) && !is_referenced;
        let line = factor(of, levels);
        if !is_ordered && !code.contains(&line) {
            code += &line;
        }
    }
    code
}

/// Fits the model to `d` as `fit`. A linear model with other than the usual errors also gets their covariance, `V`.
pub fn fit(model: &Model) -> String {
    let formula = model.spec.formula.code();
    let data = model
        .spec
        .weights
        .as_ref()
        .map_or_else(|| "data = d".into(), |weights| format!("data = d, weights = {}", r::name(weights)));
    match &model.method {
        Method::Linear(method) => linear(model, method, &formula, &data),
        Method::Mixed(MixedMethod::Strata) => by_strata(model),
        Method::Mixed(method) => {
            let reml = if *method == MixedMethod::MaximumLikelihood { ", REML = FALSE" } else { "" };
            let formula = model.spec.formula.code_with_slope_units(&slope_units(model));
            format!("fit <- lmerTest::lmer({formula}, {data}{reml},\n  control = {TIGHT_LMER})\n")
        }
        Method::Generalised(method) => generalised(method.family, model.random.is_some(), &formula, &data),
    }
}

/// lme4's search fails on a random slope in very small or large units, so R is given it in others.
fn slope_units(model: &Model) -> Vec<(String, f64)> {
    let mut units = Vec::new();
    for term in model
        .random
        .iter()
        .flat_map(|random| &random.terms)
        .filter(|term| !term.singular && model.family().is_none())
    {
        for slope in term.layout.effects() {
            let power = (model.dispersion / term.covariance[(slope.columns.start, slope.columns.start)])
                .log10()
                / 2.0;
            let predictor = &term.layout.predictors[slope.parts[0].predictor];
            if slope.parts.len() == 1
                && !predictor.is_factor()
                && matches!(predictor.expr, Expr::Column(_))
                && power.abs() > 3.0
            {
                units.push((slope.label.clone(), 10f64.powf(power.round())));
            }
        }
    }
    units
}

fn by_strata(model: &Model) -> String {
    let formula = &model.spec.formula;
    let groups = formula
        .random
        .iter()
        .map(|term| term.group.iter().map(|name| r::name(name)).collect::<Vec<_>>().join(":"));
    // aov takes the strata from the largest units to the smallest.
    let mut groups: Vec<_> =
        model.random.iter().flat_map(|random| &random.terms).map(|term| term.levels).zip(groups).collect();
    groups.sort();
    let strata: Vec<String> = groups.into_iter().map(|(_, group)| group).collect();
    let columns = strings(formula.random.iter().flat_map(|term| &term.group));
    format!(
        "for (name in {columns}) d[[name]] <- as.factor(d[[name]])\n\
         options(contrasts = c(\"contr.sum\", \"contr.poly\"))\n\
         fit <- aov(update(lme4::nobars({}), . ~ . + Error({})), data = d)\n",
        formula.code(),
        strata.join(" + ")
    )
}

fn linear(model: &Model, method: &LinearMethod, formula: &str, data: &str) -> String {
    let absorbed: String = method.absorb.iter().map(|name| format!("factor({}) + ", r::name(name))).collect();
    let formula =
        if absorbed.is_empty() { formula.into() } else { format!("update({formula}, . ~ {absorbed}.)") };
    let predictors =
        || strings(model.fit.layout.predictors.iter().flat_map(|predictor| predictor.expr.columns()));
    let covariance = match &method.errors {
        Errors::Iid => String::new(),
        Errors::Robust(form) => {
            format!("errors <- function(fit) sandwich::vcovHC(fit, \"HC{form}\")\nV <- errors(fit)\n")
        }
        Errors::Clustered(name) => format!(
            "errors <- function(fit) sandwich::vcovCL(fit, {}, type = \"HC1\")\nV <- errors(fit)\n",
            column(name)
        ),
        Errors::Welch => format!(
            "cells <- split(seq_len(nrow(d)), d[{}], drop = TRUE)\n\
             X <- model.matrix(fit)[, !is.na(coef(fit))]\n\
             A <- solve(crossprod(X), t(X))\n\
             parts <- lapply(cells, function(i) tcrossprod(A[, i]) * var(resid(fit)[i]))\n\
             V <- Reduce(`+`, parts)\n\
             welch_df <- function(k, ...) c(k %*% V %*% k)^2 / sum(sapply(parts, function(p) k %*% p %*% k)^2 / (lengths(cells) - 1))\n",
            predictors()
        ),
        Errors::ClusteredWelch(name) => format!(
            "cell <- interaction(d[{}], drop = TRUE)\nunit <- factor({})\n{}",
            predictors(),
            column(name),
            include_str!("clustered_welch.R")
        ),
    };
    format!("fit <- lm({formula}, {data})\n{covariance}")
}

fn generalised(family: Family, is_mixed: bool, formula: &str, data: &str) -> String {
    let name = match family {
        Family::Binomial => "binomial()",
        Family::QuasiBinomial => "quasibinomial()",
        Family::Poisson => "poisson()",
        Family::QuasiPoisson => "quasipoisson()",
        Family::NegativeBinomial => "glmmTMB::nbinom2()",
        Family::Gamma => "Gamma(\"log\")",
    };
    match (family, is_mixed) {
        (Family::NegativeBinomial, false) => {
            format!("fit <- MASS::glm.nb({formula}, {data}, control = glm.control(1e-11, 200))\n")
        }
        (_, false) => format!("fit <- glm({formula}, {name}, {data}, control = glm.control(1e-12, 200))\n"),
        (Family::NegativeBinomial | Family::Gamma, true) => format!(
            "# glmmTMB's standard errors also allow for the uncertainty of the variances, so they are slightly larger.\n\
             fit <- glmmTMB::glmmTMB({formula}, {data}, family = {name})\n"
        ),
        (Family::Binomial | Family::Poisson, true) => format!(
            "fit <- lme4::glmer({formula}, {data}, family = {name},\n  \
             control = lme4::glmerControl(\"bobyqa\", tolPwrss = 1e-12, optCtrl = list(rhoend = 1e-9), calc.derivs = FALSE))\n"
        ),
        (Family::QuasiBinomial | Family::QuasiPoisson, true) => format!(
            "# Penalised quasi-likelihood: a mixed model of the working response, repeated until it settles.\n\
             model <- {formula}\n\
             start <- glm(lme4::nobars(model), {name}, {data})\n\
             eta <- predict(start)\n\
             for (round in 1:40) {{\n  \
               slope <- start$family$mu.eta(eta)\n  \
               d$.working <- eta + (start$y - start$family$linkinv(eta)) / slope\n  \
               d$.weight <- start$prior.weights * slope\n  \
               fit <- lmerTest::lmer(update(model, .working ~ .), d, weights = .weight, control = {TIGHT_LMER})\n  \
               eta <- fitted(fit)\n\
             }}\n"
        ),
    }
}

/// Whether the script defines `welch_df`.
fn has_welch_df(errors: &Errors) -> bool {
    matches!(errors, Errors::Welch | Errors::ClusteredWelch(_))
}

/// How lmerTest spells the method, if `fit` is one of its models.
pub fn df_method(model: &Model) -> Option<&'static str> {
    match &model.method {
        Method::Mixed(MixedMethod::KenwardRoger) => Some("Kenward-Roger"),
        Method::Mixed(_) => Some("Satterthwaite"),
        Method::Generalised(method) if method.family.is_quasi() && model.random.is_some() => {
            Some("Satterthwaite")
        }
        _ => None,
    }
}

/// The degrees of freedom of every estimate, for a model that lmerTest did not fit and Welch's do not apply to.
pub fn constant_df(model: &Model) -> String {
    match &model.method {
        Method::Linear(LinearMethod { errors: Errors::Clustered(name), .. }) => {
            format!("length(unique({})) - 1", column(name))
        }
        _ if model.is_tested_by_f() => "df.residual(fit)".into(),
        _ => "Inf".into(),
    }
}

/// Prints the coefficients (kept as `b`), the tests of terms, and any variances.
pub fn report(fields: &ModelFields) -> String {
    let model = &fields.fitted.model;
    if model.method == Method::Mixed(MixedMethod::Strata) {
        return "summary(fit)\n".into();
    }
    let mut code = match (&model.method, df_method(model)) {
        (_, Some(method)) => format!(
            "s <- coef(summary(fit, ddf = \"{method}\"))\nb <- data.frame(estimate = s[, 1], se = s[, 2], df = s[, 3])\n"
        ),
        (Method::Linear(method), _) if method.errors != Errors::Iid => {
            let df = if has_welch_df(&method.errors) {
                "apply(diag(ncol(V)), 1, welch_df)".into()
            } else {
                constant_df(model)
            };
            format!("b <- data.frame(estimate = coef(fit)[colnames(V)], se = sqrt(diag(V)), df = {df})\n")
        }
        _ => {
            let part = if model.random.is_some() && model.family().is_some_and(Family::has_shape) {
                "$cond"
            } else {
                ""
            };
            format!(
                "s <- coef(summary(fit)){part}\nb <- data.frame(estimate = s[, 1], se = s[, 2], df = {})\n",
                constant_df(model)
            )
        }
    };
    code += &format!(
        "half <- qt({}, b$df) * b$se\n\
         (b <- transform(b, statistic = estimate / se, p = 2 * pt(-abs(estimate / se), df), low = estimate - half, high = estimate + half))\n",
        0.5 + fields.confidence / 2.0
    );
    if fields.anova.iter().any(|row| row.test.exists()) {
        code += &tests(model, fields.anova_type);
    }
    if model.random.is_some() {
        code += if model.family().is_some_and(Family::has_shape) {
            "glmmTMB::VarCorr(fit)$cond\n"
        } else {
            "(v <- as.data.frame(lme4::VarCorr(fit)))\n"
        };
    }
    for (name, unit) in slope_units(model) {
        code += &format!(
            "v$vcov[grepl({}, v$var1, fixed = TRUE) & is.na(v$var2)] / {unit}^2 # in the column's own units\n",
            r::string(&name)
        );
    }
    code
}

const JOHANSEN: &str = "# Johansen's (1980) extension of Welch's test, a row for each term
S <- model.matrix(sum_coded)
t(sapply(seq_len(max(attr(S, \"assign\"))), function(term) {
  L <- solve(crossprod(S), t(S))[attr(S, \"assign\") == term, , drop = FALSE]
  among <- function(L) lapply(cells, function(i) tcrossprod(L[, i, drop = FALSE]) * var(resid(fit)[i]))
  axes <- eigen(Reduce(`+`, among(L))) # differences between constants are not tested
  L <- crossprod(axes$vectors[, axes$values > 1e-14 * axes$values[1], drop = FALSE], L)
  W <- among(L)
  P <- solve(Reduce(`+`, W))
  a <- sum(sapply(W, function(w) sum(diag(P %*% w %*% P %*% w)) + sum(diag(P %*% w))^2) / (lengths(cells) - 1)) / 2
  q <- nrow(L)
  f <- c(crossprod(L %*% fitted(fit), P %*% L %*% fitted(fit))) / (q + 2 * a - 6 * a / (q + 2))
  df <- q * (q + 2) / (3 * a)
  c(F = f, df_num = q, df_den = df, p = pf(f, q, df, lower.tail = FALSE))
}))
";

const GREENHOUSE_GEISSER: &str = "# A row for each term. The p-values are corrected, and the df are not.
S <- model.matrix(sum_coded)
t(sapply(seq_len(max(attr(S, \"assign\"))), function(term) {
  L <- t(qr.Q(qr(t(solve(crossprod(S), t(S))[attr(S, \"assign\") == term, , drop = FALSE]))))
  b <- box(L %*% X)
  f <- sum((L %*% fitted(fit))^2) / b[1]
  c(F = f, df_num = nrow(L), df_den = b[3] * nrow(L) / b[2], p = pf(f, b[2], b[3], lower.tail = FALSE))
}))
";

fn tests(model: &Model, kind: AnovaType) -> String {
    let number = match kind {
        AnovaType::Sequential => 1,
        AnovaType::Hierarchical => 2,
        AnovaType::Marginal | AnovaType::MarginalAtMeans => 3,
    };
    if let Some(method) = df_method(model) {
        return format!("anova(fit, type = {number}, ddf = \"{method}\")\n");
    }
    let by_car = |options: &str| match number {
        3 if model.fit.basis.aliased().is_empty() => format!(
            "{SUM_TO_ZERO}car::Anova(sum_coded, type = 3{})\n",
            options.replace("(fit)", "(sum_coded)")
        ),
        _ => format!("car::Anova(fit, type = 2{options})\n"),
    };
    let test = if model.is_tested_by_f() { "F" } else { "LR" };
    match &model.method {
        Method::Linear(method) if method.errors == Errors::Welch => match model.fit.layout.predictors.len() {
            1 if !model.fit.has_flat_cell() => "oneway.test(formula(fit), d)\n".into(),
            _ if number == 3 && model.fit.basis.aliased().is_empty() => format!("{SUM_TO_ZERO}{JOHANSEN}"),
            _ => "# Base R has no Welch test for several factors. Ours is Johansen's (1980).\n".into(),
        },
        Method::Linear(LinearMethod { errors: Errors::ClusteredWelch(_), .. }) => match number {
            3 if model.fit.basis.aliased().is_empty() => format!("{SUM_TO_ZERO}{GREENHOUSE_GEISSER}"),
            _ => "# This script has only the type III tests of a complete layout.\n".into(),
        },
        Method::Linear(method) if method.errors != Errors::Iid => {
            format!(
                "{}# The denominator df of these tests are {}.\n",
                by_car(", vcov. = errors(fit)"),
                constant_df(model)
            )
        }
        Method::Generalised(_) if model.random.is_some() => {
            "drop1(fit, test = \"Chisq\") # the terms that no interaction contains\n".into()
        }
        Method::Generalised(GlmMethod { score_tests: true, .. }) => {
            format!("{SUM_TO_ZERO}drop1(sum_coded, . ~ ., test = \"Rao\")\n")
        }
        Method::Generalised(_) if number == 1 => {
            format!("anova(fit, test = \"{}\")\n", test.replace("LR", "Chisq"))
        }
        Method::Generalised(_) => by_car(&format!(", test.statistic = \"{test}\"")),
        _ if number == 1 => "anova(fit)\n".into(),
        _ => by_car(""),
    }
}

/// Makes `grid`, the reference grid of emmeans, with covariates at their means or as `at` has them.
pub fn reference_grid(model: &Model, at: &str) -> String {
    if model.method == Method::Mixed(MixedMethod::Strata) {
        return format!("grid <- emmeans::ref_grid(fit, data = d, nesting = NULL{at})\n");
    }
    let errors = if let Method::Linear(method) = &model.method { &method.errors } else { &Errors::Iid };
    let mut options = match df_method(model) {
        Some(method) => {
            format!("lmer.df = \"{}\", lmerTest.limit = Inf, pbkrtest.limit = Inf", method.to_lowercase())
        }
        None if has_welch_df(errors) => "vcov. = V".into(),
        None if *errors == Errors::Iid => format!("df = {}", constant_df(model)),
        None => format!("vcov. = V, df = {}", constant_df(model)),
    };
    options += at;
    let welch = if has_welch_df(errors) { "grid@dffun <- welch_df\n" } else { "" };
    format!(
        "grid <- emmeans::ref_grid(fit, data = d, cov.keep = character(), nesting = NULL, {options})\n{welch}"
    )
}
