//! Workbooks made on the spot, read as the page and the command line read them.

use std::{
    fs,
    io::{Cursor, Read, Write},
    path::Path,
    process::Command,
};

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, XlsxError};
use yates_excel::{MAX_UNPACKED_BYTES, read_sheet, sheet_names, write};
use yates_protocol::{
    Category, Cell, ImportOptions, TableView,
    import::{ColumnOptions, Decision},
};
use yates_table::Loaded;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

const SIGNALS: [f64; 3] = [0.1 + 0.2, 1.234_567_890_123_456_7e17, -2.5e-12];

fn assay() -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Notes")?.write(0, 0, "Run by A")?;
    workbook.add_worksheet().set_name("Blank")?;
    let sheet = workbook.add_worksheet().set_name("Data")?;
    sheet.write(1, 1, "Assay 12")?.write_row(3, 1, ["id", "signal", "count", "day", "ratio"])?;
    sheet.write_column(4, 1, ["007", "5\" dish", "two\nlines"])?.write_column(4, 2, SIGNALS)?;
    sheet.write_column(4, 3, [980.0, 1.125, 100_000.0])?.write_column(4, 5, [0.5, 2.0])?;
    sheet.write(6, 5, Formula::new("=1/0").set_result("#DIV/0!"))?;
    for (row, day) in (4..).zip(["2024-03-01", "2024-03-01 14:30:05", "09:15:00"]) {
        sheet.write_with_format(
            row,
            4,
            ExcelDateTime::parse_from_str(day)?,
            &Format::new().set_num_format("yyyy-mm-dd hh:mm"),
        )?;
    }
    workbook.save_to_buffer()
}

fn load(bytes: &[u8], columns: Vec<ColumnOptions>) -> Loaded {
    let sheet = read_sheet(bytes, Some("data")).unwrap();
    let options = ImportOptions { sheet: Some(sheet.name), columns, ..Default::default() };
    yates_table::read_with(sheet.text.as_bytes(), &options).unwrap()
}

#[test]
fn a_sheet_keeps_its_numbers_dates_codes_and_errors() {
    let Loaded { table, layout, .. } = load(&assay().unwrap(), Vec::new());
    let cells = |name| [0, 1, 2].map(|row| table.column(name).unwrap().cell(row).unwrap());
    assert_eq!(table.column("signal").unwrap().numbers().unwrap(), SIGNALS);
    assert_eq!(cells("count"), ["980", "1.125", "100000"]);
    assert_eq!(cells("id"), ["007", "5\" dish", "two lines"]);
    assert_eq!(cells("day"), ["2024-03-01", "2024-03-01 14:30:05", "09:15:00"]);
    assert_eq!(cells("ratio"), ["0.5", "2", "#DIV/0!"]);
    assert_eq!(layout.header_line, 4);
}

#[test]
fn notes_are_passed_over_but_two_tables_need_a_choice() {
    let bytes = assay().unwrap();
    assert_eq!(sheet_names(&bytes).unwrap(), ["Notes", "Data"]);
    assert_eq!(read_sheet(&bytes, None).unwrap().name, "Data");
    let tables = ["Day 1", "Day 2"].map(|title| TableView::new(title, &["y"], [vec![Cell::Count(1)]]));
    assert_eq!(
        read_sheet(&write(&tables).unwrap(), None).unwrap_err().remediation.alternatives,
        ["Day 1", "Day 2"]
    );
    assert!(read_sheet(&bytes, Some("Sheet9")).unwrap_err().error.contains("no sheet 'Sheet9'"));
}

#[test]
fn an_empty_row_is_no_observation() {
    let row = |label, y| vec![Cell::text(label), Cell::Count(y)];
    let bytes =
        write(&[TableView::new("Data", &["g", "y"], [row("a", 1), Vec::new(), row("b", 2)])]).unwrap();
    assert_eq!(load(&bytes, Vec::new()).table.column("y").unwrap().numbers().unwrap(), [1.0, 2.0]);
}

