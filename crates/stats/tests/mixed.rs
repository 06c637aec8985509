//! The mixed-model fitter against the textbook formulas on dense matrices, and against known truths.

use nalgebra::{DMatrix, DVector};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;
use yates_stats::{
    Unwatched,
    anova::OneWay,
    formula::Formula,
    mixed::{self, MixedMethod},
    model::{Frame, Model, ModelSpec},
    simulate::Assay,
};
use yates_table::{Column, Table};

fn fit(table: &Table, formula: &str, weights: Option<&str>, method: MixedMethod) -> Model {
    let spec = ModelSpec {
        weights: weights.map(String::from),
        ..ModelSpec::new(Formula::parse(formula, table).unwrap())
    };
    mixed::fit(&Frame::new(table, &spec).unwrap(), method, &Unwatched).unwrap()
}

/// Groups drawn at random, so nothing is balanced. `inner` nests in `a`, and `a`, `b` and `c` cross.
fn random_table(seed: u64) -> Table {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let rows = random.random_range(90..120);
    let mut codes =
        |levels: usize| (0..rows).map(|_| random.random_range(0..levels) as f64).collect::<Vec<f64>>();
    let (inner, b, c, arm, weights) = (codes(30), codes(12), codes(4), codes(2), codes(4));
    let a: Vec<f64> = inner.iter().map(|level| (level / 2.2).floor()).collect();
    let mut normals = |count: usize| (0..count).map(|_| random.sample(StandardNormal)).collect::<Vec<f64>>();
    let (x, z, noise, effects) = (normals(rows), normals(rows), normals(rows), normals(200));
    let effect = |offset: usize, level: f64| effects[offset + level as usize];
    let y = (0..rows).map(|i| {
        let slope = 1.0 + effect(100, a[i]) + 0.7 * effect(120, b[i]);
        arm[i]
            + slope * x[i]
            + effect(0, inner[i])
            + 2.0 * effect(40, a[i])
            + effect(60, b[i])
            + 0.3 * effect(80, c[i])
            + noise[i]
    });
    let y: Vec<f64> = y.collect();
    let weights = weights.iter().map(|weight| weight + 0.5).collect();
    let columns = [
        ("inner", inner),
        ("a", a),
        ("b", b),
        ("c", c),
        ("arm", arm),
        ("x", x),
        ("z", z),
        ("w", weights),
        ("y", y),
    ];
    Table::new(columns.map(|(name, values)| Column::from_numbers(name, values)).into())
}

/// `y ~ arm + x` with the covariance written out in full: a sum of known matrices times parameters.
struct Dense {
    x: DMatrix<f64>,
    y: DVector<f64>,
    parts: Vec<DMatrix<f64>>,
    parameters: Vec<f64>,
    restricted: bool,
}

impl Dense {
    fn of(table: &Table, model: &Model, restricted: bool) -> Self {
        let rows = table.n_rows();
        let column = |name: &str| {
            table.column(name).map_or_else(
                |_| DVector::repeat(rows, 1.0),
                |column| DVector::from_column_slice(column.numbers().unwrap()),
            )
        };
        let weights = column(model.spec.weights.as_deref().unwrap_or("Intercept"));
        let (mut parts, mut parameters) =
            (vec![DMatrix::from_diagonal(&weights.map(f64::recip))], vec![model.dispersion]);
        for term in &model.random.as_ref().unwrap().terms {
            let groups: Vec<DVector<f64>> = term.group.split(':').map(column).collect();
            let same = DMatrix::from_fn(rows, rows, |i, j| {
                f64::from(groups.iter().all(|group| group[i] == group[j]))
            });
            let effects: Vec<DVector<f64>> =
                term.layout.column_names().iter().map(|name| column(name)).collect();
            for (i, j) in (0..effects.len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let outer = &effects[i] * effects[j].transpose();
                parts.push(same.component_mul(&if i == j { outer } else { outer.transpose() + outer }));
                parameters.push(term.covariance[(i, j)]);
            }
        }
        Self {
            x: DMatrix::from_columns(&["Intercept", "arm", "x"].map(column)),
            y: column("y"),
            parts,
            parameters,
            restricted,
        }
    }

