//! Who may reach the daemon, and clients that misbehave.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;

use serde_json::{Value, json};

use crate::harness::{Scratch, eventually};

#[test]
fn commands_say_how_to_start_a_daemon() {
    let scratch = Scratch::with_modules(1);
    for has_stale_socket in [false, true] {
        assert_eq!(scratch.home().socket().exists(), has_stale_socket);
        for line in ["jobs", "submit in", "wait 1", "cancel 1", "daemon stop"] {
            scratch.run(line, 2).tells("irmill daemon --detach");
        }
        let daemon = scratch.daemon("");
        for line in ["daemon", "daemon --detach"] {
            scratch.run(line, 2).tells(&format!("already runs here, as process {}", daemon.pid()));
        }
        for name in ["home", "home/daemon.sock", "home/jobs.redb"] {
            assert_eq!(scratch.path(name).metadata().unwrap().mode() & 0o077, 0, "{name}");
        }
        drop(daemon);
        eventually(|| UnixStream::connect(scratch.home().socket()).err());
    }
}

#[test]
fn a_detached_daemon_serves_a_long_relative_home_until_it_is_stopped() {
    let (scratch, home) = (Scratch::with_modules(1), "long-".repeat(30));
    // Nothing may panic before the daemon is stopped.
    let lines = ["daemon --detach -j 1", "submit in", "wait 1", "daemon stop", "jobs"];
    let statuses = lines.map(|line| scratch.command(line).env("IRMILL_HOME", &home).output().unwrap().status.code());
    assert_eq!(statuses, [0, 0, 0, 0, 2].map(Some));
    assert!(scratch.path(&home).join("daemon.log").exists() && !scratch.path(&home).join("daemon.sock").exists());
}

#[test]
fn the_protocol_is_lines_of_json_and_survives_garbage() {
    let scratch = Scratch::with_modules(2);
    let mut daemon = scratch.daemon("");
    let mut stream = BufReader::new(UnixStream::connect(scratch.home().socket()).unwrap());
    let mut ask = |request: &[u8]| -> Value {
        let mut line = String::new();
        _ = stream.get_mut().write_all(&[request, b"\n"].concat());
        stream.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    };
    let deep = format!(r#"{{"version": 1, "request": "jobs", "deep": {}}}"#, "[".repeat(100_000));
    let refused: [(&[u8], _); 7] = [
        (b"\xff\x00\x1b", "malformed request"),
        (deep.as_bytes(), "malformed request"),
        (br#"{"request": "jobs"}"#, "missing field `version`"),
        (br#"{"version": 2, "request": "jobs"}"#, "protocol version 2"),
        (br#"{"version": 1, "request": "dance"}"#, "unknown variant `dance`"),
        (br#"{"version": 1, "request": "submit", "job": {"input": []}}"#, "unknown field `input`"),
        (br#"{"version": 1, "request": "submit", "job": {"inputs": ["in"]}}"#, "absolute"),
    ];
    for (request, cause) in refused {
        let reply = ask(request);
        assert!(reply["error"].as_str().is_some_and(|error| error.contains(cause)), "{reply}");
    }
    let submit = json!({"version": 1, "request": "submit", "job": {"folder": scratch.path(""), "inputs": [b"in"]}});
    assert_eq!(ask(submit.to_string().as_bytes())["ok"]["id"], 1);
    assert_eq!(ask(br#"{"version": 1, "request": "wait", "id": 1}"#)["ok"]["state"], "done");
    assert_eq!(ask(br#"{"version": 1, "request": "snapshot"}"#)["ok"]["report"]["modules"], 2);
    assert!(ask(&vec![b'x'; 17 << 20])["error"].as_str().unwrap().contains("under 16 MiB"));
    scratch.run("daemon stop", 0);
    assert!(daemon.process.ended().success());
}

#[test]
fn clients_that_stall_or_vanish_hold_up_nothing() {
    let scratch = Scratch::with_modules(10);
    let mut daemon = scratch.daemon("-j 1");
    let id = scratch.submit("in --paused");
    let send = |text: &str| {
        let mut stream = UnixStream::connect(scratch.home().socket()).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    };
    // The replies to the last one are more than the socket holds.
    let _stalled =
        [send(""), send("{\"version\": 1, "), send(&"{\"version\":1,\"request\":\"snapshot\"}\n".repeat(2000))];
    drop(send("{\"version\": 1, \"request\": \"wait\", \"id\": 1}\n"));
    scratch.run(&format!("resume {id}"), 0);
    assert_eq!(scratch.report(&format!("wait {id}"), 0).modules, 10);
    scratch.run("daemon stop", 0);
    assert!(daemon.process.ended().success());
}
