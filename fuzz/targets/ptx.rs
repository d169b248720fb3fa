#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    warpsmith_parser_fuzz::ptx(bytes);
});
