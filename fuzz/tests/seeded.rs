//! The checks that take any bytes as choices, on seeded random ones.
#![cfg(not(target_arch = "wasm32"))]

use defseal_fuzz::{export, guard, references, seeded_bytes};

/// In each, a first greeting was held for a listing that no session could bring.
const ONCE_FAILED: [u32; 7] = [47_044, 693_002, 695_058, 699_427, 764_818, 915_623, 936_200];

/// How a game went, or its seed if the guard broke a promise.
fn play(seed: u32) -> Result<guard::Tally, u32> {
    std::panic::catch_unwind(|| guard::play(&seeded_bytes(seed, 20 + seed as usize % 200))).map_err(|_| seed)
}

#[test]
fn the_guard_keeps_its_promises_in_any_interleaving() {
    let runs = std::env::var("MODEL_RUNS").map_or(1500, |runs| runs.parse().unwrap());
    let games: Vec<_> = (0..runs).chain(ONCE_FAILED).map(play).collect();
    let failed: Vec<_> = games.iter().filter_map(|game| game.as_ref().err()).collect();
    assert!(failed.is_empty(), "the seeds were {failed:?}");
    let tallies: Vec<_> = games.iter().flatten().collect();
    let total = |count: fn(&guard::Tally) -> usize| tallies.iter().copied().map(count).sum::<usize>();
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
