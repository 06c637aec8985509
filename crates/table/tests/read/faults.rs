//! Files that are refused, and why.

use yates_table::{Error, MAX_BYTES, MAX_CELLS, MAX_COLUMNS, MAX_ROWS, read};

/// A file, words of the cause, and the quotation.
const REFUSED: &[(&[u8], &str, Option<&str>)] = &[
    (b"", "empty", None),
    (b"\r\xef\xbb\xbf\nNA", "empty", None),
    (b" \n,,\n", "empty", None),
    (b"a,b\n", "no rows", None),
    (b"PK\x03\x04\x14\0", "Excel workbook (.xlsx)", None),
    (b"\xd0\xcf\x11\xe0\xa1", "(.xls)", None),
    (b"a\0,\0b\0\n\0", "binary", None),
    (b"g,y\na,1\n\xb5g,2\n", "Line 3 holds bytes that are not UTF-8", None),
    (b"g y\nSmith 1.5\nb 2\n", "spaces", None),
    (b"Smith,1.5\nb,2\n", "no column names", Some("Smith,1.5")),
    (b"1,2\n3,4\n", "no column names", Some("1,2")),
    (b"Title,,\nSmith,2,1\nb,3,4\n", "no column names", Some("Smith,2,1")),
    (b"In,Out\ndose,y\n1,2\n3,4\n", "Lines 1 and 2 both", Some("dose,y")),
    (b"g,x,y\na,1,2\nSmith,3\nc,4,5\n", "Line 3 has 2 cells, but line 1 names 3", Some("Smith,3")),
    (b"g,y\nSmith,1,5\nb,2,5\n", "Line 2 has 3 cells", Some("Smith,1,5")),
    (b"g,y\r\na,1\r\n\"Smith,2\r\nc,3\r\n", "line 3 is never closed", Some("\"Smith,2")),
    (b"g,y\n\"Smith,1\n\"b\",2\n", "line 2 is never closed", Some("\"Smith,1")),
    (b"g,y\na,1\n\",2\n\",3\n", "line 3 is never closed", Some("\",2")),
    (b"g,y\na,1\nb,2\n\nSmith,z\na,3\nb,4\n", "second table seems to start on line 5", Some("Smith,z")),
    (b"g,y\na,1\na,2\nMean,1.5\nb,3\nb,5\nMean,4\n", "Line 4 is a total or a mean", Some("Mean,1.5")),
    (b"g,y\na,980\nSmith,\"1,250\"\n", "line 3 could be a decimal mark", Some("Smith,\"1,250\"")),
    (b"x;y\n1.5e-9;1.250\n2;12.500\n", "line 2 could be a decimal mark", Some("1.5e-9;1.250")),
    (b"g\ty\na\t980\nb\t1.250\n", "line 3 could be a decimal mark", Some("b\t1.250")),
    (b"g;y\na;1.5\nb;2,125\n", "line 3 could be a decimal mark", Some("b;2,125")),
];

#[test]
fn a_refusal_names_its_cause_and_keeps_cells_to_the_quotation() {
    for &(bytes, words, quoted) in REFUSED {
        let (result, text) = (read(bytes), String::from_utf8_lossy(bytes));
        let Err(Error::BadFile { cause, quotation, fix }) = result else {
            panic!("{text:?} gave {result:?}")
        };
        assert!(cause.contains(words), "{text:?} gave {cause}");
        assert_eq!(quotation.as_deref(), quoted);
        assert!(!fix.is_empty() && !(cause + &fix).contains("Smith"));
    }
}

#[test]
fn each_limit_is_refused_by_name() {
    let wide =
        |columns: usize| (0..columns).map(|column| format!("c{column}")).collect::<Vec<_>>().join(",") + "\n";
    for (bytes, words) in [
        (vec![0; MAX_BYTES + 1], "501 MB"),
        (format!("y\n{}", "1\n".repeat(MAX_ROWS + 1)).into(), "10000001 rows"),
        (wide(MAX_COLUMNS + 1).into(), "20001 columns"),
        ((wide(1000) + &"1,2\n".repeat(MAX_CELLS / 1000 + 1)).into(), "rows of 1000 columns"),
        ("x".repeat(5_000_000).into(), "Line 1 is over the limit"),
    ] {
        let error = read(&bytes).map(|_| ()).unwrap_err();
        assert!(matches!(&error, Error::TooLarge { cause, .. } if cause.contains(words)), "{error}");
    }
}
