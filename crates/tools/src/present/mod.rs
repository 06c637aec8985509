//! The sentences, tables, figures and R code that several tools share.

pub mod design;
pub mod figures;
pub mod methods;
pub mod model_figure;
pub mod model_r;
pub mod model_view;
pub mod model_words;
pub mod r_code;
pub mod tables;
pub mod words;
