//! The components and bindings of a token, and the overall verdict that follows from them.

use std::collections::BTreeSet;

use super::context::{Context, component_in, has_repeats, same_binding, same_component};
use super::envelope::APPRAISAL;
use super::reason::{Checked, Reason, require};
use super::shapes::STATUSES;
use crate::base::encoding::from_base64url;
use crate::base::hash::sha256_tagged;
use crate::base::json::{Json, object};

pub(super) struct Appraisal<'a> {
    pub token: &'a Json<'a>,
    pub context: &'a Context<'a>,
    pub now: u64,
}

impl<'a> Appraisal<'a> {
    /// The composite status, which is derived here and never taken from the token.
    pub fn verify(&self) -> Checked<&'static str> {
        self.check_declared()?;
        let mut delegated = Vec::new();
        for component in self.components() {
            self.check_component(component)?;
            if self.is_delegated(component)? {
                delegated.push(component.text("component_id"));
            }
        }
        self.bindings().iter().try_for_each(|binding| self.check_binding(binding))?;

        let required = self.required_components();
        let expiry = self.token.integer("exp");
        let mut bounded = required.iter().filter_map(|id| self.component(id)).chain(self.bindings());
        // With `now` before the expiry, this also rules out a component that has expired.
        require(bounded.all(|part| expiry <= part.integer("fresh_until")), Reason::ExpiryExceedsEvidence)?;

