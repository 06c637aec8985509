//! Designs that try many factors in few runs.

use yates_stats::Result;

use super::{centres, fraction, orthogonal, replicated, signed};
use crate::doe::{
    DesignType::{self, *},
    Fraction, Generator, ModelOrder, Recipe, Space, invalid,
    recipe::{Plan, unsuited},
};

/// 4,096 runs.
const MOST_BASE_FACTORS: usize = 12;
const MOST_HADAMARD: usize = 88;
/// Up to so many runs and factors, the search is known to find the fractions of the published tables.
const CHECKED: (usize, usize) = (64, 32);

fn require_two_levels(kind: DesignType, space: &Space) -> Result<()> {
    match space.factors.len() > 1 && space.factors.iter().all(|factor| factor.settings().len() == 2) {
        true => Ok(()),
        false => Err(unsuited(
            kind,
            "two or more factors, each with a range or two levels",
            "full_factorial or d_optimal",
        )),
    }
}

/// Each factor's column as a product of base factors, and its sign.
struct Columns {
    base: Vec<usize>,
    products: Vec<u64>,
    signs: Vec<f64>,
}

pub(super) fn fractional(recipe: &Recipe, space: &Space) -> Result<Plan> {
    require_two_levels(FractionalFactorial, space)?;
    let columns = if recipe.generators.is_empty() {
        searched(recipe, space.factors.len())?
    } else {
        generated(recipe, space)?
    };
    let Columns { base, products, signs } = &columns;
    let reached = resolution(&fraction::word_lengths(base.len(), products));
    let runs = 1usize << base.len();
    if recipe.n_runs.is_some_and(|wanted| wanted != runs) {
        return Err(invalid(format!("These generators give {runs} runs."), "Leave out 'n_runs'."));
    }
    if let Some((wanted, reached)) =
        recipe.resolution.zip(reached).filter(|(wanted, reached)| reached < wanted)
    {
        return Err(invalid(
            format!("This fraction of {runs} runs has resolution {reached}, not {wanted}."),
            "Give only 'resolution', to get the fewest runs that reach it.",
        ));
    }
    let row = |run: u64| {
        products
            .iter()
            .zip(signs)
            .map(
                |(product, sign)| if (product & !run).count_ones().is_multiple_of(2) { *sign } else { -sign },
            )
            .collect()
    };
    let mut plan = two_level(FractionalFactorial, recipe, space, (0..runs as u64).map(row).collect())?;
    // A mirror image is the second half of a fraction with one more base factor.
    let folded: Vec<u64> = products
        .iter()
        .zip(reversed(recipe, space)?)
        .map(|(product, is_reversed)| product | u64::from(is_reversed) << base.len())
        .collect();
    let lengths = fraction::word_lengths(base.len() + 1, &folded);
    let generator = |factor: usize| {
        let word = base
            .iter()
            .enumerate()
            .filter(|(bit, _)| products[factor] >> bit & 1 == 1)
            .map(|(_, base)| 1 << base)
            .sum();
        let sign = if signs[factor] < 0.0 { "-" } else { "" };
        Generator {
            factor: space.factors[factor].name.clone(),
            equals: format!("{sign}{}", fraction::spelt(space, word)),
        }
    };
    let generators: Vec<Generator> =
        (0..products.len()).filter(|factor| !base.contains(factor)).map(generator).collect();
    if recipe.generators.is_empty()
        && (runs > CHECKED.0 || products.len() > CHECKED.1)
        && generators.len() > 1
    {
        plan.notes.push(
            "Its aberration is the least that a search found, and may not be the least there is.".into(),
        );
    }
    plan.fraction = Some(Fraction {
        resolution: resolution(&lengths),
        word_length_pattern: lengths.into_iter().skip(3).collect(),
        generators,
    });
    Ok(plan)
}

fn resolution(word_lengths: &[u64]) -> Option<usize> {
    (1..word_lengths.len()).find(|&length| word_lengths[length] > 0)
}

