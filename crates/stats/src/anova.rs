//! One-way analysis of variance, classical and Welch's.

use crate::{Test, descriptive::Moments};

#[derive(Clone, Debug)]
pub struct OneWay {
    pub groups: Vec<Moments>,
    pub between: f64,
    pub within: f64,
    pub test: Test,
    /// `None` if a group has no variance.
    pub welch: Option<Test>,
}

impl OneWay {
    /// For at least two groups, none of them empty.
    pub fn new(groups: &[Vec<f64>]) -> Self {
        // Means are differenced below, so the part that all values share is removed first.
        let origin = groups[0][0];
        let shifted =
            |values: &Vec<f64>| Moments::of(&values.iter().map(|value| value - origin).collect::<Vec<_>>());
        let groups: Vec<Moments> = groups.iter().map(shifted).collect();
        let (k, n) = (groups.len(), groups.iter().map(|group| group.n).sum::<usize>());
        let between = spread_of_means(&groups, |group| group.n as f64);
        let within: f64 = groups.iter().map(|group| group.squares).sum();
        let test = Test::f(between / (k - 1) as f64 / (within / (n - k) as f64), k - 1, (n - k) as f64);
        let welch = groups.iter().all(|group| group.variance() > 0.0).then(|| welch(&groups));
        let groups = groups.into_iter().map(|group| Moments { mean: group.mean + origin, ..group }).collect();
        Self { groups, between, within, test, welch }
    }

    pub fn residual_variance(&self) -> f64 {
        self.within / self.test.df_den
    }

    pub fn eta_squared(&self) -> f64 {
        self.between / (self.between + self.within)
    }

    /// The share of variance explained, less what chance alone explains. It can be negative.
    pub fn omega_squared(&self) -> f64 {
        let noise = self.residual_variance();
        (self.between - self.test.df_num as f64 * noise) / (self.between + self.within + noise)
    }
}

fn spread_of_means(groups: &[Moments], weight: impl Fn(&Moments) -> f64) -> f64 {
    let centre = groups.iter().map(|group| weight(group) * group.mean).sum::<f64>()
        / groups.iter().map(&weight).sum::<f64>();
    groups.iter().map(|group| weight(group) * (group.mean - centre).powi(2)).sum()
}

fn welch(groups: &[Moments]) -> Test {
    let k = groups.len() as f64;
    let precision = |group: &Moments| group.n as f64 / group.variance();
    let total: f64 = groups.iter().map(precision).sum();
    let doubt = groups
        .iter()
        .map(|group| (1.0 - precision(group) / total).powi(2) / (group.n - 1) as f64)
        .sum::<f64>()
        / (k * k - 1.0);
    let statistic = spread_of_means(groups, precision) / ((k - 1.0) * (1.0 + 2.0 * (k - 2.0) * doubt));
    Test::f(statistic, groups.len() - 1, 1.0 / (3.0 * doubt))
}
