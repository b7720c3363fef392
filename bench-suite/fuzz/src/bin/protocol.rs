#![no_main]

use irmill_daemon::protocol::{Request, parse};

libfuzzer_sys::fuzz_target!(|line: &[u8]| {
    if let Ok(Request::Submit { job }) = parse(line) {
        assert!(!job.configuration().contains(char::is_control));
        _ = job.pipeline().inspect_err(|failure| assert!(!failure.to_string().contains('\x1b')));
    }
});
