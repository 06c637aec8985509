//! Sentences for a paper's methods section, and the works that they cite.
//! Each reference has been checked against the reference lists in the documentation of R and its packages.

use yates_protocol::MethodNote;
use yates_stats::{
    linear::Errors,
    mixed::MixedMethod,
    model::{Method, Model},
};

use super::{model_view, tables};
use crate::fitting::ModelFields;

pub const BATES_WATTS: &str =
    "Bates DM, Watts DG (1988). Nonlinear Regression Analysis and Its Applications. Wiley.";
pub const BENJAMINI_HOCHBERG: &str = "Benjamini Y, Hochberg Y (1995). Controlling the false discovery rate: a practical and powerful approach to multiple testing. Journal of the Royal Statistical Society B 57, 289-300.";
const BRESLOW_CLAYTON: &str = "Breslow NE, Clayton DG (1993). Approximate inference in generalized linear mixed models. Journal of the American Statistical Association 88, 9-25.";
pub const BRETZ: &str = "Bretz F, Hothorn T, Westfall P (2010). Multiple Comparisons Using R. CRC Press.";
pub const AGRESTI: &str = "Agresti A (2002). Categorical Data Analysis, second edition. Wiley.";
pub const HOLLANDER_WOLFE: &str = "Hollander M, Wolfe DA (1973). Nonparametric Statistical Methods. Wiley.";
pub const DERRINGER_SUICH: &str = "Derringer G, Suich R (1980). Simultaneous optimization of several response variables. Journal of Quality Technology 12, 214-219.";
pub const LENTH: &str =
    "Lenth RV (1989). Quick and easy analysis of unreplicated factorials. Technometrics 31, 469-473.";
pub const KENWARD_ROGER: &str = "Kenward MG, Roger JH (1997). Small sample inference for fixed effects from restricted maximum likelihood. Biometrics 53, 983-997.";
const LME4: &str = "Bates D, Mächler M, Bolker B, Walker S (2015). Fitting linear mixed-effects models using lme4. Journal of Statistical Software 67(1), 1-48.";
const LMER_TEST: &str = "Kuznetsova A, Brockhoff PB, Christensen RHB (2017). lmerTest package: tests in linear mixed effects models. Journal of Statistical Software 82(13), 1-26.";
const MACKINNON_WHITE: &str = "MacKinnon JG, White H (1985). Some heteroskedasticity-consistent covariance matrix estimators with improved finite sample properties. Journal of Econometrics 29, 305-325.";
const MCCULLAGH_NELDER: &str = "McCullagh P, Nelder JA (1989). Generalized Linear Models. Chapman and Hall.";
pub const THERNEAU_GRAMBSCH: &str =
    "Therneau T, Grambsch P (2000). Modeling Survival Data: Extending the Cox Model. Springer.";
pub const WELCH: &str = "Welch BL (1951). On the comparison of several mean values: an alternative approach. Biometrika 38, 330-336.";

/// A sentence with no full stop.
pub fn method(text: impl Into<String>, references: &[&str]) -> MethodNote {
    MethodNote {
        text: text.into(),
        references: references.iter().map(|&reference| reference.into()).collect(),
    }
}

/// How a model was fitted, and how its terms were tested.
pub fn of_model(fields: &ModelFields) -> Vec<MethodNote> {
    let model = &fields.fitted.model;
    let (kind, fitting, testing) = sources(model);
    let fitted = method(
        format!("The {kind} {} was fitted {}", fields.formula, model_view::estimation(model)),
        fitting,
    );
    let tested = format!(
        "Terms were assessed by type {} {}",
        tables::numeral(fields.anova_type),
        model_view::tests(model)
    );
    [fitted].into_iter().chain((!fields.anova.is_empty()).then(|| method(tested, testing))).collect()
}

type Cited = &'static [&'static str];

fn sources(model: &Model) -> (&'static str, Cited, Cited) {
    match &model.method {
        Method::Linear(method) => match method.errors {
            Errors::Robust(_) => ("linear model", &[MACKINNON_WHITE], &[]),
            Errors::Welch => ("linear model", &[], &[WELCH]),
            Errors::Iid | Errors::Clustered(_) | Errors::ClusteredWelch(_) => ("linear model", &[], &[]),
        },
        Method::Mixed(MixedMethod::Strata) => ("linear mixed model", &[], &[]),
        Method::Mixed(MixedMethod::KenwardRoger) => ("linear mixed model", &[LME4], &[KENWARD_ROGER]),
        Method::Mixed(_) => ("linear mixed model", &[LME4], &[LMER_TEST]),
        Method::Generalised(_) if model.random.is_none() => {
            ("generalised linear model", &[MCCULLAGH_NELDER], &[])
        }
        Method::Generalised(method) => (
            "generalised linear mixed model",
            &[BRESLOW_CLAYTON],
            if method.family.is_quasi() { &[LMER_TEST] } else { &[] },
        ),
    }
}
