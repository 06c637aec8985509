//! A curve's rows, reduced to one mean for each x. Least squares needs no more.

use libm::log;

#[derive(Clone, Copy)]
pub struct Point {
    pub log_x: f64,
    /// Less [`Points::centre`].
    pub mean: f64,
    pub count: f64,
}

#[derive(Clone)]
pub struct Points {
    /// In order of x.
    pub all: Vec<Point>,
    pub rows: usize,
    /// The mean response, taken off so that a large common part costs no digits.
    pub centre: f64,
    /// The x from which the others are measured.
    pub origin: f64,
    /// The sum of squares within the points, which no curve can explain.
    pub pure_error: f64,
    /// The sum of squares about the centre.
    pub total: f64,
}

impl Points {
    /// Takes `[x, y]` pairs, at least one.
    pub fn new(mut rows: Vec<[f64; 2]>, from_first_x: bool) -> Self {
        // Sorting by y as well makes the sums, and so the fit, the same for any order of the rows.
        rows.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]).then(a[1].total_cmp(&b[1])));
        let mean = |rows: &[[f64; 2]], less: f64| {
            rows.iter().map(|row| row[1] - less).sum::<f64>() / rows.len() as f64
        };
        let centre = rows[0][1] + mean(&rows, rows[0][1]);
        let origin = if from_first_x { rows[0][0] } else { 0.0 };
        let (mut all, mut pure_error, mut between) = (Vec::new(), 0.0, 0.0);
        for same in rows.chunk_by(|a, b| a[0] == b[0]) {
            let point =
                Point { log_x: log(same[0][0] - origin), mean: mean(same, centre), count: same.len() as f64 };
            pure_error += same.iter().map(|row| (row[1] - centre - point.mean).powi(2)).sum::<f64>();
            between += point.count * point.mean * point.mean;
            all.push(point);
        }
        Self { all, rows: rows.len(), centre, origin, pure_error, total: pure_error + between }
    }

    /// The points other than a zero dose.
    pub fn dosed(&self) -> &[Point] {
        &self.all[usize::from(self.all[0].log_x.is_infinite())..]
    }

    /// The least and the greatest `log x` of those.
    pub fn range(&self) -> (f64, f64) {
        (self.dosed()[0].log_x, self.all[self.all.len() - 1].log_x)
    }

    /// Neighbours merged until about `most` points are left. `None` if there are no more than that.
    pub fn thinned(&self, most: usize) -> Option<Self> {
        let dosed = Some(self.dosed()).filter(|dosed| dosed.len() > most)?;
        let (low, high) = self.range();
        // Runs are limited in width too, so that sparse low doses are not merged into one.
        let (width, length) = ((high - low) / most as f64, dosed.len().div_ceil(most));
        let band = |point: &Point| ((point.log_x - low) / width) as usize;
        let mut all = self.all[..self.all.len() - dosed.len()].to_vec();
        for run in dosed.chunk_by(|a, b| band(a) == band(b)).flat_map(|band| band.chunks(length)) {
            let count: f64 = run.iter().map(|point| point.count).sum();
            let average =
                |of: fn(&Point) -> f64| run.iter().map(|point| point.count * of(point)).sum::<f64>() / count;
            all.push(Point { log_x: average(|point| point.log_x), mean: average(|point| point.mean), count });
        }
        let between: f64 = all.iter().map(|point| point.count * point.mean * point.mean).sum();
        Some(Self { all, pure_error: (self.total - between).max(0.0), ..*self })
    }
}
