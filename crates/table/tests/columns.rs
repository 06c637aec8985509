//! Factors, roles and looking columns up.

use yates_table::{Column, Error, Factor, MISSING, Role, Table};

#[test]
fn levels_are_in_natural_order_with_a_control_first() {
    for (labels, want) in [
        (&["day10", "Day2", "day1"][..], &["day1", "Day2", "day10"][..]),
        (&["KO", "Wild-type", "het"], &["Wild-type", "het", "KO"]),
        (&["WT", "drug", "Vehicle"], &["Vehicle", "drug", "WT"]),
        (&["WT-", "KO"], &["KO", "WT-"]),
    ] {
        let factor = Factor::from_labels(labels);
        assert_eq!(factor.levels(), want);
        assert_eq!((0..labels.len()).map(|row| factor.label(row)).collect::<Vec<_>>(), labels);
    }
}

#[test]
fn numbers_become_levels_in_ascending_order() {
    let factor = Factor::from_numbers(&[10.0, -0.0, f64::NAN, 0.25, 0.0, 1e-9, -3.0]);
    assert_eq!(factor.levels(), ["-3", "0", "1e-9", "0.25", "10"]);
    assert_eq!(factor.codes(), [4, 1, MISSING, 3, 1, 2, 0]);
}

#[test]
fn crossing_keeps_the_combinations_that_occur() {
    let cells =
        Factor::from_labels(["b", "a", "b", "", "a"]).cross(&Factor::from_labels(["x", "y", "x", "x", "x"]));
    assert_eq!(cells.levels(), ["a, x", "a, y", "b, x"]);
    assert_eq!(cells.codes(), [2, 1, 2, MISSING, 0]);
}

#[test]
fn crossing_many_levels_is_the_same() {
    let ids = Factor::from_numbers(&(0..500).rev().map(f64::from).collect::<Vec<_>>());
    let cells = ids.cross(&ids);
    assert_eq!((cells.codes(), cells.label(0)), (ids.codes(), "499, 499"));
}

#[test]
fn selecting_splitting_and_releveling_keep_each_rows_label() {
    let factor = Factor::from_labels(["c", "a", "", "b", "c"]);
    assert_eq!(factor.split(&[1.0, 2.0, 3.0, 4.0, 5.0]), [vec![2.0], vec![4.0], vec![1.0, 5.0]]);
    assert_eq!(factor.select(&[4, 2, 1]), Factor::from_labels(["c", "", "a"]));
    let moved = factor.with_reference(2);
    assert_eq!((moved.levels().join(""), moved.codes()), ("cab".into(), &[0, 1, MISSING, 2, 0][..]));
}

#[test]
fn roles_follow_the_cells_and_the_name() {
    let whole = [1.0, 2.0, 1.0, 2.0];
    for (column, want) in [
        (Column::from_numbers("dose", whole), Role::Number),
        (Column::from_numbers("Plate No", whole), Role::Factor),
        (Column::from_numbers("treatment_id", whole), Role::Factor),
        (Column::from_numbers("patientId", whole), Role::Identifier),
        (Column::from_numbers("treatment", [0.5, 1.0]), Role::Number),
        (Column::from_labels("x", ["a", "b", "a", "b"]), Role::Factor),
        (Column::from_labels("x", ["a", "b", "c", "d"]), Role::Identifier),
        (Column::from_labels("Last name", ["Li", "Li", "Li"]), Role::Identifier),
        (Column::from_labels("notes", ["ok", "ok", "ok"]), Role::FreeText),
        (Column::from_labels("x", ["lid came off", "read a day late"]), Role::FreeText),
    ] {
        assert_eq!(column.role(), want, "{}", column.name());
    }
}

#[test]
fn unknown_columns_are_listed_once_beside_the_known() {
    let table = Table::new(vec![Column::from_numbers("dose", [1.0]), Column::from_labels("arm", ["a"])]);
    let error = table.columns_named(["Dose ", "y", "y"]).unwrap_err();
    assert_eq!(error.to_string(), "Unknown column(s): ['y']. Available columns: ['dose', 'arm']");
    assert_eq!(table.column("arm").unwrap().numbers(), Err(Error::NotNumbers { column: "arm".into() }));
}
