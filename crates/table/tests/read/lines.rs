//! Delimiters, headers, and the lines that are not rows.

use crate::{Case, assert_reads, load, read, show};

const CLEAN: &[&str] = &["arm text: a|b|a", "dose number: 1|2|4", "y number: 1.5|-2.25|30"];

pub const SPELLINGS: &[Case] = &[
    ("arm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\n", CLEAN, ""),
    ("arm,dose,y\r\na,1,1.5\rb,2,-2.25\na,4,30", CLEAN, ""),
    ("\u{feff}arm\tdose\ty\na\t1\t1.5\nb\t2\t−2.25\na\t4\t3e1\n", CLEAN, ""),
    ("arm;dose;y\na;1;1,5\nb;2;-2,25\na;4;30\n", CLEAN, "decimal comma"),
    ("arm,dose,y\na,1,\"1,5\"\nb,2,\"-2,25\"\na,4,30\n", CLEAN, "decimal comma"),
    ("\"arm\",\"dose\",\"y\"\n\"a\",\"1\",\"1.5\"\n\" b\",\"2 \",\"-2.25\"\n\"a\",\"4\",\"30\"", CLEAN, ""),
    (" arm , dose,y \na , 1, 1.5\n \"b\" ,2,-2.25\na\u{a0},+4,30\0\n", CLEAN, ""),
    ("arm,dose,y\na,1,1.5,\nb,2,-2.25,,\na,4,30\n", CLEAN, ""),
    ("arm,dose,y,\na,1,1.5,\nb,2,-2.25\na,4,30,\n", CLEAN, "Column 4 has no name and no values"),
    (",,,\n,arm,dose,y\n,a,1,1.5\n,b,2,-2.25\n,a,4,30\n", CLEAN, "Column 1 has no name and no values"),
    (
        "| arm | dose | y |\n|---|---|---|\n| a | 1 | 1.5 |\n| b | 2 | -2.25 |\n| a | 4 | 30 |\n",
        CLEAN,
        "line 2",
    ),
    ("arm,dose,y\nａ,１,１．５\nb,2,－2.25\na,4,30\n", CLEAN, ""),
    ("# arm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\n", CLEAN, ""),
];

pub const EXTRA_LINES: &[Case] = &[
    ("arm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\n\nMode,Singleplex\n", CLEAN, "below the table: line 6"),
    ("g,y\na,1\nb,<LOD\nc,4\nTotal,5\n", &["g text: a|b|c", "y mixed: 1|<LOD|4"], "summaries: line 5"),
    ("sep=:\narm:dose:y\na:1:1.5\nb:2:-2.25\na:4:30\n", CLEAN, "above the column names: line 1."),
    ("Assay 7,,\n,,\narm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\n", CLEAN, "lines 1 to 2"),
    ("Run 3, May\nGain;50\narm;dose;y\na;1;1,5\nb;2;-2,25\na;4;30\n", CLEAN, "lines 1 to 2"),
    ("Reader,X3,\nGain,50,\nTemp,37,\narm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\n", CLEAN, "lines 1 to 3"),
    ("# one, two, three\narm,dose,y\na,1,1.5\n# redone\nb,2,-2.25\na,4,30\n", CLEAN, "comments: line 4"),
    ("Design,,Result\narm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\n", CLEAN, "line 1"),
    ("arm,dose,y\n,mg/kg,(RFU)\na,1,1.5\nb,2,-2.25\na,4,30\n", CLEAN, "units: line 2"),
    ("```csv\narm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\n```\n", CLEAN, "line 6"),
    ("arm,dose,y\n\na,1,1.5\n  \nb,2,-2.25\na,4,30\n,,\n,,\n\u{1a}", CLEAN, "empty: lines 2, 4, 7 to 9"),
    ("Title\r\r\narm,dose,y\r\r\na,1,1.5\r\r\nb,2,-2.25\r\r\na,4,30\r\r\n", CLEAN, "empty"),
    ("arm,dose,y\na,1,1.5\narm,dose,y\nb,2,-2.25\na,4,30\n", CLEAN, "repeats of the column names: line 3"),
    ("arm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\nTotal,7,29.25\n", CLEAN, "summaries: line 5"),
    ("arm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\n,7,29.25\n", CLEAN, "summaries: line 5"),
    ("arm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\nMean,,9.75\nSD,,17.6\n", CLEAN, "summaries: lines 5 to 6"),
    ("arm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\n\nMedian,2,1.5\n", CLEAN, "summaries: line 6"),
    (
        "arm,dose,y\na,1,1.5\nb,2,-2.25\na,4,30\nNote: run twice,,\nEnd\n",
        CLEAN,
        "below the table: lines 5 to 6",
    ),
];