    /// The log likelihood, the fixed effects and their covariance.
    fn at(&self, parameters: &[f64]) -> (f64, DVector<f64>, DMatrix<f64>) {
        let v = self
            .parts
            .iter()
            .zip(parameters)
            .map(|(part, &scale)| part * scale)
            .reduce(|a, b| a + b)
            .unwrap()
            .cholesky()
            .unwrap();
        let information = self.x.tr_mul(&v.solve(&self.x));
        let covariance = information.clone().try_inverse().unwrap();
        let beta = &covariance * self.x.tr_mul(&v.solve(&self.y));
        let residuals = &self.y - &self.x * &beta;
        let (lost, penalty) = if self.restricted { (3, information.determinant().ln()) } else { (0, 0.0) };
        let deviance = v.ln_determinant()
            + penalty
            + residuals.dot(&v.solve(&residuals))
            + (self.y.len() - lost) as f64 * std::f64::consts::TAU.ln();
        (-deviance / 2.0, beta, covariance)
    }

    /// The slope of the log likelihood along each parameter, and Satterthwaite's df for `x`, by central differences.
    fn slopes_and_df(&self) -> (DVector<f64>, f64) {
        const STEP: f64 = 2e-4;
        let count = self.parameters.len();
        let moved = |moves: [(usize, f64); 2]| {
            let mut parameters = self.parameters.clone();
            moves.iter().for_each(|&(index, sign)| parameters[index] += sign * STEP);
            self.at(&parameters)
        };
        let sides: Vec<_> =
            (0..count).map(|i| [1.0, -1.0].map(|sign| moved([(i, sign), (i, 0.0)]))).collect();
        let slopes = DVector::from_fn(count, |i, _| (sides[i][0].0 - sides[i][1].0) / (2.0 * STEP));
        let gradient =
            DVector::from_fn(count, |i, _| (sides[i][0].2[(2, 2)] - sides[i][1].2[(2, 2)]) / (2.0 * STEP));
        let corner = |i: usize, j: usize, a: f64, b: f64| a * b * moved([(i, a), (j, b)]).0;
        let information = DMatrix::from_fn(count, count, |i, j| {
            -[(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)]
                .map(|(a, b)| corner(i, j, a, b))
                .iter()
                .sum::<f64>()
                / (4.0 * STEP * STEP)
        });
        let variance = self.at(&self.parameters).2[(2, 2)];
        (slopes, 2.0 * variance * variance / gradient.dot(&information.lu().solve(&gradient).unwrap()))
    }
}

