//! The checks that take any bytes as choices, on seeded random ones.
#![cfg(not(target_arch = "wasm32"))]

use defseal_fuzz::{export, guard, references, seeded_bytes};

/// A first greeting was held for a listing that no session could bring.
const ONCE_FAILED: [u32; 1] = [47_044];

fn play(seed: u32) -> guard::Tally {
    let game = || guard::play(&seeded_bytes(seed, 20 + seed as usize % 200));
    std::panic::catch_unwind(game).unwrap_or_else(|_| panic!("the seed was {seed}"))
}

#[test]
fn the_guard_keeps_its_promises_in_any_interleaving() {
    let runs = std::env::var("MODEL_RUNS").map_or(1500, |runs| runs.parse().unwrap());
    let tallies: Vec<_> = (0..runs).chain(ONCE_FAILED).map(play).collect();
    let total = |count: fn(&guard::Tally) -> usize| tallies.iter().map(count).sum::<usize>();
    let totals = [total(|t| t.ran), total(|t| t.refused), total(|t| t.shown), total(|t| t.attested)];
    assert!(totals.iter().all(|total| *total > 50), "too few games reached a check: {totals:?}");
}

#[test]
fn an_export_is_judged_alike_in_any_order() {
    (0..300).for_each(|seed| export::check(&[&[2], &*seeded_bytes(seed, 1 + seed as usize % 16)].concat()));
}

#[test]
fn resolving_references_keeps_a_schemas_meaning() {
    (0..1500).for_each(|seed| references::check(&[&[1], &*seeded_bytes(seed, 100)].concat()));
}
