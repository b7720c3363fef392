//! A shell in a tmux server of its own, in a temporary folder that is also the daemon's home.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use crate::harness::{IRMILL, Scratch, poll};

/// Its first loop is vectorized with AVX2, and its second, on line 7, is not.
const SOURCE: &str = "void step(int);
void scale(int *__restrict to, const int *__restrict from, long count) {
  for (long i = 0; i < count; i++) to[i] = from[i] * 3;
}
void walk(int count) {
  step(-1);
  for (int i = 0; i < count; i++)
    step(i);
}
";

pub struct Tmux(pub Scratch);

impl Tmux {
    /// At 80x24. Its `in/` holds a good module, and a broken one whose name would retitle a terminal.
    pub fn new() -> Self {
        let tmux = Self(Scratch::new());
        fs::create_dir(tmux.path("in")).unwrap();
        fs::write(tmux.path("loops.cpp"), SOURCE).unwrap();
        fs::write(tmux.path("in/bad\x1b]2;retitled\x07.ll"), "define i32 @f() {\n  ret i32 %gone\n}\n").unwrap();
        let flags = "--target=x86_64-linux-gnu -O2 -g -mavx2 -Xclang -disable-llvm-passes -emit-llvm -c";
        tmux.output("clang-22", &format!("{flags} loops.cpp -o in/loops.bc"), 0);
        std::os::unix::fs::symlink(IRMILL, tmux.path("irmill")).unwrap();
        tmux.call(&["start-server", ";", "set", "-g", "status", "off", ";", "new", "-d", "-x80", "-y24", "sh"]);
        tmux.sees(&["ready>"]);
        tmux
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path(name)
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = self.0.program(program);
        command.envs([("PS1", "ready> "), ("SHELL", "/bin/sh"), ("RUST_BACKTRACE", "0")]);
        for name in ["NO_COLOR", "TMUX", "ENV"] {
            command.env_remove(name);
        }
        command
    }

    /// Runs a program outside the terminal.
    #[track_caller]
    pub fn output(&self, program: &str, words: &str, status: i32) -> Output {
        let output = self.command(program).args(words.split(' ')).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{}", String::from_utf8_lossy(&output.stderr));
        output
    }

    fn try_call(&self, words: &[&str]) -> std::io::Result<Output> {
        self.command("tmux").args(["-u", "-f", "/dev/null", "-S"]).arg(self.path("socket")).args(words).output()
    }

    #[track_caller]
    pub fn call(&self, words: &[&str]) -> String {
        let output = self.try_call(words).expect("tmux is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// By tmux's names, with spaces between them.
    pub fn keys(&self, keys: &str) {
        self.call(&["send-keys", "--"].into_iter().chain(keys.split(' ')).collect::<Vec<_>>());
    }

    /// Starts a command, and notes its process id and the terminal's modes before it.
    pub fn start(&self, command: &str) {
        fs::write(self.path("command"), format!("stty -g >before; echo $$ >pid; exec {command}")).unwrap();
        self.call(&["send-keys", "clear; sh command", "Enter"]);
    }

    pub fn signal(&self, name: &str) {
        self.kill(name, &fs::read_to_string(self.path("pid")).unwrap());
    }

    pub fn kill(&self, name: &str, pid: &str) {
        assert!(self.command("sh").args(["-c", &format!("kill -{name} {pid}")]).status().unwrap().success());
    }

    /// Waits for a screen that holds all of `texts`, but none that starts with `!`.
    #[track_caller]
    pub fn sees(&self, texts: &[&str]) -> String {
        poll(30, || {
            let screen = self.call(&["capture-pane", "-p", "-J"]);
            let holds = |text: &&str| text.strip_prefix('!').map_or(screen.contains(text), |not| !screen.contains(not));
            if texts.iter().all(holds) { Ok(screen) } else { Err(format!("{texts:?}?\n{screen}")) }
        })
    }

    /// Waits for the shell, and checks the command's status and that the terminal is as before it.
    #[track_caller]
    pub fn is_restored(&self, status: i32) {
        self.sees(&["ready>"]);
        self.call(&["send-keys", "S=$?; stty -g >after; echo \"status=$S.\"", "Enter"]);
        self.sees(&[&format!("status={status}.")]);
        assert_eq!(self.call(&["display", "-p", "#{alternate_on} #{cursor_flag}"]), "0 1\n");
        assert_eq!(fs::read(self.path("before")).unwrap(), fs::read(self.path("after")).unwrap());
    }
}

impl Drop for Tmux {
    fn drop(&mut self) {
        _ = self.try_call(&["kill-server"]);
    }
}