#[test]
#[ignore = "needs R and readxl"]
fn r_reads_the_same_sheet() {
    let (folder, bytes) = (Path::new(env!("CARGO_TARGET_TMPDIR")), assay().unwrap());
    fs::write(folder.join("assay.xlsx"), &bytes).unwrap();
    let strays = vec![Decision { text: "#DIV/0!".into(), value: Some(9.0) }];
    let loaded = load(&bytes, vec![ColumnOptions { name: "ratio".into(), strays, ..Default::default() }]);
    let want = r#"list(id = c("007", "5\" dish", "two lines"), signal = c(0.1 + 0.2, 1.2345678901234567e17, -2.5e-12),
        count = c(980, 1.125, 1e5), day = c("2024-03-01", "2024-03-01 14:30:05", "09:15:00"), ratio = c(0.5, 2, 9))"#;
    let script = format!(
        "{}\nstr(d)\nstopifnot(identical(as.list(d), {want}))",
        loaded.layout.r_code("assay.xlsx", &loaded.table)
    );
    fs::write(folder.join("assay.R"), script).unwrap();
    let output = Command::new("Rscript").arg("assay.R").current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{output:?}");
}

#[test]
fn written_text_is_never_a_formula_and_any_title_makes_a_sheet() {
    let rows =
        [vec![Cell::text("=cmd()"), Cell::Measured(0.1 + 0.2, 0.1)], vec![Cell::text("007"), Cell::Empty]];
    let table = TableView::new("'Means: a/b [all] of the groups in the study", &["+x", "y"], rows);
    let bytes = write(&[table.clone(), table]).unwrap();
    let names = sheet_names(&bytes).unwrap();
    assert_eq!(names, ["Means  a b  all  of the groups ", "Means  a b  all  of the group 2"]);
    assert_eq!(
        read_sheet(&bytes, Some(&names[1])).unwrap().text,
        "+x\ty\n=cmd()\t0.30000000000000004\n007\t\n"
    );
    assert!(parts(&bytes).iter().all(|(_, part)| !String::from_utf8_lossy(part).contains("<f>")));
}

fn parts(bytes: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).unwrap();
    let part = |index| {
        let (mut file, mut content) = (archive.by_index(index).ok()?, Vec::new());
        file.read_to_end(&mut content).unwrap();
        Some((file.name().unwrap().to_string(), content))
    };
    (0..).map_while(part).collect()
}

fn packed(parts: &[(String, Vec<u8>)]) -> Vec<u8> {
    let mut writer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in parts {
        writer
            .start_file(name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
            .unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

#[test]
fn a_workbook_too_large_or_false_about_its_size_is_refused() {
    let declaring = |size: u32| {
        let mut bytes = assay().unwrap();
        let entry = bytes.windows(4).position(|start| start == b"PK\x01\x02").unwrap();
        bytes[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        sheet_names(&bytes).unwrap_err().remediation.category
    };
    assert_eq!(declaring(MAX_UNPACKED_BYTES as u32 + 1), Category::LimitExceeded);
    assert_eq!(declaring(10), Category::BadFile);

    let mut corners = Workbook::new();
    corners.add_worksheet().write(0, 0, 1).unwrap().write(1_000_000, 16_000, 2).unwrap();
    let error = read_sheet(&corners.save_to_buffer().unwrap(), None).unwrap_err();
    assert_eq!(error.remediation.category, Category::LimitExceeded);
}

#[test]
fn a_damaged_workbook_gives_text_or_an_error() {
    let pieces =
        ["<", ">", "\"", "/", "9", "99999999999", "ZZZZZZZZ", "-1", "A0", "&", "1e999", "t=\"s\" ", ""];
    let (whole, mut random, mut read) = (assay().unwrap(), ChaCha8Rng::seed_from_u64(1), 0);
    let intact = parts(&whole);
    for round in 0..1500 {
        let mut bytes = whole.clone();
        if round % 5 == 0 {
            bytes[random.random_range(0..whole.len())] = random.random();
        } else {
            let mut parts = intact.clone();
            for (_, part) in parts.iter_mut().filter(|(name, _)| name.starts_with("xl/")) {
                // Digits hold the references, counts and indices that a reader could trust too much.
                let digits: Vec<usize> = (0..part.len()).filter(|&at| part[at].is_ascii_digit()).collect();
                let at = digits[random.random_range(0..digits.len())];
                if random.random_bool(0.3) {
                    part.splice(at..=at, pieces[random.random_range(0..pieces.len())].bytes());
                }
            }
            bytes = packed(&parts);
        }
        read += usize::from(read_sheet(&bytes, Some("Data")).is_ok());
    }
    assert!((100..1400).contains(&read), "{read} were read");
}
