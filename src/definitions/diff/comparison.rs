//! What the changes of one server share while they are worked out.

use super::details::MAX_IN_COMPARISON;
use super::{Change, Risk, Severity, Stops};
use crate::base::json::Json;
use crate::definitions::budget::{Budget, STEPS_PER_DETAIL, steps_to_compare};
use crate::definitions::scan::{ScanRule, Scanner, sorted};

/// One comparison of a server's definitions with older ones.
pub(crate) struct Comparison {
    /// How many more details it may list.
    pub room: usize,
    budget: Budget,
    tools: Vec<String>,
    /// Most comparisons find no change, and never need one.
    scanner: Option<Scanner>,
}

impl Comparison {
    /// `tools` are the names that the server has, or had. Its text may steer those freely.
    pub fn among<'n>(tools: impl IntoIterator<Item = &'n str>) -> Self {
        Self {
            room: MAX_IN_COMPARISON,
            budget: Budget::ALONE,
            tools: tools.into_iter().map(Into::into).collect(),
            scanner: None,
        }
    }

    /// The same, with another budget than [`Budget::ALONE`].
    pub fn within(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Whether the budget still covers comparing one change. If so, that is spent.
    pub(super) fn affords(&mut self, old: Option<&Json<'_>>, new: &Json<'_>) -> bool {
        self.budget.spend(|| steps_to_compare(old, new))
    }

    /// Whether the budget covered the details that a comparison has just found. Only then is their number known.
    pub(super) fn afforded_details(&mut self, count: usize) -> bool {
        self.budget.spend(|| count.saturating_mul(STEPS_PER_DETAIL))
    }

    /// Adds what a scan finds in the new form and not in the old one. `None` if the budget does not cover that.
    pub(super) fn scanned(&mut self, mut change: Change, old: Option<&Json<'_>>, new: &Json<'_>) -> Option<Change> {
        let scanner = self.scanner.get_or_insert_with(|| Scanner::among(self.tools.iter().map(String::as_str)));
        scanner.budget = self.budget;
        let mut findings = match old {
            Some(old) => scanner.scan_change(change.kind, &change.name, old, new),
            None => scanner.scan(change.kind, &change.name, new),
        };
        self.budget = scanner.budget;
        if self.budget.is_spent() {
            return None;
        }
        // The change has these as details already.
        findings.retain(|finding| finding.rule != ScanRule::HiddenCharacters);
        if findings.iter().any(|finding| finding.is_high()) {
            (change.risk, change.severity) = (Risk::High, change.severity.max(Severity::Major));
            change.stops = if change.kind.is_called() { Stops::All } else { change.stops };
        }
        change.findings = sorted(None, findings);
        Some(change)
    }
}

#[cfg(test)]
mod tests {
    use std::borrow::Cow;

    use super::*;
    use crate::definitions::diff::{Rule, smallest_change};
    use crate::definitions::snapshot::{Definition, Kind};

    fn tool_with(parameters: usize) -> Definition {
        let properties: Vec<String> = (0..parameters).map(|index| format!(r#""p{index}":{{}}"#)).collect();
        let text = format!(r#"{{"name":"a","inputSchema":{{"properties":{{{}}}}}}}"#, properties.join(","));
        Definition::new(Kind::Tool, Json::parse(text.as_bytes()).unwrap()).unwrap()
    }

    #[test]
    fn each_difference_counts_against_the_budget() {
        let (old, new) = (tool_with(1000), tool_with(0));
        let first_rule_with_room_for = |details: usize| {
            let budget = Budget::NONE.and(steps_to_compare(Some(&old.json), &new.json)).and(details * STEPS_PER_DETAIL);
            let comparison = &mut Comparison::among([]).within(budget);
            smallest_change(Kind::Tool, "a", [(&old, Cow::Borrowed(&new))], comparison).unwrap().details[0].rule
        };
        assert_eq!(first_rule_with_room_for(900), Rule::TooCostly);
        assert_eq!(first_rule_with_room_for(1100), Rule::ParameterRemoved);
    }
}
