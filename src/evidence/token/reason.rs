//! Why a token or a holder proof is refused.

use crate::base::coded::coded_enum;

coded_enum! {
    /// The first check that failed, under the TRACE specification's reason code.
    Reason,
    /// The same in a sentence.
    in_words;

    InputInvalid "input_invalid" "The token, proof or context cannot be read at all."
    ContextInvalid "context_configuration_invalid" "The context is not valid."
    IssuerConfigurationInvalid "issuer_configuration_invalid" "An entry of trusted_issuers is not valid."
    AppraiserConfigurationInvalid "appraiser_configuration_invalid" "An entry of trusted_appraisers is not valid."
    TimeInvalid "verification_inputs_invalid" "The time is not a whole number of seconds from 0 up."
    EnvelopeSize "envelope_size" "The envelope is longer than 65536 bytes."
    MalformedEnvelope "malformed_envelope" "The envelope is not CBOR."
    NoncanonicalCbor "noncanonical_cbor" "The envelope is not in CBOR's one canonical form."
    EnvelopeTag "envelope_tag" "The envelope is not tagged as COSE_Sign1."
    EnvelopeStructure "envelope_structure" "The envelope does not have the four parts of COSE_Sign1."
    ProtectedHeaders "protected_headers" "The headers or the signature's length are not those of this kind of object."
    MalformedPayload "malformed_payload" "The payload is not JSON of the expected shape."
    DuplicateJsonKey "duplicate_json_key" "The payload has one name twice in an object."
    NoncanonicalPayload "noncanonical_payload" "The payload is not in RFC 8785 form."
    IssuerUntrusted "issuer_untrusted" "No trusted issuer has this name and key."
    IssuerExpired "issuer_expired" "The issuer is not trusted at this time."
    SignatureInvalid "signature_invalid" "The signature does not verify."
    HolderKeyInvalid "holder_key_invalid" "The holder's key is not a usable Ed25519 key."
    IssuerHolderSameKey "issuer_holder_same_key" "The holder's key is the issuer's own."
    TokenLifetime "token_lifetime" "The token's lifetime is empty, or longer than the context allows."
    TokenExpiredOrFuture "token_expired_or_future" "The token has expired, or is not valid yet."
    ExpiryExceedsCredential "expiry_exceeds_credential" "The token outlives its issuer's trust or the agent's manifest."
    AudienceMismatch "audience_mismatch" "The token is meant for another relying party."
    SubjectOrInstanceMismatch "subject_or_instance_mismatch" "The token is about another agent or instance."
    ManifestMismatch "manifest_mismatch" "The token is about another agent manifest."
    ContextMismatch "context_mismatch" "The token answers another question."
    PolicyMismatch "policy_mismatch" "The token was issued under another policy."
    StatusUnavailable "status_unavailable" "The revocation check could not be made."
    StatusNotActive "status_not_active" "The revocation check says that the agent is not active."
    DuplicateComponent "duplicate_component" "Two components have one id."
    UndeclaredComponent "undeclared_component" "A component is not among the requirements."
    DuplicateBinding "duplicate_binding" "A binding occurs twice."
    UndeclaredBinding "undeclared_binding" "A binding is not among the requirements."
    ComponentTypeMismatch "component_type_mismatch" "A component is of another type than required."
    ComponentObservationMismatch "component_observation_mismatch" "A component's observed digest is not the pinned one."
    MixedInstance "mixed_instance" "A component belongs to another instance."
    ComponentInterval "component_interval" "A component was appraised after the token was issued, or was never fresh."
    ComponentAgeBound "component_age_bound" "A component claims to stay fresh for longer than allowed."
    EvidenceMissing "evidence_missing" "A component is affirmed without evidence."
    EvidenceProfileMismatch "evidence_profile_mismatch" "A component's evidence is of another profile."
    AppraisalUnexpected "component_appraisal_unexpected" "A component carries an appraisal from the issuer itself."
    AppraisalMalformed "component_appraisal_malformed" "A component's appraisal cannot be opened."
    AppraisalSignatureInvalid "component_appraisal_signature_invalid" "A component's appraisal has a bad signature."
    AppraisalMismatch "component_appraisal_mismatch" "A component differs from what its appraiser signed."
    BindingDigestMismatch "binding_digest_mismatch" "A binding does not cover its two components."
    BindingInterval "binding_interval" "A binding outlives one of its components."
    BindingEvidenceDisjoint "binding_evidence_disjoint" "Components bound by their evidence share none."
    ExpiryExceedsEvidence "expiry_exceeds_evidence" "The token outlives a required component or a binding."
    CompositeInconsistent "composite_inconsistent" "The token's overall verdict does not follow from its parts."
    KeyIdMismatch "key_id_mismatch" "The proof is not from the token's holder."
    HolderProofBinding "holder_proof_binding" "The proof answers another challenge or belongs to another token."
    HolderProofExpired "holder_proof_expired" "The proof is outside its challenge's time, or outlives the token."
}

pub(super) type Checked<T = ()> = Result<T, Reason>;

pub(super) fn require(holds: bool, otherwise: Reason) -> Checked {
    if holds { Ok(()) } else { Err(otherwise) }
}
