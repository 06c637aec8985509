//! Settings above a table of two columns, which have the very shape of its rows.

use super::{
    header::{is_name, recurs},
    split::Record,
};
use crate::words;

const SETTINGS: &str = "analyst assay author barcode comment created date device experiment exported file filter \
    gain id instrument lab method mode model name operator plate project protocol reader run serial software \
    study temp temperature time title unit units user version wavelength";

/// The number of records such as `Gain,50` that stand above the column names. Only their wording tells
/// them from a table whose first rows end with one like `tp53,failed`.
pub(super) fn length(records: &[Record]) -> usize {
    const MOST: usize = 100;
    let is_setting = |record: &&Record| {
        let key = record.cell(0);
        let is_known = |word: &String| SETTINGS.split(' ').any(|setting| setting == word);
        key.ends_with(':') || words(key).iter().any(is_known)
    };
    let heads_a_table = |index: usize| {
        let (above, record, rows) = (&records[..index], &records[index], &records[index + 1..]);
        let settings = above.iter().filter(is_setting).count();
        let follows_gap = above[index - 1].last_line + 1 < record.start.line;
        rows.len() > 1
            && (settings > 1 || follows_gap || above[0].cell(0).ends_with(':'))
            && 2 * settings >= above.len()
            && (0..2).all(|column| is_name(record, column, rows))
            && above.iter().all(|setting| !recurs(setting, 0, rows))
    };
    let is_narrow = records.iter().rev().take(3).all(|record| record.filled().count() <= 2);
    let found = (1..records.len().min(MOST)).rev().find(|&index| is_narrow && heads_a_table(index));
    found.unwrap_or(0)
}
