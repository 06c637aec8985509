//! R code that holds the runs themselves, since they may have been typed in and be in no file.

use yates_design::doe::{
    Design, Levels, Space,
    analysis::{Analysis, Fitted},
};
use yates_table::r;

use super::Output;

pub fn script(output: &Output) -> String {
    let mut code = format!("confidence <- {}\n{}", output.confidence, include_str!("readers.R"));
    if output.analyses().any(|it| !it.lenth.is_empty()) {
        code += include_str!("lenth.R");
    }
    code += &coding(output.design.space());
    if let Some(best) = &output.best {
        code += &format!(
            "# The settings that the search found.\nbest <- {}\n",
            frame(output.design.space(), &[&best.found.settings])
        );
    }
    output.analyses().for_each(|analysis| code += &of_response(output, analysis));
    code
}

fn vector(items: impl IntoIterator<Item = impl ToString>) -> String {
    format!("c({})", items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", "))
}

/// A list of columns, in the order of the factors.
fn frame(space: &Space, runs: &[&Vec<f64>]) -> String {
    let columns = space.factors.iter().enumerate().map(|(place, factor)| {
        let cell = |run: &&Vec<f64>| {
            if factor.bounds().is_some() {
                r::number(run[place])
            } else {
                r::string(&factor.label(run[place]))
            }
        };
        format!("  {} = {}", r::name(&factor.name), vector(runs.iter().map(cell)))
    });
    format!("list(\n{}\n)", columns.collect::<Vec<_>>().join(",\n"))
}

/// The name of a factor's coded column, or of one contrast of its labels.
fn variable(space: &Space, (factor, contrast): (usize, usize)) -> String {
    match space.factors[factor].bounds() {
        Some(_) => format!("x{}", factor + 1),
        None => format!("x{}_{}", factor + 1, contrast + 1),
    }
}

fn coding(space: &Space) -> String {
    let lines = space.factors.iter().enumerate().flat_map(|(place, factor)| {
        let (column, (origin, step)) =
            (format!("runs${}", r::name(&factor.name)), space.origin_and_step(place));
        let values = match &factor.levels {
            Levels::Labels(labels) => (1..labels.len())
                .map(|it| format!("labelled({column}, {}, {it})", r::strings(labels)))
                .collect(),
            _ => vec![format!("({column} - {}) / {}", r::number(origin), r::number(step))],
        };
        values
            .into_iter()
            .enumerate()
            .map(move |(contrast, value)| format!("  {} = {value}", variable(space, (place, contrast))))
    });
    let frame = format!("data.frame(\n{}\n)", lines.collect::<Vec<_>>().join(",\n"));
    format!(
        "coded <- function(runs) {frame}{}\n",
        if space.is_mixture() { " |> (\\(x) x / rowSums(x))()" } else { "" }
    )
}

/// Leaves the model in `fit`, its matrix in `X`, and the way to its terms' columns in `terms_at`.
fn fit(design: &Design, analysis: &Analysis, fitted: &Fitted) -> String {
    let columns = fitted.polynomial.terms.iter().flat_map(|term| {
        fitted.places(term).map(move |place| {
            let parts: Vec<String> = fitted
                .polynomial
                .parts(fitted.columns[place])
                .iter()
                .map(|&part| variable(design.space(), part))
                .collect();
            let number = if term.columns.len() > 1 {
                format!(" [{}]", fitted.columns[place] - term.columns.start + 1)
            } else {
                String::new()
            };
            let name = if parts.is_empty() { "(Intercept)".into() } else { format!("{}{number}", term.name) };
            format!(
                "  {} = {}",
                r::string(&name),
                if parts.is_empty() { "1".into() } else { parts.join(" * ") }
            )
        })
    });
    let curvature = fitted
        .has_curvature
        .then(|| format!(", \"(curvature)\" = {}", vector(analysis.centres.iter().map(|&it| u8::from(it)))));
    let shifts = analysis.shifts.iter().map(|it| {
        format!(", \"({0} {1})\" = ({0}s == {1}) - ({0}s == {2})", it.grouping, it.levels[0], it.levels[1])
    });
    let call = match fitted.model.random {
        Some(_) => "lmerTest::lmer(y ~ 0 + X + (1 | whole_plot))",
        None => "lm(y ~ 0 + X)",
    };
    format!(
        "terms_at <- function(runs) with(coded(runs), cbind(\n{}\n))\nX <- cbind(terms_at(runs){})\nfit <- {call}\n",
        columns.collect::<Vec<_>>().join(",\n"),
        curvature.into_iter().chain(shifts).collect::<String>()
    )
}

