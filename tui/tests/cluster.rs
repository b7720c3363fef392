//! Shards, and a run on a real Slurm of one node, which listens on loopback alone.

use std::fs;
use std::net::{TcpListener, ToSocketAddrs};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

/// A folder that holds the sample in `ir`, a module that cannot be read, and the Slurm's files.
struct Site {
    folder: TempDir,
    daemons: Vec<Child>,
}

impl Drop for Site {
    fn drop(&mut self) {
        for daemon in self.daemons.iter_mut().rev() {
            _ = daemon.kill();
            _ = daemon.wait();
        }
    }
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Site {
    fn new() -> Self {
        let site = Self { folder: tempfile::tempdir().unwrap(), daemons: Vec::new() };
        site.output(site.irmill("sample ir"), 0);
        fs::write(site.path().join("ir/broken.ll"), "define").unwrap();
        site
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn command(&self, program: &str, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split(' ')).current_dir(self.path()).env("IRMILL_HOME", self.path().join("home"));
        command.env("SLURM_CONF", self.path().join("slurm.conf")).env("IRMILL_CACHE_SIZE", "0");
        command
    }

    fn irmill(&self, line: &str) -> Command {
        self.command(env!("CARGO_BIN_EXE_irmill"), line)
    }

    #[track_caller]
    fn output(&self, mut command: Command, status: i32) -> String {
        let done = command.output().unwrap();
        assert_eq!(done.status.code(), Some(status), "{command:?}: {}", String::from_utf8_lossy(&done.stderr));
        String::from_utf8(done.stdout).unwrap()
    }

    fn start(&mut self, daemon: &str, line: &str) {
        let mut command = self.command(&format!("/usr/sbin/{daemon}"), line);
        self.daemons.push(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    }

    /// `None` if the machine's name leads elsewhere than to loopback, where the daemons would then listen.
    fn start_slurm(&mut self) -> Option<()> {
        let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
        (host.trim(), 0).to_socket_addrs().ok()?.all(|address| address.ip().is_loopback()).then_some(())?;
        let ports =
            [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|free| free.local_addr().unwrap().port());
        let (root, user) = (self.path().display().to_string(), self.output(self.command("id", "-un"), 0));
        let user = user.trim();
        let settings = format!(
            "ClusterName=test SlurmctldHost=localhost(127.0.0.1) CommunicationParameters=NoCtldInAddrAny,NoInAddrAny \
             SlurmctldPort={} SlurmdPort={} SlurmUser={user} SlurmdUser={user} AuthInfo=socket={root}/munge.sock \
             StateSaveLocation={root}/state SlurmdSpoolDir={root}/spool SlurmctldPidFile={root}/controller.pid \
             SlurmdPidFile={root}/node.pid ProctrackType=proctrack/linuxproc SelectType=select/cons_tres \
             SelectTypeParameters=CR_CPU SchedulerParameters=batch_sched_delay=0,sched_interval=1",
            ports[0], ports[1]
        );
        let nodes = "NodeName=localhost NodeAddr=127.0.0.1 CPUs=1\nPartitionName=main Nodes=localhost Default=YES\n";
        fs::write(self.path().join("slurm.conf"), settings.replace(' ', "\n") + "\n" + nodes).unwrap();
        self.output(self.command("/usr/sbin/mungekey", "--create --keyfile=munge.key"), 0);
        let files = ["key", "pid", "seed"].map(|kind| format!("--{kind}-file={root}/munge.{kind}")).join(" ");
        self.start("munged", &format!("--foreground --force --socket={root}/munge.sock {files}"));
        wait_for("munged", || self.path().join("munge.sock").exists().then_some(()));
        self.start("slurmctld", "-D");
        self.start("slurmd", "-D -N localhost");
        wait_for("an idle node", || {
            self.command("sinfo", "-h -o %t").output().ok().filter(|done| done.stdout == b"idle\n")
        });
        Some(())
    }
}

/// What does not depend on the machine or the time.
fn effects(report: &str) -> Vec<Value> {
    let report: Value = serde_json::from_str(report).unwrap();
    let samples =
        |times: &Value| times.as_array().unwrap().iter().map(|pair| pair[1].as_u64().unwrap()).sum::<u64>().into();
    let keys = ["pipeline", "modules", "functions", "instructions_out", "failed", "loops", "seeds", "hit_rates"];
    let passes = report["passes"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|pass| [pass["counters"].clone(), samples(&pass["times"])]);
    keys.iter().map(|&key| report[key].clone()).chain(passes).chain([samples(&report["function_times"])]).collect()
}

#[test]
fn shards_hold_each_module_once() {
    let site = Site::new();
    fs::remove_file(site.path().join("ir/broken.ll")).unwrap();
    let modules = |shard: usize| {
        let report = site.output(site.irmill(&format!("run ir --shard {shard}/3 --json -o out")), 0);
        serde_json::from_str::<Value>(&report).unwrap()["modules"].as_u64().unwrap()
    };
    assert_eq!([1, 2, 3].map(modules), [1, 1, 2]);
    assert_eq!(fs::read_dir(site.path().join("out")).unwrap().count(), 4);
    site.output(site.irmill("run ir --shard 9/9"), 0);
    site.output(site.irmill("run ir --shard 0/3"), 2);
    // The file that would be replaced is another shard's input.
    site.output(site.irmill("pack ir/orbits.bc -o one.irm"), 0);
    site.output(site.irmill("run ir/scanner.ll one.irm --shard 1/2 -o one.irm"), 2);
}

#[test]
fn slurm_writes_what_one_machine_would_though_a_task_is_killed() {
    let mut site = Site::new();
    if site.start_slurm().is_none() {
        return eprintln!("skipped: this machine's name does not resolve to loopback");
    }
    let alone = site.output(site.irmill("run ir --json -o alone.irm"), 1);

    // While the array is held, its plan is swapped for a pipe, so the first task to start waits there to be killed.
    let mut run = site.irmill("run ir --json --slurm 3 --sbatch=--hold -o merged.irm");
    let run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let held = || {
        let listed = site.output(site.command("squeue", "-h -t PENDING -o %F"), 0);
        listed.lines().next().map(str::to_owned)
    };
    let first = wait_for("the array", held);
    let entries = || fs::read_dir(site.path()).unwrap().map(|entry| entry.unwrap().path());
    let meeting = entries().find(|path| path.to_string_lossy().contains("irmill-slurm-")).unwrap();
    let (plan, saved) = (meeting.join("plan.json"), meeting.join("saved"));
    fs::rename(&plan, &saved).unwrap();
    assert!(Command::new("mkfifo").arg(&plan).status().unwrap().success());
    site.output(site.command("scontrol", &format!("release {first}")), 0);
    let writer = fs::OpenOptions::new().write(true).open(&plan).unwrap();
    fs::rename(&saved, &plan).unwrap();
    let running = site.output(site.command("squeue", "-h -t RUNNING -o %i"), 0);
    site.output(site.command("scancel", &format!("--full --signal=KILL {}", running.trim())), 0);
    let second = wait_for("the second array", || held().filter(|id| *id != first));
    drop(writer);
    site.output(site.command("scontrol", &format!("release {second}")), 0);

    let done = run.wait_with_output().unwrap();
    let told = String::from_utf8(done.stderr).unwrap();
    assert!(done.status.code() == Some(1) && told.contains("Submitted 1 of 3 shards again"), "{told}");
    let [merged, whole] = ["merged.irm", "alone.irm"].map(|name| fs::read(site.path().join(name)).unwrap());
    assert!(merged == whole);
    assert_eq!(effects(str::from_utf8(&done.stdout).unwrap()), effects(&alone));
    assert!(!meeting.exists());

    let refused = site.irmill("run ir --slurm 2 --sbatch=--partition=none -o out").output().unwrap();
    assert!(refused.status.code() == Some(2) && String::from_utf8_lossy(&refused.stderr).contains("sbatch failed"));
}
