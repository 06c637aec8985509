//! What a figure shows, in the data's own units. Drawing it is the `plot` crate's job.
//! Every number is finite. On a categorical axis, category `i` stands at `i`.

use serde::{Deserialize, Serialize};

use crate::Exposure;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    pub title: String,
    /// What the marks stand for.
    pub caption: String,
    pub x: Axis,
    pub y: Axis,
    /// The legend. On a categorical axis the series stand side by side within each category.
    pub series: Vec<String>,
    /// Drawn in order, the last on top.
    pub layers: Vec<Layer>,
    pub exposure: Exposure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Axis {
    pub label: String,
    pub scale: Scale,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scale {
    Linear,
    /// Values of exactly zero stand apart, before a break in the axis.
    Log,
    Categories(Vec<String>),
    /// For both axes or neither. They are not drawn, and a unit is as long on one as on the other.
    Hidden,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// An index into [`Figure::series`], which picks the colour.
    pub series: Option<usize>,
    pub mark: Mark,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// `[x, y]` pairs, spread sideways on a categorical axis.
    Points {
        points: Vec<[f64; 2]>,
        style: PointStyle,
    },
    /// Estimates with their intervals. They lie flat if the y axis is the categorical one.
    Intervals(Vec<Interval>),
    Line(Vec<[f64; 2]>),
    /// A thin grey line that guides the eye, such as one that joins paired points.
    Guide(Vec<[f64; 2]>),
    /// Holds each y until the next x. Both axes start at zero.
    Steps(Vec<[f64; 2]>),
    /// `[x, low, high]`, shaded.
    Band(Vec<[f64; 3]>),
    /// `[x, height]`, from zero.
    Bars(Vec<[f64; 2]>),
    /// Box plots on a categorical x axis.
    Boxes(Vec<BoxPlot>),
    /// `[x, y, count]` at the centres of rectangles of one `size`, darker the more points they hold.
    Bins {
        size: [f64; 2],
        bins: Vec<[f64; 3]>,
    },
    /// A surface over the polygon `region`, by rising levels. Nothing is drawn outside it.
    Contours {
        region: Vec<[f64; 2]>,
        levels: Vec<Contour>,
    },
    /// Words on their places, or `beside` them.
    Labels {
        labels: Vec<([f64; 2], String)>,
        beside: bool,
    },
    /// A dashed reference line at this x.
    VerticalRule(f64),
    /// A dashed reference line at this y.
    HorizontalRule(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PointStyle {
    /// Technical replicates.
    Faint,
    Plain,
    /// Experimental units.
    Bold,
    /// Censored times.
    Tick,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The place on the other axis.
    pub at: f64,
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct BoxPlot {
    pub at: f64,
    /// The lower whisker's end, the three quartiles and the upper whisker's end.
    pub levels: [f64; 5],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Contour {
    pub level: f64,
    /// Around where the surface is at least this high. A ring inside another is a hole.
    pub rings: Vec<Vec<[f64; 2]>>,
}

impl Axis {
    pub fn linear(label: impl Into<String>) -> Self {
        Self { label: label.into(), scale: Scale::Linear }
    }

    pub fn log(label: impl Into<String>) -> Self {
        Self { label: label.into(), scale: Scale::Log }
    }

    pub fn categories(label: impl Into<String>, categories: Vec<String>) -> Self {
        Self { label: label.into(), scale: Scale::Categories(categories) }
    }
}

impl Figure {
    /// An empty, row-level figure.
    pub fn new(title: impl Into<String>, caption: impl Into<String>, x: Axis, y: Axis) -> Self {
        Self {
            title: title.into(),
            caption: caption.into(),
            x,
            y,
            series: Vec::new(),
            layers: Vec::new(),
            exposure: Exposure::RowLevel,
        }
    }

    pub fn add(&mut self, series: Option<usize>, mark: Mark) {
        self.layers.push(Layer { series, mark });
    }
}
