//! Numbers that need no result behind them.

use yates_protocol::answer::Origin;

use super::reading::{Kind, Reading};
use super::tokens::Piece;

/// Numbers that state nothing: "step 2", the 1 of `(1 | batch)`, "three things", and examples in a question.
pub fn is_no_claim(pieces: &[Piece], number: &Reading) -> bool {
    let is = |at: Option<usize>, words: &str| at.and_then(|at| pieces.get(at)).is_some_and(|it| it.is(words));
    let (previous, is_small) =
        (number.at.checked_sub(1), number.numeral.step == 1.0 && number.numeral.value <= 10.0);
    let is_example = is(pieces.len().checked_sub(1), "?")
        && pieces[..number.at].iter().any(|it| it.is("example instance such say would") || it.text == "e");
    // The later numbers of "runs 1, 7 and 8".
    let opener = pieces[..number.at].iter().rfind(|it| it.number().is_none() && !it.is(", and"));
    let is_listed_run =
        opener.is_some_and(|it| it.is("runs")) && is(previous, ", and") && number.numeral.step == 1.0;
    let is_in_formula = is(Some(number.at + 1), "|") || is(previous, "(") && is(Some(number.at + 1), "+");
    is_example
        || is_listed_run
        || is_small
            && (number.numeral.is_spelt && !matches!(number.kind, Kind::Each | Kind::Total)
                || is(Some(number.at + 1), "groups arms")
                || is_in_formula
                || is(previous, "step option table figure question type ^"))
}

pub fn convention(pieces: &[Piece], number: &Reading) -> Option<Origin> {
    let near = |words: &str| pieces[number.at.saturating_sub(4)..].iter().take(9).any(|it| it.is(words));
    let has = |words: &str| pieces.iter().any(|it| it.is(words));
    let is = |percent: f64| {
        number.numeral.value == if number.numeral.is_percent { percent } else { percent / 100.0 }
    };
    let is_null = matches!(&*pieces[number.at].text, "0" | "1")
        && pieces[..number.at]
            .iter()
            .rev()
            .take(2)
            .any(|it| it.is("includ* exclud* contain* cross* span* straddl*"));
    let is_usual = is(95.0) && number.kind != Kind::Limit && near("ci cis confidence interval*")
        || is(5.0) && number.kind != Kind::P && near("alpha α significan* level threshold cutoff sided")
        || is(80.0) && near("power") && has("? usual convention* customary");
    (is_null || is_usual).then_some(Origin::Convention)
}
