//! The words of the two languages that one parser reads.

use super::expr::{Function, Operator};

pub(super) struct Language {
    /// Each with a spelling and its binding strength. An operator's first spelling is R's.
    pub operators: &'static [(Operator, &'static str, u8)],
    own_functions: &'static [(Function, &'static str)],
    /// Has text in quotes, `NA` and `not`.
    pub has_logic: bool,
    pub example: &'static str,
}

const MATHEMATICS: &[(Function, &str)] = &[
    (Function::Log, "log"),
    (Function::Log2, "log2"),
    (Function::Log10, "log10"),
    (Function::Log1p, "log1p"),
    (Function::Exp, "exp"),
    (Function::Sqrt, "sqrt"),
    (Function::Abs, "abs"),
];

impl Language {
    pub fn functions(&self) -> impl Iterator<Item = &(Function, &'static str)> {
        MATHEMATICS.iter().chain(self.own_functions)
    }
}

pub(super) static FORMULA: Language = Language {
    operators: &[
        (Operator::Tilde, " ~ ", 1),
        (Operator::DoubleBar, " || ", 2),
        (Operator::Bar, " | ", 2),
        (Operator::Plus, " + ", 6),
        (Operator::Minus, " - ", 6),
        (Operator::Times, " * ", 7),
        (Operator::Over, "/", 7),
        (Operator::Colon, ":", 8),
        (Operator::Power, "^", 10),
    ],
    own_functions: &[
        (Function::AsIs, "I"),
        (Function::Factor, "factor"),
        (Function::Factor, "as.factor"),
        (Function::Offset, "offset"),
        (Function::Cbind, "cbind"),
    ],
    has_logic: false,
    example: "Write it like signal ~ treatment + dose + (1 | batch), with `backquotes` around a column name \
              that has spaces or symbols.",
};

pub(super) static CALCULATION: Language = Language {
    operators: &[
        (Operator::Or, " | ", 2),
        (Operator::Or, "||", 2),
        (Operator::Or, "or", 2),
        (Operator::And, " & ", 3),
        (Operator::And, "&&", 3),
        (Operator::And, "and", 3),
        (Operator::Equal, " == ", 5),
        (Operator::Equal, "=", 5),
        (Operator::Unequal, " != ", 5),
        (Operator::AtMost, " <= ", 5),
        (Operator::AtLeast, " >= ", 5),
        (Operator::Less, " < ", 5),
        (Operator::Greater, " > ", 5),
        (Operator::Plus, " + ", 6),
        (Operator::Minus, " - ", 6),
        (Operator::Times, " * ", 7),
        (Operator::Over, "/", 7),
        (Operator::Power, "^", 10),
    ],
    own_functions: &[
        (Function::Floor, "floor"),
        (Function::Ceiling, "ceiling"),
        (Function::IsMissing, "is.na"),
        (Function::IsMissing, "is_missing"),
        (Function::IfElse, "ifelse"),
        (Function::IfElse, "if_else"),
    ],
    has_logic: true,
    example: "Write it like log(signal / blank), or dose > 0 and arm != \"vehicle\", with `backquotes` around \
              a column name that has spaces or symbols.",
};