fn searched(recipe: &Recipe, factors: usize) -> Result<Columns> {
    let fewest = (factors + 1).next_power_of_two().ilog2() as usize;
    let sizes = fewest..=factors.min(MOST_BASE_FACTORS);
    let of_size = |base: usize| Columns {
        base: (0..base).collect(),
        products: fraction::least_aberration(base, factors),
        signs: vec![1.0; factors],
    };
    if let Some(runs) = recipe.n_runs {
        let base = Some(runs.ilog2() as usize).filter(|base| runs.is_power_of_two() && sizes.contains(base));
        return base.map(of_size).ok_or_else(|| {
            let sizes: Vec<String> = sizes.map(|base| (1 << base).to_string()).collect();
            invalid(
                format!("No fraction of {factors} factors has {runs} runs."),
                format!("Use one of {}, or a plackett_burman or d_optimal design.", sizes.join(", ")),
            )
        });
    }
    let wanted =
        recipe.resolution.unwrap_or(if recipe.model_order > Some(ModelOrder::Linear) { 5 } else { 3 });
    let reaches = |columns: &Columns| {
        resolution(&fraction::word_lengths(columns.base.len(), &columns.products))
            .is_none_or(|reached| reached >= wanted)
    };
    // Resolution 5 keeps every pair of factors apart, which takes at least as many runs.
    let least_runs = if wanted >= 5 { 1 + factors * (factors + 1) / 2 } else { 0 };
    sizes.filter(|base| 1 << base >= least_runs).map(of_size).find(reaches).ok_or_else(|| {
        invalid(
            format!("No fraction of {factors} factors with resolution {wanted} was found within 4,096 runs."),
            "Ask for a lower resolution, or use d_optimal.",
        )
    })
}

fn generated(recipe: &Recipe, space: &Space) -> Result<Columns> {
    let defined = recipe.generators.iter().map(|it| space.find(&it.factor)).collect::<Result<Vec<_>>>()?;
    let count = space.factors.len();
    let base: Vec<usize> = (0..count).filter(|factor| !defined.contains(factor)).collect();
    if base.len() + defined.len() != count || base.len() > MOST_BASE_FACTORS {
        return Err(invalid(
            "A factor has two generators, or too many factors have none.",
            format!("Give each one at most, and leave at most {MOST_BASE_FACTORS} without."),
        ));
    }
    let (mut products, mut signs) = (vec![0; count], vec![1.0; count]);
    base.iter().enumerate().for_each(|(bit, &factor)| products[factor] = 1 << bit);
    for (generator, &factor) in recipe.generators.iter().zip(&defined) {
        let text = generator.equals.trim();
        signs[factor] = if text.starts_with('-') { -1.0 } else { 1.0 };
        let text = text.trim_start_matches(['-', '+']);
        // Factors named by single letters are often written together, as ABC.
        let is_joined = !text.contains([':', '*']) && space.names().all(|name| name.chars().count() == 1);
        let names: Vec<String> = if is_joined {
            text.replace(' ', "").chars().map(String::from).collect()
        } else {
            text.split([':', '*']).map(String::from).collect()
        };
        let mut product = 0;
        for name in names {
            let part = space.find(&name)?;
            let bit = base.iter().position(|&base| base == part);
            product ^= 1
                << bit.ok_or_else(|| {
                    invalid(
                        format!("'{}' has a generator, so it cannot be part of one.", name.trim()),
                        "Write each in the factors that have none.",
                    )
                })?;
        }
        if product == 0 || products.contains(&product) {
            return Err(invalid(
                format!(
                    "The generator of '{}' makes it constant, or the same as another factor.",
                    generator.factor
                ),
                "Give each a different product of two or more factors.",
            ));
        }
        products[factor] = product;
    }
    Ok(Columns { base, products, signs })
}

/// For each factor, whether the mirror image reverses it.
fn reversed(recipe: &Recipe, space: &Space) -> Result<Vec<bool>> {
    let factors = 0..space.factors.len();
    Ok(match recipe.fold_over.as_deref().map(|name| (space.find(name), name.trim().to_lowercase())) {
        Some((Ok(one), _)) => factors.map(|factor| factor == one).collect(),
        Some((_, word)) if word == "all" || word == "true" => factors.map(|_| true).collect(),
        Some((Err(error), word)) if word != "false" => return Err(error),
        _ => factors.map(|_| false).collect(),
    })
}

