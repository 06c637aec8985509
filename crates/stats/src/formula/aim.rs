//! Whether a calculation can tell a few rows from the rest.

use yates_table::{Column, Table};

use super::{
    Formula,
    calculation::{Calculation, comparison, is_gap},
    expr::{Expr, Function},
};
use crate::descriptive::median;

/// How many times further from the middle than any third row one or two must be to stand alone.
const DWARFING: f64 = 20.0;
/// With fewer values, that happens by chance.
const FEWEST_JUDGED: usize = 6;

impl<'t> Calculation<'t> {
    /// The columns whose values decide a comparison or a step, and so can pick rows out.
    pub fn compared_columns(&self) -> Vec<&'t Column> {
        let picks = |expr: &&Expr| match expr {
            Expr::Binary(operator, ..) => comparison(*operator).is_some(),
            Expr::Call(Function::IsMissing, arguments) => arguments[0].plain_column().is_none(),
            Expr::Call(Function::Floor | Function::Ceiling, _) => true,
            // abs(x - 3) has a corner wherever its writer likes.
            Expr::Call(Function::Abs, _) => expr.parts().iter().any(|part| matches!(part, Expr::Number(_))),
            _ => false,
        };
        self.named(&self.expr.parts().into_iter().filter(picks).flat_map(Expr::columns).collect::<Vec<_>>())
    }

    /// Whether some step leaves one or two rows dwarfing the rest, or loses the rows on one side of a
    /// threshold as `sqrt(x - 3)` does. A mean or a count of the outcome would then describe those rows.
    pub fn isolates_rows(&self) -> bool {
        self.expr.parts().into_iter().filter(|part| !part.operands().is_empty()).any(|part| {
            let Some(values) = self.values_of(part) else { return false };
            let columns = self.named(&part.columns());
            let is_lost = |row: usize| values[row].is_nan() && !columns.iter().any(|it| it.is_missing(row));
            if !part.parts().into_iter().any(is_gap) && (0..values.len()).any(is_lost) {
                return true;
            }
            let Some((row, ratio)) = dwarfing_row(&values) else { return false };
            let had_it = |operand: Vec<f64>| dwarfing_row(&operand).is_some_and(|(own, _)| own == row);
            // An outlier that was there before is no contrivance, but a column of zeros can pick for another.
            ratio.is_infinite() && columns.len() > 1
                || !part.operands().into_iter().filter_map(|it| self.values_of(it)).any(had_it)
        })
    }

    fn values_of(&self, part: &Expr) -> Option<Vec<f64>> {
        Calculation { expr: part.clone(), table: self.table }.amounts()
    }
}

impl Formula {
    /// The arithmetic in it: its response, and whatever stands inside a function.
    pub fn calculations<'t>(&self, table: &'t Table) -> Vec<Calculation<'t>> {
        let (mut found, mut open) = (Vec::new(), vec![&self.whole]);
        while let Some(expr) = open.pop() {
            match expr {
                Expr::Call(function, arguments) if function.arithmetic().is_none() => found.extend(arguments),
                Expr::Call(..) => found.push(expr),
                _ if *expr == self.response => found.push(expr),
                _ => open.extend(expr.operands()),
            }
        }
        found.into_iter().map(|expr| Calculation { expr: expr.clone(), table }).collect()
    }
}

/// Whether one or two values lie so far out that the rest are as good as equal.
pub fn dwarfs(values: &[f64]) -> bool {
    dwarfing_row(values).is_some()
}

/// The furthest such value's place, and its distance from the median over the third greatest.
fn dwarfing_row(values: &[f64]) -> Option<(usize, f64)> {
    let mut distances: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    if distances.len() < FEWEST_JUDGED {
        return None;
    }
    let middle = median(&mut distances);
    distances.iter_mut().for_each(|value| *value = (*value - middle).abs());
    let (further, third, _) = distances.select_nth_unstable_by(2, |a, b| b.total_cmp(a));
    let greatest = further[0].max(further[1]);
    let row = values.iter().position(|value| (value - middle).abs() == greatest)?;
    (greatest > DWARFING * *third).then(|| (row, greatest / *third))
}