        let status = self.composite_status(&required, &delegated);
        let derived = object! {
            "status" => status,
            "required_components" => required.into_iter().map(Json::from).collect::<Json<'_>>(),
            "policy" => self.context.json.at("policy").clone(),
            "fresh_until" => expiry,
        };
        require(*self.token.at("composite_appraisal") == derived, Reason::CompositeInconsistent)?;
        Ok(status)
    }

    fn components(&self) -> &'a [Json<'a>] {
        self.token.at("components").items()
    }

    fn bindings(&self) -> &'a [Json<'a>] {
        self.token.at("bindings").items()
    }

    fn component(&self, id: &str) -> Option<&'a Json<'a>> {
        component_in(self.components(), id)
    }

    fn ends(&self, binding: &Json<'_>) -> Option<[&'a Json<'a>; 2]> {
        Some([self.component(binding.text("source"))?, self.component(binding.text("target"))?])
    }

    fn check_declared(&self) -> Checked {
        let all_among = |items: &[Json<'_>], known: &[Json<'_>], same: fn(&Json<'_>, &Json<'_>) -> bool| {
            items.iter().all(|item| known.iter().any(|other| same(item, other)))
        };
        require(!has_repeats(self.components(), same_component), Reason::DuplicateComponent)?;
        require(
            all_among(self.components(), self.context.requirements(), same_component),
            Reason::UndeclaredComponent,
        )?;
        require(!has_repeats(self.bindings(), same_binding), Reason::DuplicateBinding)?;
        require(
            all_among(self.bindings(), self.context.binding_requirements(), same_binding),
            Reason::UndeclaredBinding,
        )
    }

    pub fn breaks_pin(&self, component: &Json<'_>) -> bool {
        self.context.pin(component.text("component_id")).is_some_and(|pin| pin != component.text("observed_digest"))
    }

    fn check_component(&self, component: &Json<'_>) -> Checked {
        let requirement =
            self.context.requirement(component.text("component_id")).ok_or(Reason::UndeclaredComponent)?;
        let (appraised_at, fresh_until) = (component.integer("appraised_at"), component.integer("fresh_until"));
        let evidence = component.at("evidence_refs").items();
        require(component.text("component_type") == requirement.text("component_type"), Reason::ComponentTypeMismatch)?;
        require(!self.breaks_pin(component), Reason::ComponentObservationMismatch)?;
        require(component.text("instance") == self.token.text("instance"), Reason::MixedInstance)?;
        require(appraised_at <= self.token.integer("iat") && appraised_at < fresh_until, Reason::ComponentInterval)?;
        require(fresh_until <= appraised_at + requirement.integer("maximum_age_seconds"), Reason::ComponentAgeBound)?;
        require(
            !evidence.is_empty() || !matches!(component.text("status"), "affirming" | "warning"),
            Reason::EvidenceMissing,
        )?;
        require(
            evidence.iter().all(|item| item.text("profile") == component.text("profile")),
            Reason::EvidenceProfileMismatch,
        )
    }

    /// Whether a trusted appraiser, competent for this component, signed it.
    fn is_delegated(&self, component: &Json<'_>) -> Checked<bool> {
        let Some(encoded) = component.at("appraisal").as_str() else { return Ok(false) };
        let authority = component.text("authority");
        require(authority != self.token.text("iss"), Reason::AppraisalUnexpected)?;
        let envelope = from_base64url(encoded).ok_or(Reason::AppraisalMalformed)?;
        let opened = APPRAISAL.open(&envelope).map_err(|_| Reason::AppraisalMalformed)?;
        let appraiser = self.context.signer("trusted_appraisers", "authority", authority, &opened);
        let Some(appraiser) = appraiser.filter(|appraiser| appraiser.is_trusted_at(self.now)) else { return Ok(false) };
        require(opened.is_signed_by(&appraiser.key), Reason::AppraisalSignatureInvalid)?;
        let mut bare = component.clone();
        bare.take("appraisal");
        require(
            opened.claims.text("iss") == authority && *opened.claims.at("component") == bare,
            Reason::AppraisalMismatch,
        )?;
        Ok(appraiser.entry.at("profiles").items().contains(component.at("profile"))
            && appraiser.entry.at("component_types").items().contains(component.at("component_type")))
    }

    fn check_binding(&self, binding: &Json<'_>) -> Checked {
        let Some([source, target]) = self.ends(binding) else { return Ok(()) };
        let method = binding.text("method");
        let preimage =
            object! { "method" => method, "source" => source.clone(), "target" => target.clone() }.canonical();
        require(binding.text("digest") == sha256_tagged(preimage.as_bytes()), Reason::BindingDigestMismatch)?;
        let limit = source.integer("fresh_until").min(target.integer("fresh_until"));
        require(binding.integer("fresh_until") <= limit, Reason::BindingInterval)?;
        let evidence = |end: &'a Json<'a>| end.at("evidence_refs").items().iter().map(|item| item.text("digest"));
        let shares_evidence = evidence(source).any(|digest| evidence(target).any(|other| other == digest));
        require(method != "same-evidence-v1" || shares_evidence, Reason::BindingEvidenceDisjoint)
    }

    fn required_components(&self) -> Vec<&'a str> {
        let marked = self.context.requirements().iter().filter(|requirement| requirement.at("required").is_true());
        let bound = self
            .context
            .binding_requirements()
            .iter()
            .flat_map(|binding| [binding.text("source"), binding.text("target")]);
        let mut ids = BTreeSet::new();
        ids.extend(marked.map(|requirement| requirement.text("component_id")).chain(bound));
        ids.into_iter().collect()
    }

    fn component_status(&self, id: &str, delegated: &[&str]) -> &'a str {
        let (Some(component), Some(requirement)) = (self.component(id), self.context.requirement(id)) else {
            return "missing";
        };
        let accepted = requirement.at("accepted_profiles").items().contains(component.at("profile"))
            && requirement.at("accepted_authorities").items().contains(component.at("authority"))
            && (component.text("authority") == self.token.text("iss") || delegated.contains(&id));
        if accepted { component.text("status") } else { "unverifiable" }
    }

    fn composite_status(&self, required: &[&str], delegated: &[&str]) -> &'static str {
        let of_bindings = self.context.binding_requirements().iter().map(|wanted| {
            let binding =
                self.bindings().iter().find(|binding| same_binding(binding, wanted) && self.ends(binding).is_some());
            binding.map_or("missing", |binding| binding.text("status"))
        });
        let allows_warnings = self.context.json.at("requirements").at("allow_warnings").is_true();
        let yielded: Vec<&str> = (required.iter().map(|id| self.component_status(id, delegated)).chain(of_bindings))
            .map(|status| if status == "warning" && !allows_warnings { "contraindicated" } else { status })
            .collect();
        STATUSES.into_iter().find(|status| yielded.contains(status)).unwrap_or("missing")
    }
}
