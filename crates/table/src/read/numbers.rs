//! A column of numbers, and which of `.` and `,` is its decimal mark.

use super::numeral::{Form, Mark, Numeral};

/// Numbers in the order read. The arrays are indexed by [`Mark`].
#[derive(Default)]
pub(super) struct Numbers {
    pub values: Vec<f64>,
    is_proven: [bool; 2],
    /// Proven by a number with no exponent.
    is_shown: [bool; 2],
    /// The places of values like `1.250`, kept until some value proves that the mark is decimal.
    unsure: [Vec<u32>; 2],
    /// Has a value like `987`, as a column of grouped thousands would, and one of decimals seldom does.
    has_bare_hundreds: bool,
    pub is_typeset: bool,
}

impl Numbers {
    #[inline]
    pub fn push(&mut self, numeral: Numeral) {
        match numeral.form {
            Form::Sure(mark) => (self.is_proven[mark as usize], self.is_shown[mark as usize]) = (true, true),
            Form::Scientific(mark) => self.is_proven[mark as usize] = true,
            Form::Unsure(mark) if !self.proves(mark) => {
                self.unsure[mark as usize].push(self.values.len() as u32);
            }
            Form::Unsure(_) => {}
            Form::Whole | Form::Code => {
                self.has_bare_hundreds |= (100.0..1000.0).contains(&numeral.value.abs())
            }
        }
        self.is_typeset |= numeral.is_typeset;
        self.values.push(numeral.value);
    }

    pub fn proves(&self, mark: Mark) -> bool {
        self.is_proven[mark as usize]
    }

    /// Whether this column shows the convention that the whole file is likely to follow.
    pub fn shows(&self, mark: Mark) -> bool {
        self.is_shown[mark as usize]
    }

    /// The decimal mark, if any value depends on it. `elsewhere` is the one that other columns prove.
    ///
    /// # Errors
    /// The place of a value that could be read in two ways.
    pub fn decimal_mark(
        &self,
        elsewhere: Option<Mark>,
        delimiter: Option<u8>,
    ) -> Result<Option<Mark>, usize> {
        let first_unsure = |mark: Mark| self.unsure[mark as usize].first().map(|&place| place as usize);
        let marks = [Mark::Point, Mark::Comma];
        if let Some(mark) = marks.into_iter().find(|&mark| self.proves(mark)) {
            // `2,125` among `1.5` and `3.25` may be a slip of the finger. Among `987.5` it is thousands.
            let is_large = || {
                let mut unsure = self.unsure[mark.other() as usize].iter().peekable();
                let mut others =
                    self.values.iter().zip(0..).filter(|(_, place)| unsure.next_if_eq(&place).is_none());
                others.any(|(value, _)| value.abs() >= 100.0)
            };
            return first_unsure(mark.other()).filter(|_| !is_large()).map_or(Ok(Some(mark)), Err);
        }
        let (mark, place) = match marks.map(first_unsure) {
            [None, None] => return Ok(None),
            [Some(place), None] => (Mark::Point, place),
            [None, Some(place)] => (Mark::Comma, place),
            [Some(point), Some(comma)] => return Err(point.max(comma)),
        };
        match (mark, elsewhere, delimiter) {
            (_, Some(proven), _) if proven == mark => Ok(Some(mark)),
            (Mark::Comma, Some(proven), Some(b',')) => Ok(Some(proven)),
            (_, Some(proven), _) if self.has_bare_hundreds => Ok(Some(proven)),
            (Mark::Point, None, Some(b',')) | (Mark::Comma, None, Some(b';')) => Ok(Some(mark)),
            (Mark::Point, None, _) if delimiter != Some(b';') && !self.has_bare_hundreds => Ok(Some(mark)),
            _ => Err(place),
        }
    }

    /// Whether any value has this mark, be it as a decimal mark or between thousands.
    pub fn uses(&self, mark: Mark) -> bool {
        self.proves(mark) || !self.unsure[mark as usize].is_empty()
    }

    /// Reads the mark that is not `decimal` as grouping thousands.
    pub fn settle(&mut self, decimal: Mark) {
        for &place in &self.unsure[decimal.other() as usize] {
            let value = &mut self.values[place as usize];
            (*value, self.is_typeset) = ((*value * 1000.0).round(), true);
        }
    }
}
