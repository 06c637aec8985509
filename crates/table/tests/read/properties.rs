//! Seeded random files.

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use yates_table::read_with;

use crate::load;

#[test]
fn arbitrary_bytes_give_a_table_or_an_error() {
    let pieces =
        ",¦,¦,¦;¦\t¦\n¦\n¦\n¦\r¦\"¦ ¦1¦250¦0¦.¦-¦−¦e¦%¦a¦é¦NA¦Total¦Mean¦#¦# ¦mg¦sep=¦\0¦\u{feff}¦```¦<";
    let pieces: Vec<&str> = pieces.split('¦').collect();
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let starts = ["", "g,y\n", "g,y\na,1\nb,2\n", ",1,2\nA,1,2\nB", "Gain,5\nDate,x\n"];
    let choices = [
        r#"{"header_line": 0}"#,
        r#"{"header_line": 3, "fill_short_rows": true}"#,
        r#"{"delimiter": "spaces", "encoding": "latin1"}"#,
        r#"{"shape": "groups", "decimal_mark": ","}"#,
        r#"{"shape": "plates"}"#,
        r#"{"skip_lines": [0, 2], "last_line": 5, "totals": "drop"}"#,
        r#"{"sheet": "Data"}"#,
        r#"{"columns": [{"name": "y", "strays": [{"text": "a", "value": 1}]}]}"#,
    ];
    let mut tables = 0;
    for round in 0..40_000 {
        let mut bytes = starts[round % starts.len()].as_bytes().to_vec();
        let options = if random.random() { "{}" } else { choices.choose(&mut random).unwrap() };
        for _ in 0..random.random_range(0..25) {
            match random.random_range(0..100) {
                0 => bytes.push(random.random()),
                _ => bytes.extend(pieces.choose(&mut random).unwrap().bytes()),
            }
        }
        if let Ok(loaded) = read_with(&bytes, &serde_json::from_str(options).unwrap()) {
            assert!(loaded.table.n_rows() > 0, "{:?}", String::from_utf8_lossy(&bytes));
            assert!(loaded.layout.r_code("file.csv", &loaded.table).contains("read.csv("));
            tables += 1;
        }
    }
    assert!(tables > 4000, "only {tables} files got as far as a table");
}

#[test]
fn numbers_equal_the_standard_librarys_to_the_bit() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let cells = (0..20_000).map(|_| {
        let value = random.random_range(-1.0..1.0) * 10_f64.powi(random.random_range(-8..14));
        let digits = random.random_range(0..18);
        if random.random() { format!("{value:.digits$}") } else { format!("{value:.digits$e}") }
    });
    let cells: Vec<String> = cells.collect();
    let want: Vec<f64> = cells.iter().map(|cell| cell.parse().unwrap()).collect();
    for mark in [".", ","] {
        let table = load(&format!("x\n{}", cells.join("\n").replace('.', mark))).table;
        assert!(table.columns()[0].numbers().unwrap() == want, "with {mark}");
    }
}

#[test]
fn a_written_table_reads_back_in_every_dialect() {
    let labels = ["a", "b c", "x,y", "p;q", "5\" dish", "two\nlines", "µ", "None", "T"];
    let mut random = ChaCha8Rng::seed_from_u64(3);
    for _ in 0..2000 {
        let (delimiter, mark) =
            *[(",", "."), (";", ","), (";", "."), ("\t", "."), ("\t", ",")].choose(&mut random).unwrap();
        let ending = *["\n", "\r\n", "\r"].choose(&mut random).unwrap();
        let is_numeric: Vec<bool> = (0..random.random_range(2..6)).map(|_| random.random()).collect();
        let mut rows = vec![(0..is_numeric.len()).map(|column| format!("v{column}")).collect::<Vec<_>>()];
        for _ in 0..random.random_range(1..12) {
            let gap = random.random_range(0..4 * is_numeric.len());
            let cell = |(column, &is_numeric): (usize, &bool)| match is_numeric {
                _ if column == gap => String::new(),
                true => (f64::from(random.random_range(-99_999..99_999)) / 100.0).to_string(),
                false => labels.choose(&mut random).unwrap().to_string(),
            };
            rows.push(is_numeric.iter().enumerate().map(cell).collect());
        }
        let write = |cell: &String| match cell.replace('.', mark) {
            cell if cell.contains(delimiter) || cell.contains(['"', '\n']) => {
                format!("\"{}\"", cell.replace('"', "\"\""))
            }
            cell => cell,
        };
        let text: String = rows
            .iter()
            .map(|row| row.iter().map(write).collect::<Vec<_>>().join(delimiter) + ending)
            .collect();
        let table = load(&text).table;
        let names = table.columns().iter().map(|column| column.name().to_owned()).collect();
        let row = |row| table.columns().iter().map(|column| column.cell(row).unwrap_or_default()).collect();
        let found: Vec<Vec<String>> = std::iter::once(names).chain((0..table.n_rows()).map(row)).collect();
        assert_eq!(found, rows, "{text:?}");
    }
}
