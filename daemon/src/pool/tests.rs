use super::*;

/// Each task that has started, as its batch's name and its number, with how many others were then in work.
#[derive(Default)]
struct Log {
    started: Vec<(char, usize, usize)>,
    running: usize,
}

struct Logged {
    name: char,
    memory: u64,
    log: Arc<Mutex<Log>>,
}

impl Work for Logged {
    fn memory(&self, _: usize) -> u64 {
        self.memory
    }

    fn describe(&self, _: usize) -> (JobId, String) {
        (0, self.name.into())
    }

    fn run(self: Arc<Self>, task: usize, _: &mut Worker) -> u64 {
        let mut log = lock(&self.log);
        let others = log.running;
        log.started.push((self.name, task, others));
        log.running += 1;
        drop(log);
        thread::sleep(Duration::from_micros(20));
        lock(&self.log).running -= 1;
        if self.name == '!' { std::panic::resume_unwind(Box::new(())) } else { 1 }
    }
}

/// Runs batches, given as name, tasks, priority and memory, that all become ready at one moment.
fn run(workers: usize, batches: &[(char, usize, i32, u64)]) -> Vec<(char, usize, usize)> {
    let (pool, log) = (Pool::new(NonZero::new(workers).unwrap(), 100 << 30).unwrap(), Arc::<Mutex<Log>>::default());
    let submit = |&(name, tasks, priority, memory): &(char, usize, i32, u64)| {
        let terms = Terms { priority, is_paused: true, most_workers: None };
        pool.submit(0..tasks, terms, Arc::new(Logged { name, memory: memory << 30, log: Arc::clone(&log) }))
    };
    let tickets: Vec<_> = batches.iter().map(submit).collect();
    lock(&pool.scheduler.state).batches.iter_mut().for_each(|batch| batch.terms.is_paused = false);
    pool.scheduler.team.wake_all();
    tickets.iter().for_each(Ticket::wait);
    drop(pool);
    Arc::into_inner(log).expect("the work is dropped").into_inner().unwrap().started
}

#[test]
fn higher_priority_goes_first_and_tasks_keep_their_order() {
    let log = run(1, &[('a', 2, 0, 1), ('b', 3, 1, 1)]);
    assert_eq!(log, [('b', 0, 0), ('b', 1, 0), ('b', 2, 0), ('a', 0, 0), ('a', 1, 0)]);
}

#[test]
fn a_small_batch_does_not_wait_for_a_large_one() {
    assert_eq!(run(1, &[('a', 200, 0, 1), ('b', 1, 0, 1)])[1].0, 'b');
}

#[test]
fn every_task_of_every_batch_runs_once() {
    let batches = [('!', 8, 0, 1), ('a', 0, 0, 1), ('b', 2000, 0, 1), ('c', 3, 0, 1)];
    let mut ran: Vec<_> = run(4, &batches).into_iter().map(|(name, task, _)| (name, task)).collect();
    ran.sort_unstable();
    let all = batches.iter().flat_map(|&(name, tasks, ..)| (0..tasks).map(move |task| (name, task)));
    assert_eq!(ran, Vec::from_iter(all));
}

/// One module, whose tasks can only end if each has a worker at the same time.
struct Meeting(std::sync::Barrier);

impl Work for Meeting {
    fn memory(&self, _: usize) -> u64 {
        1
    }

    fn describe(&self, _: usize) -> (JobId, String) {
        (0, String::new())
    }

    fn run(self: Arc<Self>, _: usize, worker: &mut Worker) -> u64 {
        worker.crew.workers().run(&[0, 1, 2], &|_, _| _ = self.0.wait());
        0
    }
}

#[test]
fn idle_workers_steal_the_tasks_of_a_module_whatever_the_budget() {
    let pool = Pool::new(NonZero::new(3).unwrap(), 1).unwrap();
    pool.submit(0..50, Terms::default(), Arc::new(Meeting(std::sync::Barrier::new(3)))).wait();
    let workers = pool.scheduler.workers(&mut SystemStatus::default());
    assert!(workers.iter().all(|worker| worker.tasks == 50));
    assert_eq!(workers.iter().map(|worker| worker.steals).sum::<u64>(), 100);
}

#[test]
fn the_budget_limits_what_runs_together() {
    let log = run(4, &[('a', 100, 0, 40), ('b', 20, 0, 500)]);
    assert_eq!(log.len(), 120);
    assert!(log.iter().all(|&(name, _, others)| others <= usize::from(name == 'a')), "{log:?}");
}
