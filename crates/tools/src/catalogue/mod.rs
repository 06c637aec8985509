//! A module for each tool, and the list that makes it known.

mod analyze;
mod analyze_design;
mod anova_effect;
mod check_assumptions;
mod compare_groups;
mod compare_models;
mod create_design;
mod critique_experiment_design;
mod define_experiment;
mod describe_dataset;
mod describe_tool;
mod evaluate;
mod fit_curve;
mod fit_glm;
mod fit_linear_model;
mod fit_mixed_model;
mod fit_survival;
mod get_result;
mod join_plan;
mod marginal_means;
mod plate_map;
mod plot_data;
mod power_analysis;
mod predict;
mod propose_and_decide;
mod recommend;
mod sample_data_table;
mod search_tools;
mod simulate_power;
mod summarize_data;
mod test_association;
mod transform_data;

use std::sync::LazyLock;

use crate::registry::Entry;

/// In menu order. The first is the page's offer for a new table.
pub static TOOLS: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    vec![
        Entry::of::<analyze::Analyze>(),
        Entry::of::<describe_dataset::DescribeDataset>(),
        Entry::on_demand::<transform_data::TransformData>(),
        Entry::on_demand::<summarize_data::SummarizeData>(),
        Entry::on_demand::<plot_data::PlotData>(),
        Entry::on_demand::<anova_effect::AnovaEffect>(),
        Entry::on_demand::<compare_groups::CompareGroups>(),
        Entry::on_demand::<test_association::TestAssociation>(),
        Entry::on_demand::<fit_linear_model::FitLinearModel>(),
        Entry::on_demand::<fit_mixed_model::FitMixedModel>(),
        Entry::on_demand::<fit_glm::FitGlm>(),
        Entry::on_demand::<fit_curve::FitCurve>(),
        Entry::on_demand::<fit_survival::FitSurvival>(),
        Entry::on_demand::<marginal_means::MarginalMeans>(),
        Entry::on_demand::<check_assumptions::CheckAssumptions>(),
        Entry::on_demand::<predict::Predict>(),
        Entry::on_demand::<compare_models::CompareModels>(),
        Entry::on_demand::<define_experiment::DefineExperiment>(),
        Entry::on_demand::<critique_experiment_design::CritiqueExperimentDesign>(),
        Entry::on_demand::<simulate_power::SimulatePower>(),
        Entry::on_demand::<sample_data_table::SampleDataTable>(),
        Entry::on_demand::<plate_map::PlateMap>(),
        Entry::on_demand::<power_analysis::PowerAnalysis>(),
        Entry::on_demand::<join_plan::JoinPlan>(),
        Entry::on_demand::<recommend::Recommend>(),
        Entry::on_demand::<create_design::CreateDesign>(),
        Entry::on_demand::<evaluate::Evaluate>(),
        Entry::on_demand::<analyze_design::AnalyzeDesign>(),
        Entry::on_demand::<propose_and_decide::ProposeAndDecide>(),
        Entry::on_demand::<search_tools::SearchTools>(),
        Entry::on_demand::<describe_tool::DescribeTool>(),
        Entry::on_demand::<get_result::GetResult>(),
    ]
});