/// Rows that resemble something to set aside, and are not.
pub const ROWS: &[Case] = &[
    ("tube,y,notes\n#1,2\n#2,3,x\n", &["tube text: #1|#2", "y number: 2|3", "notes text: _|x"], ""),
    (
        "id,x,y\nS1,lost,lost\nS2,2,3\nS3,4,5\n",
        &["id text: S1|S2|S3", "x mixed: lost|2|4", "y mixed: lost|3|5"],
        "line 2",
    ),
    ("g,y\na,1\n,\nb,\nc,3\nd,\n", &["g text: a|_|b|c|d", "y number: 1|_|_|3|_"], ""),
    ("g,y\nfree,3\nbound,4\ntotal,9\n", &["g text: free|bound|total", "y number: 3|4|9"], ""),
    ("g,y\nsc,1\nsc,3\nsd,2\nsd,4\n", &["g text: sc|sc|sd|sd", "y number: 1|3|2|4"], ""),
    ("g,y\na,1\na,2\n\nTotal,3\nTotal,5\n", &["g text: a|a|Total|Total", "y number: 1|2|3|5"], "empty"),
    ("g,y\n#1,5\n#2,6\n", &["g text: #1|#2", "y number: 5|6"], ""),
    ("g,y\na,failed\na,2\nb,3\n", &["g text: a|a|b", "y mixed: failed|2|3"], "first on line 2"),
    ("g,y\nm,-\nf,2\nm,3\n", &["g text: m|f|m", "y mixed: -|2|3"], "first on line 2"),
    ("g,y,notes\na,1\nb,2,late\n", &["g text: a|b", "y number: 1|2", "notes text: _|late"], ""),
    ("hair,eye\nred,blue\nred,\n", &["hair text: red|red", "eye text: blue|_"], ""),
    ("y\n1,5\n\"\"\n2,25\n", &["y number: 1.5|_|2.25"], "decimal comma"),
    ("who\n\"Li, A\"\nx;y\nBo\n", &["who text: Li, A|x;y|Bo"], ""),
    ("g,text\na,x; y\nb,z; w\n", &["g text: a|b", "text text: x; y|z; w"], ""),
    (
        "g,y\n5\" dish,1\n\"say \"\"hi\"\",\r\nbye\",2\n",
        &["g text: 5\" dish|say \"hi\",\nbye", "y number: 1|2"],
        "",
    ),
];

pub const NAMES: &[Case] = &[
    (
        "Growth\nh,OD\n1,0.3\n2,0.4\n",
        &["h number: 1|2", "OD number: 0.3|0.4"],
        "above the column names: line 1",
    ),
    ("id,LOD,NA\na,1,2\nb,2,3\n", &["id text: a|b", "LOD number: 1|2", "NA number: 2|3"], ""),
    ("y,y,y_2\n1,2,3\n", &["y number: 1", "y_3 number: 2", "y_2 number: 3"], "column 2 is 'y_3'"),
    (",y\n1,5\n2,6\n", &["column_1 number: 1|2", "y number: 5|6"], "is called 'column_1'"),
    (
        "WT,,KO,\nr1,r2,r1,r2\n1,2,3,4\n",
        &["WT r1 number: 1", "WT r2 number: 2", "KO r1 number: 3", "KO r2 number: 4"],
        "share a name",
    ),
    (
        "mouse,0,24\nm1,5,4\nm2,6,7\n",
        &["mouse text: m1|m2", "0 number: 5|6", "24 number: 4|7"],
        "taken as column names",
    ),
    ("\"dose\n(µM)\",`y`\\\n1,2\n", &["dose (µM) number: 1", "`y`\\ number: 2"], ""),
];

#[test]
fn any_spelling_gives_the_clean_table() {
    assert_reads(SPELLINGS);
}

#[test]
fn extra_lines_are_set_aside_and_named() {
    assert_reads(EXTRA_LINES);
}

#[test]
fn no_row_is_lost_for_its_looks() {
    assert_reads(ROWS);
}

#[test]
fn every_column_gets_its_own_name() {
    assert_reads(NAMES);
}

#[test]
fn a_byte_order_mark_names_the_encoding() {
    let text = format!("\u{feff}{}", SPELLINGS[0].0);
    let loaded = read(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    assert_eq!(show(&loaded.table), CLEAN);
    assert_eq!(loaded.layout.options.encoding.as_deref(), Some("UTF-16LE"));
}

#[test]
fn the_layout_knows_each_rows_line() {
    let layout = load("Title\ng;y\na;1,5\n\n\"b\nc\";2\nd;3\ne;4\n").layout;
    assert_eq!((layout.delimiter, layout.decimal_mark, layout.header_line), (Some(';'), ',', 2));
    assert_eq!([0, 1, 2, 3].map(|row| layout.line_of(row)), [3, 5, 7, 8]);
}