#[test]
fn the_fast_path_equals_the_dense_one_on_random_unbalanced_designs() {
    let structures = [
        "(1 | a)",
        "(1 | a/inner)",
        "(1 | a) + (1 | b)",
        "(1 | inner) + (1 | a) + (1 | b) + (1 | c)",
        "(1 | a) + (1 | a:arm) + (1 | a:c)",
        "(x | a)",
        "(x || a) + (1 | inner)",
        "(x | a) + (x | b)",
        "(x + z | a) + (1 | b)",
    ];
    let (mut interior, mut singular) = (0, 0);
    for (seed, structure) in structures.iter().cycle().take(18).enumerate() {
        let (table, restricted) = (random_table(seed as u64), seed % 4 != 3);
        let method = if restricted { MixedMethod::Reml } else { MixedMethod::MaximumLikelihood };
        let model =
            fit(&table, &format!("y ~ arm + x + {structure}"), (seed % 2 == 1).then_some("w"), method);
        let dense = Dense::of(&table, &model, restricted);
        let (log_likelihood, beta, covariance) = dense.at(&dense.parameters);
        assert!((model.log_likelihood - log_likelihood).abs() < 1e-8, "{structure}");
        let coefficients = model.fit.coefficients(0.95);
        for (index, row) in coefficients.iter().enumerate() {
            assert!((row.value.estimate - beta[index]).abs() < 1e-9, "{structure}");
            assert!(
                (row.value.std_error / covariance[(index, index)].sqrt() - 1.0).abs() < 1e-9,
                "{structure}"
            );
        }
        let random = model.random.as_ref().unwrap();
        assert!(random.converged, "{structure}");
        if random.is_singular() {
            // On the boundary no slope is zero, but adding to any variance must lose likelihood.
            singular += 1;
            for index in (0..dense.parts.len()).filter(|&index| {
                dense.parts[index].diagonal().min() >= 0.0 && dense.parts[index].trace() > 0.0
            }) {
                let mut raised = dense.parameters.clone();
                raised[index] += 1e-3;
                assert!(dense.at(&raised).0 < log_likelihood + 1e-9, "{structure}");
            }
        } else {
            interior += 1;
            let (slopes, df) = dense.slopes_and_df();
            assert!(slopes.amax() < 1e-3, "{structure}: {slopes}");
            assert!(
                (coefficients[2].value.df / df - 1.0).abs() < 1e-3,
                "{structure}: {} against {df}",
                coefficients[2].value.df
            );
        }
    }
    assert!(interior >= 8 && singular >= 2, "{interior} interior and {singular} singular fits");
}

#[test]
fn a_variance_a_million_times_the_residual_is_still_exact() {
    let table = Assay { batch_sd: 1500.0, baseline: 1e9, ..Assay::default() }.table(1);
    let model = fit(&table, "assay_signal ~ 1 + (1 | batch)", None, MixedMethod::Reml);
    // In a balanced design, REML equals the classical estimates from mean squares.
    let anova = OneWay::new(
        &table
            .column("batch")
            .unwrap()
            .factor()
            .split(table.column("assay_signal").unwrap().numbers().unwrap()),
    );
    let between = (anova.between / 11.0 - anova.residual_variance()) / 144.0;
    assert!((model.random.as_ref().unwrap().intercept_variance().unwrap() / between - 1.0).abs() < 1e-5);
    assert!((model.fit.coefficients(0.95)[0].value.df - 11.0).abs() < 0.02);
}

#[test]
fn simulated_assays_give_back_what_was_put_in() {
    const STUDIES: u64 = 200;
    let truth = Assay { operators: 1, replicates: 2, ..Assay::default() };
    let (mut covered, mut batch_variance, mut noise_variance) = ([0; 4], 0.0, 0.0);
    for seed in 0..STUDIES {
        let model = fit(
            &truth.table(seed),
            "assay_signal ~ formulation + dose + (1 | batch)",
            None,
            MixedMethod::Reml,
        );
        for ((row, true_value), covered) in
            model.fit.coefficients(0.95).iter().zip([20.0, 3.5, -1.5, 0.22]).zip(&mut covered)
        {
            *covered += usize::from((row.value.ci_low..row.value.ci_high).contains(&true_value));
        }
        batch_variance += model.random.unwrap().intercept_variance().unwrap() / STUDIES as f64;
        noise_variance += model.dispersion / STUDIES as f64;
    }
    // Each bound is about three standard errors of its simulation.
    assert!(covered.iter().all(|count| (181..=199).contains(count)), "{covered:?}");
    assert!((batch_variance - 4.0).abs() < 0.37, "{batch_variance}");
    assert!((noise_variance - 2.25).abs() < 0.04, "{noise_variance}");
}

#[test]
fn a_seed_always_gives_the_same_assay() {
    let signal =
        |seed: u64| Assay::default().table(seed).column("assay_signal").unwrap().numbers().unwrap().to_vec();
    assert_eq!(signal(3).len(), 1728);
    assert!(signal(3) == signal(3) && signal(3) != signal(4));
}
