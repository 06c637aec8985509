//! `summarize_data` and `plot_data`.

use serde_json::{Value, json};
use yates_protocol::{
    Block, Figure, ToolCall,
    figure::{Mark, PointStyle},
};
use yates_tools::Unwatched;

use crate::{
    call,
    transform::{ASSAY, run_in_r},
    warning, workspace,
};

fn figures(csv: &str, arguments: Value) -> Vec<Figure> {
    let outcome = workspace(csv).run(&ToolCall::new("plot_data", arguments), None, &Unwatched).unwrap();
    let figure = |block| if let Block::Figure(figure) = block { Some(figure) } else { None };
    outcome.view().blocks.into_iter().filter_map(figure).collect()
}

#[test]
fn a_summary_has_the_values_worked_out_by_hand() {
    let result = call(ASSAY, "summarize_data", json!({"columns": ["y", "plate"], "by": ["kind"]}));
    // 90, 110, 190 and 210. R's qt(0.975, 3) is 3.18244630528371.
    let (group, sd) = (&result["groups"][1], (10_400.0_f64 / 3.0).sqrt());
    let wanted = [
        ("mean", 150.0),
        ("sd", sd),
        ("sem", sd / 2.0),
        ("ci_low", 150.0 - 3.18244630528371 * sd / 2.0),
        ("q1", 105.0),
        ("median", 150.0),
        ("q3", 195.0),
        ("max", 210.0),
    ];
    for (field, value) in wanted {
        assert!((group[field].as_f64().unwrap() - value).abs() < 1e-10, "{field}: {group}");
    }
    let lone = &result["groups"][0];
    assert_eq!(json!([lone["group"], lone["n"], lone["missing"], lone["sd"]]), json!(["drug", 1, 1, null]));
    assert_eq!(
        result["counts"][2],
        json!({"column": "plate", "group": "neg", "level": "1", "n": 2, "share": 0.5})
    );
}

#[test]
fn intervals_rest_on_the_units() {
    let csv = "mouse,arm,y\nm1,a,1\nm1,a,2\nm1,a,3\nm2,a,6\nm2,a,6\nm3,b,7\nm3,b,9\nm4,b,10\nm4,b,12\n";
    let arguments = json!({"x": "arm", "y": "y", "unit": "mouse"});
    let group = &call(csv, "plot_data", arguments.clone())["groups"][0];
    // The mice's means are 2 and 6. R's qt(0.975, 1) is 12.7062047361747.
    assert_eq!(json!([group["n"], group["n_rows"], group["mean"]]), json!([2, 5, 4.0]));
    assert!((group["ci_high"].as_f64().unwrap() - (4.0 + 2.0 * 12.7062047361747)).abs() < 1e-9);
    let layers = &figures(csv, arguments)[0].layers;
    assert!(
        matches!(&layers[0].mark, Mark::Points { points, style: PointStyle::Faint } if points.len() == 5)
    );
    assert_eq!(
        layers[1].mark,
        Mark::Points { points: vec![[0.0, 2.0], [0.0, 6.0]], style: PointStyle::Bold }
    );
    let careless = call(csv, "plot_data", json!({"x": "arm", "y": "y"}));
    assert_eq!(warning(&careless, "rows_not_independent")["suggested_call"]["arguments"]["unit"], "mouse");
}

#[test]
fn whiskers_stop_short_of_an_outlier() {
    let figure = &figures("y\n1\n2\n3\n4\n100\n", json!({"kind": "box", "y": "y"}))[0];
    assert!(
        matches!(&figure.layers[1].mark, Mark::Boxes(boxes) if boxes[0].levels == [1.0, 2.0, 3.0, 4.0, 4.0])
    );
}

#[test]
fn a_value_on_an_edge_is_in_the_bin_that_starts_there() {
    let figure = &figures("y\n0\n0.1\n0.3\n0.3\n0.5\n", json!({"y": "y"}))[0];
    let Mark::Bars(bars) = &figure.layers[0].mark else { panic!("no bars") };
    assert_eq!(bars.iter().map(|bar| bar[1]).collect::<Vec<_>>(), [1.0, 1.0, 0.0, 2.0, 0.0, 1.0]);
}

#[test]
fn many_rows_are_binned_and_none_is_lost() {
    let rows = (0..20_000).map(|row| format!("{},{}.5,{}\n", ["a", "b"][row % 2], row, row * row % 977));
    let figures = figures(
        &("g,x,y\n".to_owned() + &rows.collect::<String>()),
        json!({"x": "x", "y": "y", "facet": "g"}),
    );
    assert_eq!(
        figures.iter().map(|figure| &*figure.title).collect::<Vec<_>>(),
        ["y against x (g a)", "y against x (g b)"]
    );
    let Mark::Bins { bins, .. } = &figures[1].layers[0].mark else { panic!("not binned") };
    assert!(bins.len() < 4000 && bins.iter().map(|bin| bin[2]).sum::<f64>() == 10_000.0);
}

#[test]
#[ignore = "needs R"]
fn r_gives_the_same_numbers() {
    let spread =
        &["n", "missing", "mean", "sd", "sem", "ci_low", "ci_high", "median", "q1", "q3", "min", "max"][..];
    let centre = &["n", "mean", "ci_low", "ci_high", "median"][..];
    let mut script = String::from("pdf(NULL)\n");
    for (tool, arguments, table, fields) in [
        ("summarize_data", json!({"columns": ["y", "well"], "by": ["plate", "kind"]}), "groups$y", spread),
        ("summarize_data", json!({"columns": ["y"]}), "groups$y", spread),
        ("plot_data", json!({"x": "kind", "y": "y", "unit": "plate"}), "groups", centre),
        ("plot_data", json!({"kind": "box", "x": "kind", "y": "y", "facet": "plate"}), "groups", centre),
        (
            "plot_data",
            json!({"kind": "interaction", "x": "kind", "y": "y", "color": "plate"}),
            "groups",
            centre,
        ),
        ("plot_data", json!({"x": "kind", "color": "plate"}), "cbind(n = counts)", &["n"]),
        ("plot_data", json!({"x": "dose", "y": "y", "color": "kind"}), "", &[]),
    ] {
        let result = call(ASSAY, tool, arguments);
        script += result["r_code"].as_str().unwrap();
        for (group, field) in result["groups"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|group| fields.iter().map(move |field| (group, field)))
        {
            let ours = group[field]
                .as_f64()
                .map_or("is.na(x)".into(), |value| format!("all.equal(x, {value}, tolerance = 1e-12)"));
            script += &format!("x <- {table}[{}, \"{field}\"]\nstopifnot({ours})\n", group["group"]);
        }
    }
    script += call(ASSAY, "plot_data", json!({"x": "y"}))["r_code"].as_str().unwrap();
    let Mark::Bars(bars) = &figures(ASSAY, json!({"x": "y"}))[0].layers[0].mark else { panic!("no bars") };
    let heights: Vec<String> = bars.iter().map(|bar| bar[1].to_string()).collect();
    run_in_r("summaries", &format!("{script}stopifnot(all.equal(c(counts), c({})))", heights.join(", ")));
}
