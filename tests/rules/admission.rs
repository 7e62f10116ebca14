use defseal::Code;
use defseal::admission::{Admission, Caller, Entrance};
use defseal::config::Config;

fn entrance(listen: &str) -> defseal::Result<Entrance> {
    Entrance::new(Config::parse(format!(r#"{{"listen":{listen}}}"#).as_bytes())?.listen.unwrap())
}

fn admit(listen: &str, method: &str, headers: &[(&str, &str)]) -> Admission {
    let headers = headers.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    entrance(listen).unwrap().admit(method, &headers)
}

fn verdict(listen: &str, method: &str, headers: &[(&str, &str)]) -> String {
    serde_json::to_value(admit(listen, method, headers)).unwrap()["verdict"].as_str().unwrap().to_owned()
}

#[test]
fn a_web_page_cannot_reach_a_gateway_on_loopback() {
    for (host, origin, expected) in [
        ("127.0.0.1:3100", None, "admitted"),
        ("[::1]:3100", Some("http://[::1]:3100"), "admitted"),
        ("rebound.example:3100", None, "forbidden"),
        ("127.0.0.1.example", None, "forbidden"),
        ("localhost:3100", Some("http://localhost:8080"), "forbidden"),
        ("localhost:3100", Some("null"), "forbidden"),
    ] {
        let headers: Vec<_> = [("host", host)].into_iter().chain(origin.map(|origin| ("origin", origin))).collect();
        assert_eq!(verdict("{}", "POST", &headers), expected, "{host} {origin:?}");
    }
    let listen = r#"{"allowedOrigins":["https://app.example"],"allowedHosts":["Proxy.example"]}"#;
    let headers = [("host", "proxy.example:443"), ("origin", "https://app.example")];
    assert_eq!([verdict(listen, "OPTIONS", &headers), verdict(listen, "POST", &headers)], ["preflight", "admitted"]);
}

#[test]
fn the_network_needs_a_token() {
    assert_eq!(entrance(r#"{"host":"0.0.0.0"}"#).err().unwrap().code(), Code::CannotListen);
    let listen = r#"{"host":"0.0.0.0","bearerToken":"sesame"}"#;
    for (given, expected) in [("bearer  sesame", "admitted"), ("Bearer sesam", "anonymous"), ("sesame", "anonymous")] {
        assert_eq!(verdict(listen, "POST", &[("host", "any.example"), ("authorization", given)]), expected);
    }
}

#[test]
fn callers_are_kept_apart_and_the_gateways_token_goes_no_further() {
    let caller = |listen: &str, authorization, user| -> Caller {
        match admit(listen, "POST", &[("host", "localhost"), ("authorization", authorization), ("x-user", user)]) {
            Admission::Admitted { caller, .. } => caller,
            other => panic!("{other:?}"),
        }
    };
    let listen = r#"{"principalHeader":"X-User"}"#;
    let first = caller(listen, "Bearer a", "one");
    assert_eq!(first, caller(listen, "Bearer a", "one"));
    assert_ne!(first.key, caller(listen, "Bearer b", "one").key);
    assert_ne!(first.key, caller(listen, "Bearer a", "two").key);
    assert_eq!(caller(r#"{"bearerToken":"a"}"#, "Bearer a", "one").authorization, None);
}
