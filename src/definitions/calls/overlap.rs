//! Looks for a proof that no call can fit both forms of a tool. It only decides what a person is told, and spares the
//! guard some work: each call is judged by itself in any case.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use super::applicable::{Applicable, Budget, target};
use crate::base::json::Json;
use crate::definitions::schema::types;

/// Real schemas nest references and choices a handful deep.
const MAX_DEPTH: usize = 32;
/// The proofs for real tools take a few dozen steps. Without a proof, each call is judged by itself.
const MAX_PAIRS: usize = 2000;
const BOUNDS: [(&str, &str, &str); 4] = [
    ("minimum", "maximum", "number"),
    ("minLength", "maxLength", "string"),
    ("minItems", "maxItems", "array"),
    ("minProperties", "maxProperties", "object"),
];

/// The old schema, then the new one.
type Pair<'s> = [&'s Json<'s>; 2];
/// The parameters that each of the two has for one value, in any of its branches.
type Declared<'s> = [BTreeSet<&'s str>; 2];

pub(crate) fn no_call_fits_both(old: &Json<'_>, new: &Json<'_>) -> bool {
    let budget = Budget::default();
    // A schema that cannot be followed at its root refuses every call.
    let [Some(at_old), Some(at_new)] = [old, new].map(|root| Applicable::at_root(root, &budget)) else { return true };
    let (pairs, open) = Default::default();
    Proof { roots: [old, new], at_roots: [at_old, at_new], pairs, open }.for_value([old, new], 0)
}

struct Proof<'s> {
    roots: Pair<'s>,
    at_roots: [Applicable<'s>; 2],
    /// How many pairs have been looked at.
    pairs: Cell<usize>,
    /// Those whose proof is under way. A reference that leads back to one proves nothing.
    open: RefCell<Vec<Pair<'s>>>,
}

impl<'s> Proof<'s> {
    /// `level` is 0 for the arguments themselves, which are always an object.
    fn for_value(&self, [old, new]: Pair<'s>, level: usize) -> bool {
        let [at_old, at_new] = &self.at_roots;
        let declared = || Some([at_old.below(vec![old])?.parameters()?, at_new.below(vec![new])?.parameters()?]);
        declared().is_some_and(|declared| self.for_branches([old, new], &declared, level == 0, level))
    }

    fn for_branches(&self, [old, new]: Pair<'s>, declared: &Declared<'s>, is_root: bool, depth: usize) -> bool {
        let is_open = self.open.borrow().iter().any(|pair| std::ptr::eq(pair[0], old) && std::ptr::eq(pair[1], new));
        if depth > MAX_DEPTH || is_open || self.pairs.replace(self.pairs.get() + 1) >= MAX_PAIRS {
            return false;
        }
        self.open.borrow_mut().push([old, new]);
        let through = |schema: &'s Json<'s>, root, pair_with: &dyn Fn(&'s Json<'s>) -> Pair<'s>| {
            let excludes = |part| self.for_branches(pair_with(part), declared, is_root, depth + 1);
            let each_excludes = |keyword| schema.at(keyword).as_array().is_some_and(|parts| parts.iter().all(excludes));
            target(root, schema.at("$ref")).is_some_and(excludes)
                || schema.at("allOf").items().iter().any(excludes)
                || ["anyOf", "oneOf"].into_iter().any(each_excludes)
        };
        let is_proved = self.for_keywords([old, new], declared, is_root, depth)
            || through(old, self.roots[0], &|part| [part, new])
            || through(new, self.roots[1], &|part| [old, part]);
        self.open.borrow_mut().pop();
        is_proved
    }

    fn for_keywords(&self, pair: Pair<'s>, declared: &Declared<'s>, is_root: bool, depth: usize) -> bool {
        let [Some(old), Some(new)] = pair.map(|schema| types(schema.get("type"))) else { return false };
        let as_number = |kind: &&'s str| if *kind == "integer" { "number" } else { *kind };
        let mut shared = old.iter().map(as_number).filter(|kind| new.iter().map(as_number).any(|other| other == *kind));
        pair.contains(&&Json::Bool(false))
            || have_no_value_in_common(pair)
            || shared.all(|kind| match kind {
                "object" => bounds_cross(pair, kind) || self.for_objects(pair, declared, depth),
                _ if is_root => true,
                "array" => bounds_cross(pair, kind) || self.for_arrays(pair, depth),
                _ => bounds_cross(pair, kind),
            })
    }

    fn for_objects(&self, pair: Pair<'s>, [old_names, new_names]: &Declared<'s>, depth: usize) -> bool {
        let forbids = |schema: &Json<'_>, name| {
            *schema.at("additionalProperties") == Json::Bool(false)
                && schema.at("properties").get(name).or(schema.get("patternProperties")).is_none()
        };
        pair.iter().flat_map(|schema| schema.at("required").items()).filter_map(Json::as_str).any(|name| {
            let [old, new] = pair.map(|schema| schema.at("properties").get(name));
            old_names.contains(name) != new_names.contains(name)
                || pair.iter().any(|schema| forbids(schema, name))
                || old.zip(new).is_some_and(|(old, new)| self.for_value([old, new], depth + 1))
        })
    }

    fn for_arrays(&self, pair: Pair<'s>, depth: usize) -> bool {
        let is_plain_list = |schema: &&Json<'_>| schema.get("prefixItems").is_none();
        pair.iter().any(|schema| schema.integer("minItems") > 0)
            && pair.iter().all(is_plain_list)
            && self.for_value(pair.map(|schema| schema.at("items")), depth + 1)
    }
}

fn have_no_value_in_common(pair: Pair<'_>) -> bool {
    let values = pair.map(|schema| {
        let listed = schema.get("const").map(std::slice::from_ref).or(schema.at("enum").as_array())?;
        Some(listed.iter().map(Json::canonical).collect::<BTreeSet<_>>())
    });
    matches!(values, [Some(old), Some(new)] if old.is_disjoint(&new))
}

fn bounds_cross([old, new]: Pair<'_>, kind: &str) -> bool {
    BOUNDS.iter().filter(|(.., bounded)| *bounded == kind).any(|(least, most, _)| {
        [(old, new), (new, old)].iter().any(|(one, other)| {
            matches!((one.at(least), other.at(most)), (Json::Number(least), Json::Number(most)) if least > most)
        })
    })
}
