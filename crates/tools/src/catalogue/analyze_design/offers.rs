//! What is likely to follow an analysis.

use serde_json::json;
use yates_design::doe::{
    Levels, ModelOrder,
    analysis::{Analysis, Basis, Verdict},
};
use yates_protocol::{Offer, ToolCall};

use super::Output;

impl Output {
    pub(super) fn proposal_offer(&self, result_id: &str) -> Offer {
        // The result's design holds the goals.
        let intent = if self.best.is_some() { "optimize" } else { "learn" };
        Offer {
            label: "Propose the next runs".into(),
            call: ToolCall::new("propose_and_decide", json!({"result_id": result_id, "intent": intent})),
            ready: self.responses.iter().any(|it| it.goal.is_some()),
        }
    }

    /// If the centre runs show a curve, how many more would say well which factors bend.
    pub(super) fn runs_for_curve(&self) -> Option<usize> {
        let ranges = self.design.space().factors.iter().filter(|it| it.is_continuous()).count();
        self.analyses().any(Analysis::is_curved).then_some((2 * ranges).clamp(4, 100))
    }

    pub(super) fn curve_offer(&self, result_id: &str) -> Option<Offer> {
        let arguments = json!({"result_id": result_id, "intent": "learn", "n_add": self.runs_for_curve()?});
        Some(Offer {
            label: "Add runs to find the curve".into(),
            call: ToolCall::new("propose_and_decide", arguments),
            ready: true,
        })
    }

    /// After a screen, the factors that a response surface should be mapped in.
    pub(super) fn worth_mapping(&self) -> Vec<usize> {
        let space = self.design.space();
        let is_screen = |it: &Analysis| {
            it.model != Basis::Order(ModelOrder::Quadratic) && it.verdict != Verdict::Untested
        };
        // A factor that could not be tested has not been ruled out.
        let may_matter = |it: &Analysis, place: &usize| {
            let untested =
                it.effects.iter().filter(|effect| it.verdict == Verdict::Signal && !effect.test.exists());
            it.findings().chain(untested).any(|effect| effect.factors.contains(place))
        };
        let is_active = |place: &usize| self.analyses().any(|it| may_matter(it, place));
        let active: Vec<usize> = (0..space.factors.len()).filter(is_active).collect();
        let can_bend =
            !space.is_mixture() && active.iter().any(|&place| space.factors[place].is_continuous());
        // A constraint can be kept only with all of its factors.
        let stays = |place: &usize| {
            active.contains(place) || space.constraints.iter().any(|it| it.weights[*place] != 0.0)
        };
        (0..space.factors.len())
            .filter(stays)
            .filter(|_| can_bend && self.analyses().all(is_screen))
            .collect()
    }

    pub(super) fn surface_offer(&self) -> Option<Offer> {
        let (space, active) = (self.design.space(), Some(self.worth_mapping()).filter(|it| !it.is_empty())?);
        let factor = |&place: &usize| {
            let factor = &space.factors[place];
            match factor.levels {
                Levels::Range(low, high) => json!({"name": factor.name, "low": low, "high": high}),
                _ => {
                    json!({"name": factor.name, "levels": factor.settings().iter().map(|&it| factor.label(it)).collect::<Vec<_>>()})
                }
            }
        };
        let mut arguments = json!({
            "goal": "optimization",
            "factors": active.iter().map(factor).collect::<Vec<_>>(),
            "responses": self.design.responses.iter().map(|it| &it.name).collect::<Vec<_>>(),
        });
        if !space.constraints.is_empty() {
            arguments["constraints"] = space.constraints.iter().map(|it| it.text.as_str()).collect();
        }
        Some(Offer {
            label: "Map the factors that matter".into(),
            call: ToolCall::new("recommend", arguments),
            ready: false,
        })
    }
}
