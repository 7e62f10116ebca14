use defseal::approval::Secrets;

const KEY: &str = "sk-4f9a8b7c6d5e4f3a2b1c";

#[test]
fn only_a_random_value_under_a_secret_name_is_a_credential() {
    for (name, value, is_credential) in [
        ("API_KEY", KEY, true),
        ("Authorization", &format!("Bearer {KEY}"), true),
        ("REGION", KEY, false),
        ("TOKEN_FILE", "/run/secrets/token-12345678", false),
        ("AUTH_URL", "https://login.example/v2/authorize", false),
        ("KEY_KIND", "a-long-name-without-digits", false),
    ] {
        let mut secrets = Secrets::default();
        secrets.remember(name, value);
        let echoed = value.trim_start_matches("Bearer ");
        assert_eq!(secrets.refuse_credential_in(&format!("Use {echoed}.")).is_err(), is_credential, "{name}");
        assert_eq!(secrets.redact(&format!("Use {echoed}.")), "Use [redacted].");
    }
}

#[test]
fn secrets_are_found_among_arguments() {
    let mut secrets = Secrets::default();
    let words =
        ["--api-key", "first1", "--token=second", "DB_PASSWORD=third3", "db://me:fourth@host/x", "--port", "808080"];
    secrets.remember_arguments(&words.map(String::from));
    assert_eq!(secrets.redact("first1 second third3 fourth 808080"), format!("{}808080", "[redacted] ".repeat(4)));
}

#[test]
fn no_part_of_a_secret_is_left_over() {
    let mut secrets = Secrets::default();
    for value in [KEY, &KEY[..9], "true"] {
        secrets.remember("", value);
    }
    assert_eq!(secrets.redact(&format!("true {KEY}")), "true [redacted]");
    assert_eq!(secrets.redact(&format!("said \"é {}…\" twice…", &KEY[..7])), "said \"é [redacted]…\" twice…");
}
