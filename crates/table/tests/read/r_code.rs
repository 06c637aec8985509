//! The R code that reads a file.

use std::{fs, path::Path, process::Command};

use yates_table::{Column, Table, r};

use crate::{cells, lines, load, options};

#[test]
fn the_code_says_only_what_the_file_needs() {
    for (text, arguments) in [
        ("g;y\na;1,5\n", r#"sep = ";", dec = ",""#),
        ("Title\ng,y\na,1\n,2\nb,3\n", r#"skip = 1, na.strings = c("", "NA")"#),
        ("sex,y\nF,1\n", r#"colClasses = c("sex" = "character")"#),
    ] {
        let loaded = load(text);
        let want = format!(r#"d <- read.csv("a\".csv", {arguments}, check.names = FALSE)"#);
        assert_eq!(loaded.layout.r_code("a\".csv", &loaded.table), want);
    }
}

#[test]
#[ignore = "needs R"]
fn r_reads_every_file_as_yates_does() {
    let groups = [
        lines::SPELLINGS,
        lines::EXTRA_LINES,
        lines::ROWS,
        lines::NAMES,
        cells::NUMBERS,
        cells::CODES,
        cells::GAPS,
    ];
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("r_code");
    fs::create_dir_all(&folder).unwrap();
    let mut script = String::from("options(warn = 1)\n");
    let mut files: Vec<(Vec<u8>, &str)> = Vec::new();
    for (text, ..) in groups.concat() {
        let marked = format!("\u{feff}{}", text.trim_start_matches('\u{feff}'));
        let utf16 = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        files.extend([text.into(), marked.into_bytes(), utf16].map(|bytes| (bytes, "{}")));
    }
    let chosen = [options::SETTLED, options::CHOSEN, options::PLATES].concat();
    files.extend(chosen.into_iter().map(|(bytes, options, _)| (bytes.into(), options)));
    for (index, (bytes, options)) in files.into_iter().enumerate() {
        let (name, loaded) = (format!("{index}.csv"), options::load_with(&bytes, options));
        fs::write(folder.join(&name), bytes).unwrap();
        let (code, want) = (loaded.layout.r_code(&name, &loaded.table), r_list(&loaded.table));
        script += &format!(
            "same <- try({{\n{code}\nall.equal(as.list(d), {want}, tolerance = 1e-14)}})\n\
            if (!isTRUE(same)) cat({}, same, '\\n')\n",
            r::string(&format!("{code}\n"))
        );
    }
    fs::write(folder.join("check.R"), script).unwrap();
    let output =
        Command::new("Rscript").arg("check.R").env("LC_ALL", "C.UTF-8").current_dir(folder).output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && out.is_empty(), "{out}{err}");
}

fn r_list(table: &Table) -> String {
    let vector = |column: &Column| {
        let is_numeric = column.numbers().is_ok();
        let cell = |row| {
            column.cell(row).map_or("NA".into(), |cell| if is_numeric { cell } else { r::string(&cell) })
        };
        let cells: Vec<String> = (0..table.n_rows()).map(cell).collect();
        let class = if is_numeric { "numeric" } else { "character" };
        format!("{} = as.{class}(c({}))", r::name(column.name()), cells.join(", "))
    };
    format!("list({})", table.columns().iter().map(vector).collect::<Vec<_>>().join(", "))
}
