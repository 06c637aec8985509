//! Compares a result with what a reference case expects. `tests/reference/README.md` has the rules.

use serde_json::{Map, Value};

#[derive(Clone, Copy)]
pub struct Tolerance {
    pub relative: f64,
    pub absolute: f64,
}

impl Tolerance {
    /// This tolerance, with whatever `source` overrides under keys that start with `prefix`.
    pub fn overridden(self, source: &Value, prefix: &str) -> Self {
        let read = |name: &str, default: f64| source[format!("{prefix}{name}")].as_f64().unwrap_or(default);
        Self { relative: read("rtol", self.relative), absolute: read("atol", self.absolute) }
    }

    /// A line for each way in which `got` falls short.
    pub fn faults(self, path: &str, want: &Value, got: &Value) -> Vec<String> {
        let holds = match (want, got) {
            (Value::Object(checks), _) if is_check(checks) => {
                checks.iter().all(|(name, operand)| self.overridden(want, "$").passes(name, operand, got))
            }
            (Value::Object(fields), Value::Object(_)) => {
                return fields
                    .iter()
                    .flat_map(|(name, want)| self.faults(&format!("{path}.{name}"), want, &got[name]))
                    .collect();
            }
            (Value::Array(want), Value::Array(got)) if are_rows(want) => {
                return self.row_faults(path, want, got);
            }
            (Value::Array(want), Value::Array(got)) => {
                want.len() == got.len() && want.iter().zip(got).all(|(want, got)| self.holds(want, got))
            }
            (Value::Number(_), Value::Number(_)) => {
                let (want, got) = (want.as_f64().unwrap(), got.as_f64().unwrap());
                (got - want).abs() <= self.absolute + self.relative * want.abs()
            }
            _ => want == got,
        };
        if holds {
            Vec::new()
        } else {
            vec![format!("{path}: expected {want}, got {:.300}", got.to_string())]
        }
    }

    fn holds(self, want: &Value, got: &Value) -> bool {
        self.faults("", want, got).is_empty()
    }

    fn passes(self, check: &str, operand: &Value, got: &Value) -> bool {
        let matching_rows = || {
            got.as_array()
                .map(|rows| (rows.iter().filter(|row| self.holds(operand, row)).count(), rows.len()))
        };
        match check {
            "$rtol" | "$atol" => true,
            "$near" => self.holds(operand, got),
            "$min" => got.as_f64().is_some_and(|got| got >= operand.as_f64().unwrap()),
            "$max" => got.as_f64().is_some_and(|got| got <= operand.as_f64().unwrap()),
            "$contains" => got
                .as_str()
                .is_some_and(|got| got.to_lowercase().contains(&operand.as_str().unwrap().to_lowercase())),
            "$oneof" => operand.as_array().unwrap().iter().any(|option| self.holds(option, got)),
            "$len" => got.as_array().is_some_and(|rows| self.holds(operand, &rows.len().into())),
            "$none" => matching_rows().is_some_and(|(matching, _)| matching == 0),
            "$all" => matching_rows().is_some_and(|(matching, all)| matching == all && all > 0),
            "$present" => *operand == !got.is_null(),
            _ => panic!("unknown check {check}"),
        }
    }

    /// Each expected row claims the closest unclaimed row that has its text fields.
    fn row_faults(self, path: &str, want: &[Value], got: &[Value]) -> Vec<String> {
        let mut unclaimed: Vec<&Value> = got.iter().collect();
        let claim = |row: &Value| {
            let key: Vec<(&String, &Value)> =
                row.as_object().unwrap().iter().filter(|(_, value)| value.is_string()).collect();
            let path =
                format!("{path}{:?}", key.iter().filter_map(|(_, value)| value.as_str()).collect::<Vec<_>>());
            let named = unclaimed
                .iter()
                .enumerate()
                .filter(|(_, candidate)| key.iter().all(|&(name, value)| candidate[name] == *value));
            match named
                .map(|(index, candidate)| (index, self.faults(&path, row, candidate)))
                .min_by_key(|(_, faults)| faults.len())
            {
                None => vec![format!("{path}: no such row")],
                Some((index, faults)) => {
                    unclaimed.remove(index);
                    faults
                }
            }
        };
        want.iter().flat_map(claim).collect()
    }
}

fn is_check(object: &Map<String, Value>) -> bool {
    object.keys().any(|key| key.starts_with('$'))
}

fn are_rows(list: &[Value]) -> bool {
    !list.is_empty() && list.iter().all(|item| item.as_object().is_some_and(|row| !is_check(row)))
}
