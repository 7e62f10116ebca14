//! The words of the dialog that `--ask` puts before a person. Hosts show it as plain text.

use crate::base::hidden::{quote, reveal_line};
use crate::base::json::{Json, object};
use crate::definitions::diff::{Change, Detail, Risk};

/// Hosts show a dialog in one piece. Past about two screens nobody reads it, and so nobody should approve it.
pub(super) const MAX_CHARACTERS: usize = 6000;
/// The member of the person's answer.
pub(super) const ANSWER: &str = "approve";

/// A change with every new word in it. The server's own text is in quotes on one line, so it cannot pass for ours.
pub(super) fn describe(change: &Change) -> String {
    let heading = format!("{} {}:", change.kind.as_str(), quote(&change.name));
    change.details.iter().fold(heading, |text, detail| text + "\n" + &describe_detail(detail))
}

fn describe_detail(detail: &Detail) -> String {
    let place = if detail.pointer.is_empty() { String::new() } else { format!("{}: ", reveal_line(&detail.pointer)) };
    let side = |label: &str, value: &Option<Json<'_>>| {
        let shown = value.as_ref().filter(|_| detail.risk > Risk::Low);
        shown.map_or(String::new(), |value| format!("\n    {label}: {}", reveal_line(&value.canonical())))
    };
    format!("  - {place}{}{}{}", detail.message, side("was", &detail.before), side("now", &detail.after))
}

/// The `params` of an `elicitation/create` that offers these changes. `left` is how many more are withheld.
pub(super) fn offer(server: &str, changes: &[String], left: usize) -> Json<'static> {
    let rest = if left > 0 {
        format!("\n\n{left} more can be reviewed only in a terminal, with: defseal status")
    } else {
        String::new()
    };
    let message = format!(
        "defseal has withheld what the server {} changed since you approved it. The model does not read this.\n\n{}{rest}",
        quote(server),
        changes.join("\n")
    );
    // Some hosts accept a form with no fields by themselves, so an approval needs a box that the person ticks.
    let tick = object! { "type" => "boolean", "title" => "Approve what is shown", "default" => false };
    let required = Json::Array(vec![ANSWER.into()]);
    let form = object! { "type" => "object", "properties" => object! { ANSWER => tick }, "required" => required };
    object! { "message" => message, "requestedSchema" => form }
}

/// The same for a change that can be approved only in a terminal.
pub(super) fn notice(server: &str, change: &Change) -> Json<'static> {
    let found = change.findings.iter().find(|finding| finding.is_high()).map(|finding| &finding.message);
    let graded = change.details.iter().find(|detail| detail.risk == Risk::High).map(|detail| &detail.message);
    let reason = match found.or(graded) {
        Some(message) => format!("It is a high risk: {message}"),
        None => "It is too long to review here.".to_owned(),
    };
    let message = format!(
        "defseal has withheld the {} {} of the server {}, which is not as you approved it. {reason}\n\nTo review it, run this in a terminal: defseal status",
        change.kind.as_str(),
        quote(&change.name),
        quote(server),
    );
    object! { "message" => message, "requestedSchema" => object! { "type" => "object", "properties" => object! {} } }
}
