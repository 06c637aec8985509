//! Seeded random text for both small languages.

use rand::{Rng, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use yates_stats::formula::{Calculation, Formula};

use crate::transform::ASSAY;

/// Operands and operators mostly take turns, so that much of the text gets past the parser.
fn random_text(random: &mut ChaCha8Rng) -> String {
    let operands = "y¦dose¦kind¦`well`¦0¦2¦1e308¦.5¦NA¦'neg'¦(y)¦-y¦log(dose)¦(1|plate)¦is_missing(y)¦ifelse(y>9,kind,NA)";
    let operators = "+¦-¦*¦/¦^¦:¦|¦&&¦ or ¦==¦!=¦<¦>=";
    let noise = "(¦)¦,¦~¦!¦not ¦`¦\"¦\\¦é¦\0¦e¦1e¦ ¦I(¦factor(¦cbind(¦if_else(";
    let pieces = (0..2 * random.random_range(0..4) + 1).map(|place| {
        let kind = if random.random_bool(0.1) { noise } else { [operands, operators][place % 2] };
        *kind.split('¦').collect::<Vec<_>>().choose(random).unwrap()
    });
    pieces.collect()
}

#[test]
fn any_text_is_read_or_refused_and_what_is_read_prints_as_itself() {
    let table = yates_table::read(ASSAY.as_bytes()).unwrap().table;
    let (mut random, mut formulas, mut calculations) = (ChaCha8Rng::seed_from_u64(1), 0, 0);
    for _ in 0..10_000 {
        let text = random_text(&mut random);
        if let Ok(formula) = Formula::parse(&format!("y ~ {text}"), &table) {
            assert_eq!(Formula::parse(&formula.code(), &table).unwrap(), formula);
            formulas += 1;
        }
        if let Ok(calculation) = Calculation::parse(&text, &table) {
            assert_eq!(Calculation::parse(&calculation.code(), &table).unwrap().code(), calculation.code());
            calculations += usize::from(calculation.values().is_ok());
        }
    }
    assert!(formulas > 500 && calculations > 1000, "{formulas} and {calculations}");
}

#[test]
fn long_or_deep_text_is_refused_by_its_limit() {
    let table = yates_table::read(ASSAY.as_bytes()).unwrap().table;
    for piece in ["(", "-", "dose^", "dose+", "log("] {
        let text = piece.repeat(3000) + "dose";
        let errors =
            [Formula::parse(&format!("y ~ {text}"), &table).err(), Calculation::parse(&text, &table).err()];
        assert!(
            errors.iter().all(|error| error.as_ref().unwrap().to_string().contains("may have")),
            "{piece}"
        );
    }
    assert!(Calculation::parse(&("dose+".repeat(499) + "dose"), &table).unwrap().values().is_ok());
}