/// With its replicates, centre runs and mirror image.
fn two_level(kind: DesignType, recipe: &Recipe, space: &Space, rows: Vec<Vec<f64>>) -> Result<Plan> {
    let reversed = reversed(recipe, space)?;
    let half = |signs: &dyn Fn(&Vec<f64>) -> Vec<f64>, centre_runs: usize| {
        let runs = replicated(rows.iter().map(|row| signed(space, &signs(row))).collect(), recipe)?;
        Ok::<_, yates_stats::Error>([runs, centres(kind, space, centre_runs)?].concat())
    };
    let centre_runs = recipe.center_points.unwrap_or(0);
    if !reversed.contains(&true) {
        return Ok(Plan { runs: half(&Vec::clone, centre_runs)?, ..Plan::default() });
    }
    let mirrored = |row: &Vec<f64>| {
        row.iter()
            .zip(&reversed)
            .map(|(&sign, &is_reversed)| if is_reversed { -sign } else { sign })
            .collect()
    };
    let mut halves = [half(&Vec::clone, centre_runs.div_ceil(2))?, half(&mirrored, centre_runs / 2)?];
    halves
        .iter_mut()
        .zip(1..)
        .for_each(|(runs, block)| runs.iter_mut().for_each(|run| run.block = Some(block)));
    let note = match rows.contains(&mirrored(&rows[0])) && kind == FractionalFactorial {
        true => {
            "The mirror image only repeats these runs, so it separates nothing. Fold on one factor instead."
        }
        false => "Block 2 is the mirror image of block 1.",
    };
    Ok(Plan { runs: halves.concat(), notes: vec![note.into()], ..Plan::default() })
}

pub(super) fn plackett_burman(recipe: &Recipe, space: &Space) -> Result<Plan> {
    require_two_levels(PlackettBurman, space)?;
    let factors = space.factors.len();
    let fewest = (factors + 1).next_multiple_of(4);
    let runs = Some(recipe.n_runs.unwrap_or(fewest)).filter(|runs| (fewest..=MOST_HADAMARD).contains(runs));
    let matrix = runs.and_then(orthogonal::hadamard).ok_or_else(|| {
        unsuited(
            PlackettBurman,
            &format!("a multiple of 4 runs, from {fewest} to {MOST_HADAMARD}"),
            "d_optimal",
        )
    })?;
    // The odd columns of a doubled matrix hold no factor that is the product of two others, if they suffice.
    let mut columns: Vec<usize> = (1..matrix.len()).collect();
    columns.sort_by_key(|column| column % 2 == 0);
    let row = |row: &Vec<i8>| columns[..factors].iter().map(|&column| -f64::from(row[column])).collect();
    two_level(PlackettBurman, recipe, space, matrix.iter().map(row).collect())
}

/// Jones and Nachtsheim's, from a conference matrix. Factors of two labels take the low level, then the high, in place of zero.
pub(super) fn definitive(recipe: &Recipe, space: &Space) -> Result<Plan> {
    require_two_levels(DefinitiveScreening, space)?;
    let factors = space.factors.len();
    let has_middle: Vec<bool> = space.factors.iter().map(|factor| factor.is_continuous()).collect();
    if !has_middle.contains(&true) {
        return Err(unsuited(DefinitiveScreening, "a factor with a range", "plackett_burman"));
    }
    let centre_runs = recipe.center_points.unwrap_or(if has_middle.contains(&false) { 2 } else { 1 });
    let mut matrices = (factors.max(4)..=MOST_HADAMARD).filter_map(orthogonal::conference);
    let mut sizes = Vec::new();
    let matrix = matrices.find(|matrix| {
        sizes.push((2 * matrix.len() + centre_runs).to_string());
        recipe.n_runs.is_none_or(|runs| runs == 2 * matrix.len() + centre_runs)
    });
    let matrix = matrix.ok_or_else(|| {
        unsuited(
            DefinitiveScreening,
            &format!("a number of runs such as {}", sizes[..4].join(", ")),
            "d_optimal",
        )
    })?;
    let zeros = vec![0; factors];
    let pairs = matrix.iter().flat_map(|row| [(row, 1.0), (row, -1.0)]);
    let run = |(row, sign): (&Vec<i8>, f64)| {
        let setting = |(&entry, &has_middle): (&i8, &bool)| {
            sign * if entry == 0 && !has_middle { -1.0 } else { f64::from(entry) }
        };
        signed(space, &row.iter().zip(&has_middle).map(setting).collect::<Vec<_>>())
    };
    let middles = [(&zeros, 1.0), (&zeros, -1.0)].into_iter().cycle().take(centre_runs);
    Ok(Plan { runs: pairs.chain(middles).map(run).collect(), ..Plan::default() })
}
