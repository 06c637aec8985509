//! Adaptive Gauss-Kronrod integration of a function that is never negative.

/// The 15-point Kronrod rule on one side of zero: node, weight, and weight in the 7-point Gauss rule.
const RULE: [(f64, f64, f64); 7] = [
    (0.991_455_371_120_812_6, 0.022_935_322_010_529_224, 0.0),
    (0.949_107_912_342_758_5, 0.063_092_092_629_978_56, 0.129_484_966_168_869_7),
    (0.864_864_423_359_769_1, 0.104_790_010_322_250_19, 0.0),
    (0.741_531_185_599_394_5, 0.140_653_259_715_525_92, 0.279_705_391_489_276_64),
    (0.586_087_235_467_691_1, 0.169_004_726_639_267_9, 0.0),
    (0.405_845_151_377_397_2, 0.190_350_578_064_785_42, 0.381_830_050_505_118_9),
    (0.207_784_955_007_898_48, 0.204_432_940_075_298_89, 0.0),
];
const CENTRE_WEIGHTS: (f64, f64) = (0.209_482_141_084_727_82, 0.417_959_183_673_469_4);
/// On the Gauss rule's relative error. The Kronrod rule's, which is returned, is thousands of times less.
const TOLERANCE: f64 = 2e-8;
const MOST_SPLITS: usize = 200;

/// A place where the integrand may peak or fall steeply, and over about what distance.
#[derive(Clone, Copy)]
pub(super) struct Feature {
    pub at: f64,
    pub width: f64,
}

struct Panel {
    low: f64,
    high: f64,
    area: f64,
    error: f64,
}

impl Panel {
    fn new(f: &impl Fn(f64) -> f64, low: f64, high: f64) -> Self {
        let (centre, half) = (0.5 * (low + high), 0.5 * (high - low));
        let middle = f(centre);
        let (mut kronrod, mut gauss) = (CENTRE_WEIGHTS.0 * middle, CENTRE_WEIGHTS.1 * middle);
        for (node, weight, gauss_weight) in RULE {
            let pair = f(centre - half * node) + f(centre + half * node);
            (kronrod, gauss) = (kronrod + weight * pair, gauss + gauss_weight * pair);
        }
        Self { low, high, area: half * kronrod, error: half * (kronrod - gauss).abs() }
    }
}

/// The first panels grow with their distance from each feature, so that none can hide between nodes.
pub(super) fn integrate(f: impl Fn(f64) -> f64, low: f64, high: f64, features: &[Feature]) -> f64 {
    let mut panels = Vec::new();
    let mut start = low;
    while start < high {
        let reach = |feature: &Feature| {
            let ahead = feature.at - start;
            (3.0 * feature.width).max(if ahead > 0.0 { 0.75 * ahead } else { -3.0 * ahead })
        };
        let length = features.iter().map(reach).fold(high - low, f64::min);
        let end = (start + length.max(1e-13 * (high - low))).max(start.next_up()).min(high);
        panels.push(Panel::new(&f, start, end));
        start = end;
    }
    let total = |panels: &[Panel], part: fn(&Panel) -> f64| panels.iter().map(part).sum::<f64>();
    for _ in 0..MOST_SPLITS {
        let allowed = TOLERANCE * total(&panels, |panel| panel.area) + f64::MIN_POSITIVE;
        let is_rough = total(&panels, |panel| panel.error) > allowed;
        let worst = panels.iter_mut().max_by(|a, b| a.error.total_cmp(&b.error));
        let Some(worst) = worst.filter(|_| is_rough) else { break };
        let middle = 0.5 * (worst.low + worst.high);
        let right = Panel::new(&f, middle, worst.high);
        *worst = Panel::new(&f, worst.low, middle);
        panels.push(right);
    }
    total(&panels, |panel| panel.area)
}
