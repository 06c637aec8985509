//! Round values for an axis, and their labels.

/// A value with its label, which a minor tick lacks.
pub type Tick = (f64, Option<String>);

/// At most `most` multiples of 1, 2 or 5 times a power of ten, from `low` to `high`.
pub fn linear(low: f64, high: f64, most: usize) -> Vec<Tick> {
    let least_step = (high - low) / most as f64;
    let place = least_step.log10().floor() as i32;
    let (digit, place) = [(1, place), (2, place), (5, place)]
        .into_iter()
        .find(|&(digit, place)| decimal(digit, place) > least_step)
        .unwrap_or((1, place + 1));
    let step = decimal(digit, place);
    let scientific = !(1e-3..1e5).contains(&low.abs().max(high.abs()));
    let multiples = (low / step).ceil() as i64..=(high / step).floor() as i64;
    multiples.map(|multiple| labelled(multiple * digit, place, scientific)).collect()
}

/// Ticks for a logarithmic axis from `low` to `high`, with about `most` labels.
pub fn log(low: f64, high: f64, most: usize) -> Vec<Tick> {
    let decades = high.log10() - low.log10();
    if decades < 1.0 {
        return linear(low, high, most);
    }
    let scientific = low < 1e-4 || high >= 1e6;
    let stride = (decades / most as f64).ceil() as i32;
    let places = low.log10().floor() as i32..=high.log10().floor() as i32;
    let ticks =
        places.flat_map(|place| (1..10).map(move |digit| (digit, place))).filter_map(|(digit, place)| {
            let is_major = match digit {
                1 => place % stride == 0,
                2 | 5 => decades < 2.2,
                _ => false,
            };
            let is_minor = if digit == 1 { decades < 40.0 } else { decades < 8.0 };
            let (value, label) = labelled(digit, place, scientific);
            (is_major || is_minor)
                .then(|| (value, label.filter(|_| is_major).map(|text| text.replace("1×", ""))))
        });
    ticks.filter(|(value, _)| (low..=high).contains(value)).collect()
}

/// `digits` times ten to the `place`. Parsing rounds once, where `powi` drifts and overflows.
fn decimal(digits: i64, place: i32) -> f64 {
    format!("{digits}e{place}").parse().unwrap_or(f64::NAN)
}

fn labelled(digits: i64, place: i32, scientific: bool) -> Tick {
    let value = decimal(digits, place);
    let label = match format!("{value:e}").split_once('e') {
        Some((mantissa, exponent)) if scientific && digits != 0 => {
            format!("{mantissa}×10{}", raised(exponent))
        }
        _ if scientific => "0".into(),
        _ => format!("{value:.*}", (-place).max(0) as usize),
    };
    (value, Some(label.replace('-', "−")))
}

fn raised(exponent: &str) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    exponent.chars().map(|c| c.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(ticks: Vec<Tick>) -> String {
        ticks.into_iter().filter_map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn linear_ticks_are_round_at_any_scale() {
        assert_eq!(labels(linear(13.2, 36.0, 6)), "15 20 25 30 35");
        assert_eq!(labels(linear(-0.25, 0.31, 6)), "−0.2 −0.1 0.0 0.1 0.2 0.3");
        assert_eq!(labels(linear(1000.001, 1000.007, 4)), "1000.002 1000.004 1000.006");
        assert_eq!(labels(linear(-1e-10, 1.6e-9, 5)), "0 5×10⁻¹⁰ 1×10⁻⁹ 1.5×10⁻⁹");
    }

    #[test]
    fn log_ticks_thin_out_as_the_range_grows() {
        assert_eq!(labels(log(2.5, 9.0, 4)), "4 6 8");
        assert_eq!(labels(log(0.8, 30.0, 6)), "1 2 5 10 20");
        assert_eq!(labels(log(0.008, 120.0, 6)), "0.01 0.1 1 10 100");
        assert_eq!(labels(log(1e-12, 2.0, 5)), "10⁻¹² 10⁻⁹ 10⁻⁶ 10⁻³ 10⁰");
    }
}
