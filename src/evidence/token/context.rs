//! The relying party's context, from which all trust comes.

use super::envelope::Opened;
use super::reason::Reason;
use super::shapes;
use crate::base::encoding::from_base64url;
use crate::base::json::Json;
use crate::base::shape::Shape;
use crate::{Code, Error, Result};

pub(super) struct Context<'a> {
    pub json: Json<'a>,
    /// A component's id and the digest that the caller's own catalog gives it, in place of the context's pin.
    pub held_pin: Option<(String, String)>,
}

/// A trusted issuer or appraiser.
pub(super) struct Signer<'c> {
    pub entry: &'c Json<'c>,
    pub key: Vec<u8>,
}

impl<'a> Context<'a> {
    pub fn read(json: &'a [u8]) -> std::result::Result<Self, (Reason, Error)> {
        let json = Json::parse(json).map_err(|fault| (Reason::InputInvalid, fault))?;
        let context = Self { json, held_pin: None };
        context.check().map_err(|fault| (Reason::ContextInvalid, fault))?;
        context
            .check_signers("trusted_issuers", shapes::ISSUER)
            .map_err(|fault| (Reason::IssuerConfigurationInvalid, fault))?;
        context
            .check_signers("trusted_appraisers", shapes::APPRAISER)
            .map_err(|fault| (Reason::AppraiserConfigurationInvalid, fault))?;
        Ok(context)
    }

    fn check(&self) -> Result<()> {
        shapes::CONTEXT.check(&self.json, Code::InvalidConfig)?;
        let refuse = |problem| Err(Error::new(Code::InvalidConfig, problem).at("/requirements"));
        if has_repeats(self.requirements(), same_component) || has_repeats(self.binding_requirements(), same_binding) {
            return refuse("A component or a binding is required twice");
        }
        let joins_two = |binding: &Json<'_>| {
            let ends = [binding.text("source"), binding.text("target")];
            ends.first() != ends.last() && ends.iter().all(|end| self.requirement(end).is_some())
        };
        if !self.binding_requirements().iter().all(joins_two) {
            return refuse("A binding does not join two different components of the requirements");
        }
        Ok(())
    }

    fn check_signers(&self, list: &str, shape: Shape) -> Result<()> {
        for (index, entry) in self.json.at(list).items().iter().enumerate() {
            let place = format!("/{list}/{index}");
            shape.check(entry, Code::InvalidConfig).map_err(|fault| fault.below(&place))?;
            if entry.integer("valid_from") >= entry.integer("valid_until") {
                return Err(Error::new(Code::InvalidConfig, "valid_from is not before valid_until").at(place));
            }
        }
        Ok(())
    }

    pub fn requirements(&self) -> &[Json<'a>] {
        self.json.at("requirements").at("components").items()
    }

    pub fn binding_requirements(&self) -> &[Json<'a>] {
        self.json.at("requirements").at("bindings").items()
    }

    pub fn requirement(&self, id: &str) -> Option<&Json<'a>> {
        component_in(self.requirements(), id)
    }

    pub fn pin(&self, id: &str) -> Option<&str> {
        match &self.held_pin {
            Some((component, digest)) if component == id => Some(digest),
            _ => self.requirement(id)?.at("expected_observed_digest").as_str(),
        }
    }

    /// The first entry of `list` whose `label` is `name` and whose key the envelope names.
    pub fn signer(&self, list: &str, label: &str, name: &str, envelope: &Opened<'_>) -> Option<Signer<'_>> {
        let named = self.json.at(list).items().iter().filter(|entry| entry.text(label) == name);
        named
            .filter_map(|entry| Some(Signer { entry, key: from_base64url(entry.text("public_b64url"))? }))
            .find(|signer| envelope.names_key(&signer.key))
    }
}

impl Signer<'_> {
    pub fn is_trusted_at(&self, now: u64) -> bool {
        (self.entry.integer("valid_from")..self.entry.integer("valid_until")).contains(&now)
    }
}

pub(super) fn component_in<'l, 'a>(list: &'l [Json<'a>], id: &str) -> Option<&'l Json<'a>> {
    list.iter().find(|component| component.text("component_id") == id)
}

pub(super) fn same_component(left: &Json<'_>, right: &Json<'_>) -> bool {
    left.text("component_id") == right.text("component_id")
}

pub(super) fn same_binding(left: &Json<'_>, right: &Json<'_>) -> bool {
    ["source", "target", "relationship", "method"].iter().all(|part| left.text(part) == right.text(part))
}

/// Whether two items are the same. It takes quadratic time, which is fine for lists of at most 128 items.
pub(super) fn has_repeats(list: &[Json<'_>], same: fn(&Json<'_>, &Json<'_>) -> bool) -> bool {
    list.iter().enumerate().any(|(index, item)| list.iter().take(index).any(|earlier| same(earlier, item)))
}
