#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| irmill_text::parse(bytes).iter().for_each(irmill_fuzz::write_if_valid));
