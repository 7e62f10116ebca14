//! Whether a call means the same under a tool's approved form and its served one. This is the rule of `keep_approved`.

mod applicable;
mod overlap;

use applicable::{Applicable, Budget};
pub(crate) use overlap::no_call_fits_both;

use super::snapshot::Definition;
use crate::base::json::Json;

/// Whether arguments meet a schema: see [`Keeper::validate`](crate::guard::Keeper::validate).
pub(crate) type Validate<'v> = &'v mut dyn FnMut(&str, &str, &str) -> Option<bool>;

/// A changed tool that may still be called. Whatever would stop every call has been ruled out: see
/// [`Stops`](super::diff::Stops).
#[derive(Debug)]
pub(crate) struct KeptTool {
    /// The approved form, then the served one.
    forms: [Form; 2],
}

#[derive(Debug)]
struct Form {
    digest: String,
    schema: Json<'static>,
    schema_text: String,
}

impl KeptTool {
    pub fn new(approved: &Definition, served: &Definition) -> Self {
        let form = |tool: &Definition| {
            let schema = tool.json.get("inputSchema").cloned().unwrap_or(Json::Bool(true));
            Form { digest: tool.digest.clone(), schema_text: schema.canonical(), schema }
        };
        Self { forms: [form(approved), form(served)] }
    }

    /// If it cannot tell, the answer is no.
    pub fn allows(&self, arguments: &str, validate: Validate<'_>) -> bool {
        let Ok(parsed @ Json::Object(_)) = Json::parse(arguments.as_bytes()) else { return false };
        let [approved, served] = &self.forms;
        let keeps_meaning = || {
            let budget = Budget::default();
            let [old, new] = [approved, served].map(|form| Applicable::at_root(&form.schema, &budget));
            means_the_same(&parsed, &old?, &new?)
        };
        (approved.schema_text == served.schema_text || keeps_meaning().is_some())
            && self.forms.iter().all(|form| validate(&form.digest, &form.schema_text, arguments) == Some(true))
    }
}

/// `None` if a value, at any depth, names a parameter that only one form has, or leaves out one whose default changed.
fn means_the_same(value: &Json<'_>, old: &Applicable<'_>, new: &Applicable<'_>) -> Option<()> {
    for (index, item) in value.items().iter().enumerate().filter(|(_, item)| item.depth() > 0) {
        means_the_same(item, &old.item(index)?, &new.item(index)?)?;
    }
    if value.as_object().is_none() {
        return Some(());
    }
    let (old_names, new_names) = (old.parameters()?, new.parameters()?);
    let has_same_patterns = old.patterns() == new.patterns();
    for (name, member) in value.members() {
        let is_named = old_names.contains(name);
        (is_named == new_names.contains(name) && (is_named || has_same_patterns)).then_some(())?;
        means_the_same(member, &old.member(name)?, &new.member(name)?)?;
    }
    for name in old_names.intersection(&new_names).filter(|name| value.get(name).is_none()) {
        let (old, new) = (old.member(name)?, new.member(name)?);
        let defaults = old.defaults();
        (defaults == new.defaults()).then_some(())?;
        // The server fills the default in, and then the defaults of whatever that leaves out.
        defaults.values().try_for_each(|default| means_the_same(default, &old, &new))?;
    }
    Some(())
}
