//! What the user can decide, and files that are not a row for each observation.

use yates_protocol::{
    ImportOptions,
    import::{Delimiter, Shape},
};
use yates_table::{Error, Loaded, Role, read, read_with};

use crate::{load, show};

/// A file, import options as JSON, and its columns.
pub type Choice = (&'static [u8], &'static str, &'static [&'static str]);

/// Each is refused without its options, by a message that names the first of them.
pub const SETTLED: &[Choice] = &[
    (b"g,y\na,1\n\xb5g,2\n", r#"{"encoding": "latin1"}"#, &["g text: a|µg", "y number: 1|2"]),
    (b"g\0,\0y\0\n\0a\0,\x001\0\n\0", r#"{"encoding": "utf-16le"}"#, &["g text: a", "y number: 1"]),
    (b"g  y\n \"a b\" 1.5\nc 2\n", r#"{"delimiter": "spaces"}"#, &["g text: a b|c", "y number: 1.5|2"]),
    (b"a,1.5\nb,2\n", r#"{"header_line": 0}"#, &["column_1 text: a|b", "column_2 number: 1.5|2"]),
    (
        b"group,1,2,3\nA,5,6,8\nB,7,8,1\n",
        r#"{"header_line": 1}"#,
        &["group text: A|B", "1 number: 5|7", "2 number: 6|8", "3 number: 8|1"],
    ),
    (b"10,20\n3,4\n5,6\n", r#"{"header_line": 1}"#, &["10 number: 3|5", "20 number: 4|6"]),
    (b"In,Out\ndose,y\n1,2\n3,4\n", r#"{"header_line": 2}"#, &["dose number: 1|3", "y number: 2|4"]),
    (b"x,y\n1,2\n3\n4,5\n", r#"{"fill_short_rows": true}"#, &["x number: 1|3|4", "y number: 2|_|5"]),
    (b"g,y\na,1\n\"b,2\nc,3\n", r#"{"skip_lines": [3]}"#, &["g text: a|c", "y number: 1|3"]),
    (b"g,y\ra,1\rb,2,7\rc,3\rd,4\r", r#"{"skip_lines": [3]}"#, &["g text: a|c|d", "y number: 1|3|4"]),
    (b"g,y\na,1\nb,2\n\nh,z\na,3\nb,4\n", r#"{"last_line": 3}"#, &["g text: a|b", "y number: 1|2"]),
    (b"g,y\na,1\nb,2\n\nh,z\na,3\nb,4\n", r#"{"header_line": 5}"#, &["h text: a|b", "z number: 3|4"]),
    (
        b"g,y\na,1\na,2\nMean,1.5\nb,3\nb,5\nMean,4\n",
        r#"{"totals": "drop"}"#,
        &["g text: a|a|b|b", "y number: 1|2|3|5"],
    ),
    (b"g,y\na,1\na,2\nSum,3\nb,3\n", r#"{"totals": "keep"}"#, &["g text: a|a|Sum|b", "y number: 1|2|3|3"]),
    (b"g\ty\na\t980\nb\t1.250\n", r#"{"decimal_mark": ","}"#, &["g text: a|b", "y number: 980|1250"]),
    (b"g\ty\na\t980\nb\t1.250\n", r#"{"decimal_mark": "."}"#, &["g text: a|b", "y number: 980|1.25"]),
    (
        b"WT,KO,Het\n1,4,7\n2,5\n3\n",
        r#"{"shape": "groups"}"#,
        &["group text: WT|WT|WT|KO|KO|Het", "value number: 1|2|3|4|5|7"],
    ),
];

pub const CHOSEN: &[Choice] = &[
    (
        b"x,y\n1.50,007\n2,010\n",
        r#"{"columns": [{"name": "x", "type": "text"}, {"name": "y", "type": "number"}]}"#,
        &["x text: 1.50|2", "y number: 7|10"],
    ),
    (b"x;y\n1,5;1\n2.5;2\n3.5;3\n", r#"{"decimal_mark": ","}"#, &["x text: 1,5|2.5|3.5", "y number: 1|2|3"]),
    (
        b"g;y\na;1,5\nb; <0,2\nc;#DIV/0!\nd;<0,2\n",
        r##"{"columns": [{"name": "y", "strays": [{"text": "<0,2", "value": 0.1}, {"text": "#DIV/0!"}]}]}"##,
        &["g text: a|b|c|d", "y number: 1.5|0.1|_|0.1"],
    ),
    (
        b"dose,y\nvehicle,1\n10,2\n",
        r#"{"columns": [{"name": "dose", "strays": [{"text": "vehicle", "value": 0}]}]}"#,
        &["dose number: 0|10", "y number: 1|2"],
    ),
    (b"y\n1\nND\n?\n", r#"{"columns": [{"name": "y", "strays": [{"text": "ND"}]}]}"#, &["y mixed: 1|ND|?"]),
    (b"WT\tKO\n1,5\t4\n\t5\n3\t6\n\t7\n", "{}", &["WT number: 1.5|_|3|_", "KO number: 4|5|6|7"]),
    (
        b"WT\tKO\n1,5\t4\n\t5\n3\t6\n\t7\n",
        r#"{"shape": "groups"}"#,
        &["group text: WT|WT|WT|KO|KO|KO|KO", "value number: 1.5|_|3|4|5|6|7"],
    ),
    (b"Reader,X3\nGain,50\nTemp,37\ng,y\na,1\nb,2\n", "{}", &["g text: a|b", "y number: 1|2"]),
    (b"Operator:,Ann\ntime,od\n0,0.1\n1,0.2\n", "{}", &["time number: 0|1", "od number: 0.1|0.2"]),
    (
        b"gene,y\nactb,1\ntp53,failed\nmyc,3\nkras,4\n",
        "{}",
        &["gene text: actb|tp53|myc|kras", "y mixed: 1|failed|3|4"],
    ),
];

const TWO_GRIDS: &[u8] = b"Reader;M200\nGain;50\n\nLabel: OD\n<>;1;2;3\nA;0,1;0,2;OVER\nB;1;2;3\n\nLabel: GFP\n<>;2;3\nB;7;8\nC;;9\nEnd time;12:01\n";

pub const PLATES: &[Choice] = &[
    (
        TWO_GRIDS,
        r#"{"columns": [{"name": "value", "strays": [{"text": "OVER"}]}]}"#,
        &[
            "plate number: 1|1|1|1|1|1|2|2|2|2",
            "well text: A1|A2|A3|B1|B2|B3|B2|B3|C2|C3",
            "row text: A|A|A|B|B|B|B|B|C|C",
            "column number: 1|2|3|1|2|3|2|3|2|3",
            "value number: 0.1|0.2|_|1|2|3|7|8|_|9",
        ],
    ),
    (
        b"Results\n\t1\t2\nA\t1.5\t2\t450\n\t3\t4\t570\nB\t5\t6\t450\n\t7\t8\t570\n",
        r#"{"grids": [2]}"#,
        &["plate number: 2|2|2|2", "well text: A1|A2|B1|B2", "row text: A|A|B|B", "column number: 1|2|1|2", "value number: 3|4|7|8"],
    ),
    (
        b"Plate:\tP1\n\tTemperature(C)\t1\t2\t3\t\t1\t2\t3\n\t25.1\t9\t8\t7\t\t.1\t.2\t.3\n\t\t6\t5\t4\t\t.4\t.5\t.6\n\n~End\n",
        r#"{"grids": [2]}"#,
        &["plate number: 2|2|2|2|2|2", "well text: A1|A2|A3|B1|B2|B3", "row text: A|A|A|B|B|B", "column number: 1|2|3|1|2|3", "value number: 0.1|0.2|0.3|0.4|0.5|0.6"],
    ),
    (
        b",1,2\nA,blank,drug\nB,,drug\n",
        "{}",
        &["plate number: 1|1|1|1", "well text: A1|A2|B1|B2", "row text: A|A|B|B", "column number: 1|2|1|2", "value text: blank|drug|_|drug"],
    ),
];

pub fn load_with(bytes: &[u8], options: &str) -> Loaded {
    let loaded = read_with(bytes, &serde_json::from_str(options).unwrap());
    loaded.unwrap_or_else(|error| panic!("{:?} was refused: {error}", String::from_utf8_lossy(bytes)))
}

#[test]
fn options_give_the_table_that_they_describe() {
    for (bytes, options, columns) in [SETTLED, CHOSEN, PLATES].concat() {
        assert_eq!(show(&load_with(bytes, options).table), columns, "{options}");
    }
}

#[test]
fn a_refusal_names_the_option_that_settles_it() {
    for (bytes, options, _) in SETTLED {
        let Err(Error::BadFile { fix, .. }) = read(bytes) else { panic!("{options} was not needed") };
        assert!(fix.contains(&format!("'{}'", options.split('"').nth(1).unwrap())), "{options}: {fix}");
    }
}

#[test]
fn every_plate_format_keeps_each_value_with_its_well() {
    let letters: Vec<String> =
        ('A'..='Z').map(String::from).chain(('A'..='F').map(|last| format!("A{last}"))).collect();
    for (rows, columns) in [(2, 3), (3, 4), (4, 6), (6, 8), (8, 12), (16, 24), (32, 48)] {
        let line = |start: usize| {
            (1..=columns).map(|column| format!(",{}", start + column)).collect::<String>() + "\n"
        };
        let grid: String = (0..rows).map(|row| letters[row].clone() + &line(100 * row)).collect();
        let table = load(&format!("Plate 1\n{0}{grid}{0}{grid}", line(0))).table;
        assert_eq!(table.n_rows(), 2 * rows * columns);
        for row in 0..table.n_rows() {
            let value = table.column("value").unwrap().numbers().unwrap()[row] as usize;
            assert_eq!(
                table.column("well").unwrap().cell(row).unwrap(),
                format!("{}{}", letters[value / 100], value % 100)
            );
        }
    }
}

#[test]
fn the_layout_says_how_the_file_was_read() {
    let Loaded { layout, table, .. } =
        load_with(TWO_GRIDS, r#"{"columns": [{"name": "well", "role": "free_text"}]}"#);
    let ImportOptions { delimiter, shape, encoding, .. } = layout.options;
    assert_eq!(
        (delimiter, shape, encoding.as_deref()),
        (Some(Delimiter::Semicolon), Some(Shape::Plates), Some("UTF-8"))
    );
    let grids: Vec<_> =
        layout.grids.iter().map(|grid| (&*grid.title, grid.line, grid.rows, grid.columns)).collect();
    assert_eq!(grids, [("Label: OD", 5, 2, 3), ("Label: GFP", 10, 2, 2)]);
    let (name, texts) = &layout.strays[0];
    assert_eq!(
        (&**name, &*texts[0].text, &texts[0].rows[..], texts[0].is_decided),
        ("value", "OVER", &[3][..], false)
    );
    assert_eq!(table.column("well").unwrap().role(), Role::FreeText);
}

#[test]
fn an_option_that_does_not_fit_is_refused() {
    for (options, words) in [
        (r#"{"encoding": "klingon"}"#, "not an encoding"),
        (r#"{"decimal_mark": "x"}"#, "a point or a comma"),
        (r#"{"header_line": 2, "skip_lines": [2]}"#, "no column names on line 2"),
        (r#"{"columns": [{"name": "z"}]}"#, "Unknown column"),
        (r#"{"columns": [{"name": "g", "role": "number"}]}"#, "holds text"),
        (r#"{"shape": "plates"}"#, "No plate grid"),
    ] {
        let error = read_with(b"g,y\na,1\nb,2\n", &serde_json::from_str(options).unwrap()).unwrap_err();
        assert!(error.to_string().contains(words), "{options}: {error}");
    }
    let short_row = read(b",1,2,3\nA,5,6,8\nB,7,8\n").unwrap_err();
    assert!(short_row.to_string().contains("Line 3 does not fit"), "{short_row}");
}
