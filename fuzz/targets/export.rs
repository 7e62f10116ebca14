#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| defseal_fuzz::export::check(input));
