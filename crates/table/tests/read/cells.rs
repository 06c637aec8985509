//! Types, missing values and ways of writing numbers.

use yates_table::{Error, StrayCell};

use crate::{Case, assert_reads, load};

pub const NUMBERS: &[Case] = &[
    ("x\n\"1,234.5\"\n\"12,000\"\n7\n", &["x number: 1234.5|12000|7"], ""),
    (
        "x;y\n1.234,5;1 200\n12.000;1'000'000\n",
        &["x number: 1234.5|12000", "y number: 1200|1000000"],
        "decimal comma",
    ),
    ("x,y\n\"1,250\",0.5\n\"2,000\",1\n", &["x number: 1250|2000", "y number: 0.5|1"], ""),
    ("x;y\n1.250;0,5\n980;1\n", &["x number: 1250|980", "y number: 0.5|1"], "decimal comma"),
    ("x;y\n1,250;1\n2,125;2\n", &["x number: 1.25|2.125", "y number: 1|2"], "decimal comma"),
    ("x\ty\n1.250\t1\n2.125\t2\n", &["x number: 1.25|2.125", "y number: 1|2"], ""),
    ("x;y\n1,5E-03;0.5\n−2,5;.25\n", &["x number: 0.0015|-2.5", "y number: 0.5|0.25"], "decimal comma"),
    ("x\n45%\n7.5 %\n", &["x number: 45|7.5"], "percent"),
    ("cfu\n1E5\n2E10\n", &["cfu number: 100000|20000000000"], ""),
    ("x\n01.5\n07\n", &["x number: 1.5|7"], ""),
];

pub const CODES: &[Case] = &[
    ("x\n12\n007\n", &["x text: 12|007"], "kept as text"),
    ("x\n1\n12345678901234567\n", &["x text: 1|12345678901234567"], "kept as text"),
    ("x\n1E5\n2E10\n1A5\n", &["x text: 1E5|2E10|1A5"], "kept as text"),
    ("well\n1E5\n2E10\n", &["well text: 1E5|2E10"], "kept as text"),
    ("mouse\n1.1\n1.10\n", &["mouse text: 1.1|1.10"], "kept as text"),
    ("dose\n1\n10\nvehicle\n", &["dose text: 1|10|vehicle"], ""),
    ("sex,y\nF,1\nF,2\n", &["sex text: F|F", "y number: 1|2"], ""),
    ("g\nAa\naa\n", &["g text: Aa|aa"], "lines 2 and 3 differ only in capitals"),
    ("g\ncafé\ncafe\u{301}\n", &["g text: café|café"], ""),
];

pub const GAPS: &[Case] = &[
    ("g,y\nNone,NA\nNA,1\n,2\nNa,\n-,3\n", &["g text: None|_|_|Na|-", "y number: _|1|2|_|3"], ""),
    (
        "g,y\na,1\nN/A,NaN\nb,.\n#N/A,#N/A\nc,2\n",
        &["g text: a|_|b|_|c", "y number: 1|_|_|_|2"],
        "count as missing",
    ),
    ("g,y\na,\nb,\n", &["g text: a|b", "y number: _|_"], ""),
    ("y\n1\nInf\n1e999\n-\nNaN\n2\n", &["y mixed: 1|Inf|1e999|-|_|2"], "3 cells that cannot"),
    ("g,y\na,<LOD\nb,ND\nc,0.5\n", &["g text: a|b|c", "y mixed: <LOD|ND|0.5"], "2 cells"),
    ("g;y\na;1,5\nb;2.5\nc;3,5\n", &["g text: a|b|c", "y mixed: 1,5|2.5|3,5"], "first on line 3"),
    ("y\n45%\n0.5\n20%\n", &["y mixed: 45%|0.5|20%"], "first on line 3"),
];

#[test]
fn numbers_are_read_in_any_convention() {
    assert_reads(NUMBERS);
}

#[test]
fn codes_and_labels_stay_as_typed() {
    assert_reads(CODES);
}

#[test]
fn gaps_are_missing_and_strays_are_kept() {
    assert_reads(GAPS);
}

#[test]
fn strays_are_named_by_row_but_never_in_a_note() {
    let loaded = load("x,y\n1,1.2\n2,<LOD\n3,#DIV/0!\n4,5.6\n");
    let cells = [(1, "<LOD"), (2, "#DIV/0!")].map(|(row, text)| StrayCell { row, text: text.into() }).into();
    assert_eq!(loaded.table.columns()[1].numbers(), Err(Error::StrayText { column: "y".into(), cells }));
    assert!(!loaded.notes.concat().contains("LOD"));
}
