//! A short number such as 6 or 35% is nearly always somewhere in the results. These rules ask that the
//! words around it bear the match out.

use yates_protocol::answer::Origin;

use super::amounts::is_rival;
use super::context::{Context, Overlap};
use super::evidence::{Evidence, Known, Line};
use super::reading::Kind;
use super::signs::Claim;

pub struct Support<'a> {
    claim: Claim<'a>,
    context: Context,
}

impl<'a> Support<'a> {
    pub fn of(claim: Claim<'a>) -> Self {
        let pieces = &claim.sentence.pieces;
        let context = if claim.sentence.is_cell {
            Context::of_words(pieces)
        } else {
            Context::around(pieces, claim.reading.at)
        };
        Self { claim, context }
    }

    pub fn overlap(&self, known: &Known) -> Overlap {
        self.context.overlap(&known.context)
    }

    /// Both are said to be an SD, say.
    pub fn is_alike(&self, known: &Known) -> bool {
        let (said, given) = (self.claim.reading.kind, known.reading.kind);
        said == given && given != Kind::Unstated
            || said == Kind::Margin && matches!(given, Kind::Sd | Kind::Se)
    }

    pub fn is_short(&self) -> bool {
        let numeral = self.claim.reading.numeral;
        numeral.value.abs() < 100.0 * numeral.step && !self.claim.is_in_range
    }

    /// Whether an equal `value` is more than chance. `is_named` if the sentence names its row.
    pub fn allows(&self, line: &Line, known: &Known, value: f64, is_named: bool) -> bool {
        let (claim, given) = (self.claim.reading, known.reading.numeral);
        let (pieces, is_exact) = (&self.claim.sentence.pieces, value.abs() == claim.numeral.value.abs());
        if known.reading.kind == Kind::Limit && claim.kind != Kind::Limit && claim.side == 0 {
            let speaks_of_limits = pieces.iter().any(|it| {
                it.is("end ends limit* bound* range* plausibl* compatible least most upward little much small large rule* interval* ci exceed*")
            });
            return self.claim.interval.is_none()
                && (self.claim.is_in_range || self.claim.sentence.is_cell || speaks_of_limits);
        }
        let has = |words: &str| pieces.iter().any(|it| it.is(words));
        let is_ci = claim.kind == Kind::Limit && has("ci confidence") && !has("range iqr");
        // The p value of a check is not that of an effect.
        let is_check = line.table.is_some() && line.pieces.iter().any(|it| it.is("assumption"));
        if is_check
            && self.overlap(known).count() < 2
            && !has("assum* check* residual* normal* varian* outlier* stray unusual* shapiro curv*")
        {
            return false;
        }
        let is_numerator = pieces.get(claim.at + 1).is_some_and(|it| it.is("of /"))
            && pieces[claim.at + 1..].iter().take(3).any(|it| it.number().is_some());
        if is_ci
            && known.reading.kind != Kind::Limit
            && line.numbers.iter().any(|it| it.reading.kind == Kind::Limit)
            || is_numerator && known.reading.kind == Kind::Count && line.table.is_some()
        {
            return false;
        }
        let is_other_count =
            line.table.is_some() && !known.is_key && !is_named || known.context.counts_levels();
        if claim.kind == Kind::Each && known.reading.kind == Kind::Unstated && is_other_count {
            return false;
        }
        if self.is_alike(known)
            || claim.side != 0 && claim.side == known.reading.side
            || self.overlap(known).count() > 0
                && (claim.kind != Kind::Df || claim.side != 0 && known.origin != Origin::User)
        {
            return true;
        }
        let is_bare = claim.numeral.is_percent && !given.is_percent && value == given.value;
        let is_faint =
            is_bare && self.is_short() && !((is_named || is_exact) && (value >= 10.0 || given.step < 1.0));
        let is_other_kind = matches!(claim.kind, Kind::P | Kind::Df | Kind::Statistic | Kind::Sd | Kind::Se)
            && self.is_short();
        let is_no_change = claim.direction != 0 && !known.is_effect && !is_named && self.is_short();
        let has_other_unit = self.context.has_unit()
            && known.context.has_unit()
            && !known.context.counts_rows()
            && !known.is_effect;
        let has_decimals = claim.numeral.step < 1.0;
        let has_lost_percent = given.is_percent && !claim.numeral.is_percent && value == given.value;
        !(is_faint
            || has_lost_percent
            || is_other_kind
            || is_no_change
            || line.table.is_none()
                && given.step == 1.0
                && !given.is_percent
                && (has_other_unit || has_decimals))
    }

    /// Whether some other number fits the claim's words better than all those that equal it.
    pub fn is_outdone(&self, evidence: &Evidence, equals: &[&Known]) -> bool {
        let overlap = equals.iter().map(|known| self.overlap(known)).fold(Overlap::default(), Overlap::with);
        let is_alike = equals.iter().any(|known| self.is_alike(known));
        // Two digits that agree exactly are seldom chance, so one word is not enough to say that they are.
        let said = self.claim.reading.numeral;
        let is_exact = said.value.abs() >= 10.0 * said.step
            && equals.iter().any(|known| known.is_effect || known.reading.numeral.value == said.value);
        let beats = |rival: &Known| {
            let is_fair = is_rival(self.claim.reading, rival) && (self.is_alike(rival) || !is_alike);
            is_fair
                && (!is_exact || is_alike || self.overlap(rival).count() >= 2)
                && self.overlap(rival).beats(overlap, is_alike && rival.reading.kind != Kind::P)
        };
        self.is_short() && evidence.lines.iter().flat_map(|line| &line.numbers).any(beats)
    }
}
