//! Steps that make or change one column.

use yates_protocol::{Category, format};
use yates_stats::formula::Calculation;
use yates_table::{Column, Factor, MISSING, Role, Secrecy, Values, r};

use super::{
    step::{RoleName, Step, missing, required},
    work::{Work, level, secrecy_of},
};
use crate::{
    error::{Error, Result},
    present::r_code,
};

/// Each of them is spelt out in the R code.
const MOST_LEVELS: usize = 2000;

pub fn derive(work: &mut Work, step: &Step) -> Result<String> {
    let name = required(&step.name, "name")?;
    let calculation = Calculation::parse(required(&step.expression, "expression")?, &work.data.table)?;
    let (values, code) = (calculation.values()?, calculation.code());
    let (role, class) = if matches!(values, Values::Text(_)) {
        (Role::Factor, "character")
    } else {
        (Role::Number, "numeric")
    };
    // Labels that were written in the calculation are no measurements, whichever rows they fall on.
    let sources = calculation.columns();
    let is_labelled =
        role == Role::Factor && sources.iter().all(|source| source.numbers().is_ok() && !source.is_private());
    let secrecy = if is_labelled { Secrecy::None } else { secrecy_of(&sources) };
    let can_aim = work.call.can_aim_by(&work.data, &calculation);
    work.hide_if(can_aim);
    work.call.withhold_if(secrecy == Secrecy::Everything);
    work.put(Column::new(name, values).with_role(role).with_secrecy(secrecy))?;
    work.code.push(format!("{} <- as.{class}(with(d, {code}))", r_code::column(name)));
    Ok(format!("Calculated {name} as {code}"))
}

pub fn recode(work: &mut Work, step: &Step) -> Result<String> {
    let column = work.data.table.column(required(&step.column, "column")?)?;
    if step.changes.is_empty() {
        return Err(missing("changes"));
    }
    let old = levels_of(column)?;
    let (mut labels, mut is_changed) = (old.levels().to_vec(), vec![false; old.n_levels()]);
    for change in &step.changes {
        let index = level(work, column, old.levels(), &change.from)?;
        if std::mem::replace(&mut is_changed[index], true) {
            return Err(Error::invalid(
                format!("'{}' is changed twice.", change.from),
                "Give each old value once.",
            ));
        }
        labels[index] = change.to.as_deref().unwrap_or_default().trim().into();
    }
    // A number is one only if it reads back as it was typed, so that `007` stays text.
    let number = |label: &String| match label.parse::<f64>() {
        _ if label.is_empty() => Some(f64::NAN),
        Ok(value) if value.is_finite() && !matches!(label.as_bytes(), [b'0', b'0'..=b'9', ..]) => Some(value),
        _ => None,
    };
    let could_be_numbers = column.numbers().is_ok() || !is_changed.contains(&false);
    let numbers: Option<Vec<f64>> = labels.iter().map(number).collect();
    let (new, outcomes) = match numbers.filter(|_| could_be_numbers) {
        Some(numbers) => {
            let cells =
                old.codes().iter().map(|&code| numbers.get(code as usize).copied().unwrap_or(f64::NAN));
            let role = if column.numbers().is_ok() { column.role() } else { Role::Number };
            let new = column.with_values(Values::Numbers(cells.collect())).with_role(role);
            (new, numbers.into_iter().map(r::number).collect())
        }
        None => {
            let outcomes =
                labels.iter().map(|label| if label.is_empty() { "NA".into() } else { r::string(label) });
            (as_labels(column, relabelled(&old, &labels)), outcomes.collect())
        }
    };
    let (name, is_private) = (step.name.as_deref().unwrap_or(column.name()).to_owned(), column.is_private());
    let code = r_lookup(&name, column, &old, outcomes);
    let words =
        format!("Recoded {} of {} into {name}", format::counted(step.changes.len(), "value"), column.name());
    let can_aim = work.call.can_aim(&work.data, &[column]);
    work.hide_if(can_aim);
    work.call.withhold_if(is_private);
    work.code.push(code);
    work.put(new.with_name(name))?;
    Ok(words)
}

/// A reference level that was set by hand stays the reference.
fn relabelled(old: &Factor, labels: &[String]) -> Factor {
    let merged = Factor::from_labels(labels);
    let codes = old.codes().iter().map(|&code| merged.codes().get(code as usize).copied().unwrap_or(MISSING));
    let new = Factor::new(codes.collect(), merged.levels().to_vec());
    let was_set = Factor::from_labels(old.levels()).levels().first() != old.levels().first();
    if was_set && merged.codes()[0] != MISSING { new.with_reference(merged.codes()[0] as usize) } else { new }
}

pub fn set_role(work: &mut Work, step: &Step) -> Result<String> {
    let column = work.data.table.column(required(&step.column, "column")?)?;
    let role = match required(&step.role, "role")? {
        RoleName::Number => column.numbers().map(|_| Role::Number)?,
        RoleName::Factor => Role::Factor,
        RoleName::Identifier => Role::Identifier,
        RoleName::FreeText => Role::FreeText,
    };
    let words = format!("Gave {} the role {}", column.name(), role.name());
    work.put(column.clone().with_role(role).with_secrecy(Secrecy::None))?;
    Ok(words)
}

pub fn set_reference(work: &mut Work, step: &Step) -> Result<String> {
    let column = work.data.table.column(required(&step.column, "column")?)?;
    let factor = levels_of(column)?;
    let index = level(work, column, factor.levels(), required(&step.level, "level")?)?;
    let words = format!("Made {} the reference level of {}", factor.levels()[index], column.name());
    // Each tool's R code orders the levels itself.
    let as_text = factor.levels().iter().map(|label| r::string(label)).collect();
    let code = column.numbers().is_ok().then(|| r_lookup(column.name(), column, &factor, as_text));
    let new = as_labels(column, factor.with_reference(index));
    work.code.extend(code);
    work.call.withhold_if(new.secrecy() != Secrecy::None);
    work.put(new)?;
    Ok(words)
}

fn levels_of(column: &Column) -> Result<Factor> {
    if let Values::Mixed { .. } = column.values() {
        column.numbers()?;
    }
    let factor = column.factor();
    if factor.n_levels() > MOST_LEVELS {
        let cause = format!("'{}' has over {MOST_LEVELS} different values.", column.name());
        return Err(Error::new(
            Category::LimitExceeded,
            cause,
            "Use derive with if_else, or join a table of new values.",
        ));
    }
    Ok(factor.into_owned())
}

fn as_labels(column: &Column, factor: Factor) -> Column {
    let role = if column.role() == Role::Number { Role::Factor } else { column.role() };
    column.with_values(Values::Text(factor)).with_role(role)
}

/// R code that gives each level of `column` its outcome.
fn r_lookup(name: &str, column: &Column, factor: &Factor, outcomes: Vec<String>) -> String {
    let levels = if column.numbers().is_ok() {
        r_code::vector(factor.levels().to_vec())
    } else {
        r::strings(factor.levels())
    };
    format!(
        "{} <- c({})[match({}, {levels})]",
        r_code::column(name),
        outcomes.join(", "),
        r_code::column(column.name())
    )
}