fn of_response(output: &Output, analysis: &Analysis) -> String {
    let (design, full) = (&*output.design, &analysis.full);
    let runs = || analysis.rows.iter().map(|&row| &design.runs[row]);
    let results = analysis.results(design);
    let mut code = format!(
        "\nresponse <- {}\nruns <- {}\ny <- {}\n",
        r::string(&analysis.response),
        frame(design.space(), &runs().map(|run| &run.settings).collect::<Vec<_>>()),
        vector(results.into_iter().map(r::number))
    );
    for shifts in analysis.shifts.chunk_by(|a, b| a.grouping == b.grouping) {
        code +=
            &format!("{}s <- {}\n", shifts[0].grouping, vector(runs().map(|run| shifts[0].level_of(run))));
    }
    code.extend(
        analysis
            .plots
            .iter()
            .map(|plots| format!("whole_plot <- factor({})\n", vector(plots.iter().map(|it| it + 1)))),
    );
    code += &fit(design, analysis, full);

    let places = |name: &str| {
        full.polynomial
            .terms
            .iter()
            .filter(|it| it.name == name && !it.factors.is_empty())
            .flat_map(|it| full.places(it))
            .map(|it| it + 1)
            .collect::<Vec<_>>()
    };
    let count = full.columns.len();
    code += &format!("estimates(fit, picks(X, 1:{}))\n", count + usize::from(full.has_curvature));
    if !design.space().is_mixture() {
        code += "2 * estimates(fit, picks(X, 2:ncol(terms_at(runs))))[\"estimate\"]  # Effects\n";
    }
    for lenth in &analysis.lenth {
        let own: Vec<usize> = analysis
            .effects
            .iter()
            .filter(|it| it.whole_plot == lenth.whole_plot)
            .flat_map(|it| places(&it.term))
            .collect();
        code += &format!("lenth(fit, X, {}, {})\n", r::indices(&own), lenth.pooled_df);
    }
    let tested = analysis.effects.iter().filter(|it| {
        it.test.exists() && analysis.lenth.iter().all(|lenth| lenth.whole_plot != it.whole_plot)
    });
    let tested: Vec<String> =
        tested.map(|it| format!("{} = {}", r::string(&it.term), r::indices(&places(&it.term)))).collect();
    if !tested.is_empty() {
        code +=
            &format!("lapply(list({}), function(columns) test(fit, picks(X, columns)))\n", tested.join(", "));
    }
    let pure = analysis.effects.iter().filter(|it| it.factors.len() == 1).count();
    if analysis.overall.is_some() {
        code += &format!("L <- picks(X, 2:{count})\n");
        if design.space().is_mixture() {
            code += &format!(
                "L[1:{0}, 1] <- -1\ntest(fit, L[1:{0}, , drop = FALSE])  # The components differ\n",
                pure - 1
            );
        }
        code += "test(fit, L)  # All terms, against the mean\n";
    }
    if analysis.lack_of_fit.is_some() {
        code += "anova(fit, lm(y ~ factor(apply(round(X, 12), 1, toString))))  # Lack of fit\n";
    }
    if full.model.random.is_some() {
        code += "as.data.frame(lme4::VarCorr(fit))\n";
    }
    if let Some(reduced) = &analysis.reduced {
        code += &format!("# The model that predicts.\n{}", fit(design, analysis, reduced));
    }
    if analysis.r_squared.is_some() {
        code +=
            "c(r_squared = 1 - deviance(fit) / sum((y - mean(y))^2), adjusted = 1 - sigma(fit)^2 / var(y))\n";
    }
    code += "sigma(fit)\n";
    if output.best.iter().flat_map(|it| &it.found.predictions).any(|it| it.response == analysis.response) {
        let noise = if analysis.predictor().model.random.is_some() {
            "sum(as.data.frame(lme4::VarCorr(fit))$vcov)"
        } else {
            "sigma(fit)^2"
        };
        code += &format!(
            "(at_best <- estimates(fit, rbind(c(terms_at(best), numeric(ncol(X)))[1:ncol(X)])))\n\
             with(at_best, with_interval(estimate, sqrt(se^2 + {noise}), df))[c(\"low\", \"high\")]  # For one new run\n"
        );
    }
    code
}
