//! Shards, and a run on a real Slurm of one node, which listens on loopback alone.

use std::fs;
use std::io::{Write, stderr};
use std::net::{TcpListener, ToSocketAddrs};
use std::process::Stdio;

use serde_json::Value;

use crate::harness::{Process, Ran, Scratch, poll};

/// A folder that holds the sample in `ir`, a module that cannot be read, and the Slurm's files.
struct Site {
    /// The last to start is first. They end before their folder goes.
    daemons: Vec<Process>,
    scratch: Scratch,
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    poll(100, || look().ok_or_else(|| format!("still waiting for {what}")))
}

impl Site {
    fn new() -> Self {
        let scratch = Scratch::new();
        let settings = scratch.path("slurm.conf");
        let scratch = scratch.with("SLURM_CONF", settings).with("IRMILL_CACHE_SIZE", "0");
        scratch.run("sample ir", 0);
        scratch.write("ir/broken.ll", "define");
        Self { daemons: Vec::new(), scratch }
    }

    fn start(&mut self, daemon: &str, line: &str) {
        self.daemons
            .insert(0, Process::start(self.scratch.program(&format!("/usr/sbin/{daemon}")).args(line.split(' '))));
    }

    /// `None` if the machine's name leads elsewhere than to loopback, where the daemons would then listen.
    fn start_slurm(&mut self) -> Option<()> {
        let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
        (host.trim(), 0).to_socket_addrs().ok()?.all(|address| address.ip().is_loopback()).then_some(())?;
        let ports =
            [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap()).map(|free| free.local_addr().unwrap().port());
        let (root, user) = (self.scratch.path(".").display().to_string(), self.scratch.shell("id -un"));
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
        fs::write(self.scratch.path("slurm.conf"), settings.replace(' ', "\n") + "\n" + nodes).unwrap();
        self.scratch.shell("/usr/sbin/mungekey --create --keyfile=munge.key");
        let files = ["key", "pid", "seed"].map(|kind| format!("--{kind}-file={root}/munge.{kind}")).join(" ");
        self.start("munged", &format!("--foreground --force --socket={root}/munge.sock {files}"));
        wait_for("munged", || self.scratch.path("munge.sock").exists().then_some(()));
        self.start("slurmctld", "-D");
        self.start("slurmd", "-D -N localhost");
        wait_for("an idle node", || {
            self.scratch.program("sinfo").args(["-h", "-o", "%t"]).output().ok().filter(|done| done.stdout == b"idle\n")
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
    fs::remove_file(site.scratch.path("ir/broken.ll")).unwrap();
    let modules = |shard: usize| site.scratch.report(&format!("run ir --shard {shard}/3 -o out"), 0).modules;
    assert_eq!([1, 2, 3].map(modules), [1, 1, 2]);
    assert_eq!(fs::read_dir(site.scratch.path("out")).unwrap().count(), 4);
    site.scratch.run("run ir --shard 9/9", 0);
    site.scratch.run("run ir --shard 0/3", 2);
    // The file that would be replaced is another shard's input.
    site.scratch.run("pack ir/orbits.bc -o one.irm", 0);
    site.scratch.run("run ir/scanner.ll one.irm --shard 1/2 -o one.irm", 2);
}

#[test]
fn slurm_writes_what_one_machine_would_though_a_task_is_killed() {
    let mut site = Site::new();
    if site.start_slurm().is_none() {
        // Unlike `eprintln!`, this is shown when the test passes.
        return writeln!(stderr(), "NOT TESTED: Slurm, since this machine's name does not resolve to loopback")
            .unwrap();
    }
    let Ran { stdout: alone, .. } = site.scratch.run("run ir --json -o alone.irm", 1);

    // While the array is held, its plan is swapped for a pipe, so the first task to start waits there to be killed.
    let mut run = site.scratch.command("run ir --json --slurm 3 --sbatch=--hold -o merged.irm");
    let run = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let held = || {
        let listed = site.scratch.shell("squeue -h -t PENDING -o %F");
        listed.lines().next().map(str::to_owned)
    };
    let first = wait_for("the array", held);
    let entries = || fs::read_dir(site.scratch.path(".")).unwrap().map(|entry| entry.unwrap().path());
    let meeting = entries().find(|path| path.to_string_lossy().contains("irmill-slurm-")).unwrap();
    let (plan, saved) = (meeting.join("plan.json"), meeting.join("saved"));
    fs::rename(&plan, &saved).unwrap();
    site.scratch.pipe(plan.to_str().unwrap());
    site.scratch.shell(&format!("scontrol release {first}"));
    let writer = fs::OpenOptions::new().write(true).open(&plan).unwrap();
    fs::rename(&saved, &plan).unwrap();
    let running = site.scratch.shell("squeue -h -t RUNNING -o %i");
    site.scratch.shell(&format!("scancel --full --signal=KILL {}", running.trim()));
    let second = wait_for("the second array", || held().filter(|id| *id != first));
    drop(writer);
    site.scratch.shell(&format!("scontrol release {second}"));

    let done = run.wait_with_output().unwrap();
    let told = String::from_utf8(done.stderr).unwrap();
    assert!(done.status.code() == Some(1) && told.contains("Submitted 1 of 3 shards again"), "{told}");
    let [merged, whole] = ["merged.irm", "alone.irm"].map(|name| site.scratch.read(name));
    assert!(merged == whole);
    assert_eq!(effects(str::from_utf8(&done.stdout).unwrap()), effects(&alone));
    assert!(!meeting.exists());

    site.scratch.run("run ir --slurm 2 --sbatch=--partition=none -o out", 2).tells("sbatch failed");
}

#[test]
fn an_array_on_another_cluster_is_followed_there() {
    let scratch = Scratch::with_modules(1);
    scratch.write("bin/sbatch", "#!/bin/sh\nfor last; do :; done; echo $last >folder; echo '77;far'");
    // The task runs when the queue is asked for the second time.
    let queue = r#"#!/bin/sh
        [ "$1" = --clusters=far ] || { echo Invalid job id >&2; exit 1; }
        [ -e asked ] && SLURM_ARRAY_TASK_ID=1 irmill slurm-task "$(cat folder)"
        touch asked; printf 'CLUSTER: far\n77_1\n'"#;
    scratch.write("bin/squeue", queue);
    let said = scratch.shell("chmod +x bin/*; PATH=$PWD/bin:$PATH irmill run in --slurm 1 -o out.irm 2>&1");
    assert_eq!(said.matches("as Slurm job 77 of cluster far").count(), 1, "{said}");
}
