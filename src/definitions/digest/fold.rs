//! Folds the digests of tools into the digest of their catalog.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::{CatalogDigest, Finding, FindingCode, Profile};
use crate::base::hash::{sha256_hex, sha256_tagged};
use crate::definitions::catalog::name_or_default;

const MAX_KEY: usize = 128;
const KEPT_OF_LONG_KEY: usize = 96;
const MAX_LINES: usize = 500;

/// The key under which a tool of this name stands in a catalog's digest.
pub fn tool_key(name: &str) -> String {
    const PREFIX: &str = "tool:";
    let name = name_or_default(Some(name));
    let mut key = String::with_capacity(PREFIX.len() + name.len().min(MAX_KEY));
    key.push_str(PREFIX);
    for byte in name.bytes().take(MAX_KEY + 1) {
        if byte.is_ascii_graphic() && byte != b'%' && byte != b'=' {
            key.push(char::from(byte));
        } else {
            let _ = write!(key, "%{byte:02X}");
        }
    }
    if key.len() > PREFIX.len() + MAX_KEY {
        key.truncate(PREFIX.len() + KEPT_OF_LONG_KEY);
        key.push('~');
        key.extend(sha256_hex(name.as_bytes()).chars().take(16));
    }
    key
}

pub(crate) struct Fold<'t> {
    profile: Profile,
    by_key: BTreeMap<String, Group<'t>>,
}

struct Group<'t> {
    name: &'t str,
    digests: Vec<String>,
    imprecise: bool,
}

impl<'t> Fold<'t> {
    pub fn new(profile: Profile) -> Self {
        Self { profile, by_key: BTreeMap::new() }
    }

    pub fn add(&mut self, name: &'t str, digest: String, imprecise: bool) {
        let group = self.by_key.entry(tool_key(name)).or_insert_with(|| Group { name, digests: Vec::new(), imprecise });
        group.digests.push(digest);
        group.imprecise |= imprecise;
    }

    pub fn finish(self) -> CatalogDigest {
        let profile = self.profile;
        let labelled = |kind: &str, lines: &[String]| {
            profile.digest_of(format!("{}.{kind}\n{}", profile.label(), lines.join("\n")).as_bytes())
        };
        let mut findings = Vec::new();
        let mut tools = BTreeMap::new();
        let mut lines = Vec::with_capacity(self.by_key.len());
        for (key, mut group) in self.by_key {
            let mut report = |code| findings.push(Finding { code, tool: group.name.to_owned() });
            if group.imprecise {
                report(FindingCode::ImpreciseInteger);
            }
            let digest = if group.digests.len() > 1 {
                report(FindingCode::DuplicateName);
                group.digests.sort();
                labelled("duplicates", &group.digests)
            } else {
                group.digests.pop().unwrap_or_default()
            };
            lines.push([&key, "=", &digest].concat());
            tools.insert(key, digest);
        }
        if lines.len() > MAX_LINES {
            let overflow = labelled("overflow", &lines.split_off(MAX_LINES));
            lines.push(format!("tools:overflow={overflow}"));
        }
        CatalogDigest { profile, catalog: sha256_tagged(lines.join("\n").as_bytes()), tools, findings }
    }
}
