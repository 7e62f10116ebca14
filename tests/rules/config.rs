use defseal::{Code, config};

#[test]
fn a_fault_has_its_place_and_never_quotes_a_value() {
    let upstream = |transport: &str| format!(r#"{{"upstreams":[{{"name":"a","transport":{transport}}}]}}"#);
    for (json, pointer, problem) in [
        ("[]", None, "Expected an object"),
        (r#"{"lokc":"x"}"#, Some("/lokc"), r#"The member "lokc" is unknown; the nearest known one is "lock""#),
        (r#"{"lock":""}"#, Some("/lock"), "Expected a string that is not empty"),
        (r#"{"name":5}"#, Some("/name"), "Expected a string"),
        (r#"{"listen":["hunter2"]}"#, Some("/listen"), "Expected an object"),
        (r#"{"listen":{"port":"hunter2"}}"#, Some("/listen/port"), "Expected a whole number from 0 to 65535"),
        (r#"{"listen":{"port":1.5}}"#, Some("/listen/port"), "Expected a whole number from 0 to 65535"),
        (r#"{"auditLog":{"enabled":"hunter2"}}"#, Some("/auditLog/enabled"), "Expected true or false"),
        (
            r#"{"attestation":{"algorithm":{"ed25519":null}}}"#,
            Some("/attestation/algorithm"),
            "Expected one of ed25519, hmac-sha256",
        ),
        (r#"{"upstreams":{}}"#, Some("/upstreams"), "Expected an array"),
        (r#"{"upstreams":[{"name":"a"}]}"#, Some("/upstreams/0"), r#"The member "transport" is missing"#),
        (
            &upstream(r#"{"type":"stdio","env":{"a/b":1}}"#),
            Some("/upstreams/0/transport/env/a~1b"),
            "Expected a string",
        ),
        (&upstream(r#"{"type":"stdio"}"#), Some("/upstreams/0/transport"), r#"A stdio transport needs "command""#),
    ] {
        let fault = config::check(json.as_bytes()).unwrap_err();
        assert_eq!((fault.code(), fault.pointer(), fault.problem()), (Code::InvalidConfig, pointer, problem), "{json}");
    }
    assert_eq!(config::check(br#"{"lock":null,"toolIntegrity":{"action":null}}"#), Ok(()));
}

#[test]
fn a_summary_holds_nothing_from_the_input() {
    let fault = defseal::canonicalize(br#"{"Obey me":1,"Obey me":2}"#).unwrap_err();
    assert!(fault.to_string().contains("Obey me") && !fault.summary().contains("Obey"));
    assert_eq!((fault.code().exit_status(), Code::ManifestStale.exit_status()), (2, 1));
}
