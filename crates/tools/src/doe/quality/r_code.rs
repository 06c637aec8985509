//! R code for what follows from a design's model matrix.

use yates_design::doe::{Factor, Levels, PLACES, Polynomial};
use yates_table::r;

use super::Quality;

/// The runs are written into the code.
const MOST_SETTINGS: usize = 20_000;

const ORTHONORMAL: &str = "labelled <- function(x, n) C(factor(x, 1:n), contr.helmert(n) %*% diag(sqrt(n / (1:(n - 1) * 2:n)), n - 1))\n";

/// Three Gauss-Legendre nodes a factor give the exact mean, and the search starts from as many corners and middles.
const VARIANCES: &str = r#"spv <- function(points) {
  rows <- model.matrix(model, setNames(as.data.frame(points), names(coded)))
  n * rowSums(rows %*% V * rows)
}
k <- ncol(coded)
grid <- as.matrix(expand.grid(rep(list(-1:1), k)))
spv_mean <- weighted.mean(spv(grid * sqrt(3 / 5)), (5 / 8)^rowSums(abs(grid)))
climb <- function(start) -optim(grid[start, ], function(x) -spv(t(x)), method = "L-BFGS-B", lower = -1, upper = 1)$value
spv_max <- max(sapply(head(order(-spv(grid)), 10), climb))
c(G_efficiency = 100 * p / spv_max, spv_mean = spv_mean, spv_max = spv_max)
"#;
const MOST_GRIDDED: usize = 8;

const EFFICIENCIES: &str = "V <- solve(crossprod(X))
c(D_efficiency = 100 * exp(determinant(crossprod(X) / n)$modulus[1] / p), A_efficiency = 100 * p / (n * sum(diag(V))))
";

impl Quality {
    pub fn r_code(&self) -> Option<String> {
        let (runs, space) = (&self.design.runs, self.design.space());
        if runs.len() * space.factors.len() > MOST_SETTINGS {
            return None;
        }
        let numbers =
            |values: &mut dyn Iterator<Item = f64>| values.map(r::number).collect::<Vec<_>>().join(", ");
        let column = |index: usize| {
            let (factor, (origin, step)) = (&space.factors[index], space.origin_and_step(index));
            let mut settings = runs.iter().map(|run| run.settings[index]);
            let coded = match &factor.levels {
                Levels::Labels(labels) => {
                    format!("labelled(c({}), {})", numbers(&mut settings.map(|it| it + 1.0)), labels.len())
                }
                _ => format!("(c({}) - {}) / {}", numbers(&mut settings), r::number(origin), r::number(step)),
            };
            format!("  x{} = {coded}", index + 1)
        };
        let model = Polynomial::new(space, self.design.outline.order);
        let term = |factors: &[usize]| match factors {
            [] => "1".into(),
            [first, second] if first == second => format!("I(x{}^2)", first + 1),
            _ => factors.iter().map(|factor| format!("x{}", factor + 1)).collect::<Vec<_>>().join(":"),
        };
        let terms: Vec<String> = model.terms.iter().map(|it| term(&it.factors)).collect();
        let has_labels = space.factors.iter().any(|factor| factor.bounds().is_none());
        let mut code = format!(
            "{}coded <- data.frame(\n{}\n)\nmodel <- terms(~ {}{}, keep.order = TRUE)\nX <- raw <- model.matrix(model, coded)\nterm <- {}[attr(raw, \"assign\"){}]\nn <- nrow(X); p <- ncol(X)\n",
            if has_labels { ORTHONORMAL } else { "" },
            (0..space.factors.len()).map(column).collect::<Vec<_>>().join(",\n"),
            if space.is_mixture() { "0 + " } else { "" },
            terms.join(" + "),
            r::strings(model.terms.iter().map(|it| &it.name)),
            if space.is_mixture() { "" } else { " + 1" },
        );
        let mut blocks = Vec::new();
        for (place, name) in PLACES.into_iter().enumerate().filter(|(_, name)| *name != "whole_plot") {
            if runs.iter().any(|run| run.places()[place] != runs[0].places()[place]) {
                let mut labels = runs.iter().map(|run| run.places()[place].unwrap_or(0).into());
                code += &format!("{name} <- factor(c({}))\n", numbers(&mut labels));
                blocks.push(name);
            }
        }
        if !blocks.is_empty() {
            code +=
                &format!("X <- sweep(resid(lm(raw ~ {})), 2, colMeans(raw), \"+\")\n", blocks.join(" + "));
        }
        let lost: String = blocks.iter().map(|name| format!(" - (nlevels({name}) - 1)")).collect();
        code += &format!("dof <- n - p{lost}\nc(n_runs = n, n_params = p, dof = dof)\n");
        if self.efficiencies.rank_deficient {
            return Some(code + "c(rank = qr(zapsmall(X))$rank)\n");
        }
        code += EFFICIENCIES;
        let is_box = !space.is_mixture()
            && space.constraints.is_empty()
            && space.factors.iter().all(Factor::is_continuous);
        if is_box && space.factors.len() <= MOST_GRIDDED {
            code += VARIANCES;
        }
        if !space.is_mixture() && self.efficiencies.dof > 0 && runs.iter().all(|run| run.whole_plot.is_none())
        {
            let (alpha, effect) = (r::number(self.assumed.alpha), r::number(self.assumed.effect_size));
            code += &format!(
                "power <- pf(qf(1 - {alpha}, 1, dof), 1, dof, ncp = {effect}^2 / diag(V), lower.tail = FALSE)
vif <- diag(V) * colSums(scale(raw, scale = FALSE)^2)
single <- !term %in% c(\"Intercept\", term[duplicated(term)])
data.frame(term, power, vif, row.names = NULL)[single, ]\n"
            );
        }
        Some(code)
    }
}
