//! The job store: a redb database. Every write is one transaction, and is on the disk when it returns.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, RwLock};

use redb::{Database, ReadTransaction, ReadableDatabase, ReadableTable, TableDefinition, WriteTransaction};
use serde::{Deserialize, Serialize};

use crate::job::execution::Finished;
use crate::report::snapshot::{JobId, JobStatus};
use crate::system::home::open_private;
use crate::system::lock;
use crate::{Failure, Input, JobSpec, Report, contain};

/// Raised when the tables, or the encoding of [`Input`], change.
const FORMAT: u64 = 1;
const WAY_ON: &str = "move the file away to start with no jobs";
const CACHE_BYTES: usize = 4 << 20;

/// `format` and `last job`.
const NUMBERS: TableDefinition<&str, u64> = TableDefinition::new("numbers");
/// JSON, which a later build can read.
const RECORDS: TableDefinition<JobId, &[u8]> = TableDefinition::new("records");
const REPORTS: TableDefinition<JobId, &[u8]> = TableDefinition::new("reports");
/// These three have rows only for jobs that have not ended. Modules go by their position among the inputs.
const INPUTS: TableDefinition<JobId, &[u8]> = TableDefinition::new("inputs");
const FINISHED: TableDefinition<(JobId, u64), &[u8]> = TableDefinition::new("finished");
const DEATHS: TableDefinition<(JobId, u64), u32> = TableDefinition::new("deaths");

type Stored<T> = Result<T, Box<dyn std::error::Error>>;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub spec: JobSpec,
    pub status: JobStatus,
    /// Part of the names of the job's temporary files.
    pub tag: String,
    /// The build whose work the finished modules are.
    pub build: String,
    /// Whether the job has ended, and its report is stored.
    #[serde(rename = "is_settled")]
    pub has_ended: bool,
}

pub struct Store {
    path: PathBuf,
    /// `None` after an error, since redb then refuses all writes until it is opened again.
    database: Mutex<Option<Arc<Database>>>,
    /// Shared by all who use the database.
    gate: RwLock<()>,
}

fn rows_of(job: JobId) -> std::ops::RangeInclusive<(JobId, u64)> {
    (job, 0)..=(job, u64::MAX)
}

fn put_record(change: &WriteTransaction, record: &Record) -> Stored<()> {
    change.open_table(RECORDS)?.insert(record.status.id, &*serde_json::to_vec(record)?)?;
    Ok(())
}

fn drop_progress(change: &WriteTransaction, job: JobId) -> Stored<()> {
    change.open_table(FINISHED)?.retain_in(rows_of(job), |_, _| false)?;
    Ok(change.open_table(DEATHS)?.retain_in(rows_of(job), |_, _| false)?)
}

impl Store {
    pub fn open(path: &Path) -> Result<Self, Failure> {
        let store = Self { path: path.to_owned(), database: Mutex::default(), gate: RwLock::default() };
        if !path.exists() {
            store.create().map_err(|error| Failure::at(path, error))?;
        }
        match store.read(|view| Ok(view.open_table(NUMBERS)?.get("format")?.map_or(0, |row| row.value())))? {
            FORMAT => Ok(store),
            other => {
                let cause = format!("this job store has format {other}, and this irmill reads format {FORMAT}");
                Err(Failure::at(path, format!("{cause}; {WAY_ON}")))
            }
        }
    }

    /// Damage that a lookup meets only later would then be taken for a job's own failure.
    fn open_database(&self) -> Stored<Arc<Database>> {
        let mut database = Database::builder().set_cache_size(CACHE_BYTES).open(&self.path)?;
        database.check_integrity()?;
        Ok(Arc::new(database))
    }

    /// The file appears whole, so that no moment of a first start leaves one that cannot be opened.
    fn create(&self) -> Stored<()> {
        let draft = self.path.with_added_extension("new");
        open_private(&draft)?.set_len(0)?;
        let database = Database::create(&draft)?;
        let change = database.begin_write()?;
        change.open_table(NUMBERS)?.insert("format", FORMAT)?;
        [RECORDS, REPORTS, INPUTS].into_iter().try_for_each(|table| change.open_table(table).map(drop))?;
        drop((change.open_table(FINISHED)?, change.open_table(DEATHS)?));
        change.commit()?;
        drop(database);
        Ok(std::fs::rename(draft, &self.path)?)
    }

    fn with_database<T>(&self, work: impl FnOnce(&Database) -> Stored<T>) -> Result<T, Failure> {
        let _open = self.gate.read();
        let attempt = || {
            let mut slot = lock(&self.database);
            let database = slot.clone().map_or_else(|| self.open_database(), Ok)?;
            *slot = Some(Arc::clone(&database));
            drop(slot);
            work(&database)
        };
        // The library may panic on a damaged page, also when it closes the file.
        let error = match contain(|| Ok(attempt())) {
            Ok(Ok(result)) => return Ok(result),
            Ok(Err(error)) => error,
            Err(_) => "it has a malformed page".into(),
        };
        if !error.is::<serde_json::Error>() && !error.is::<postcard::Error>() {
            let database = lock(&self.database).take();
            _ = contain(|| Ok(database.map(drop)));
        }
        let cause = irmill_ir::printable(error.to_string().as_bytes());
        Err(match error.downcast_ref() {
            Some(redb::DatabaseError::DatabaseAlreadyOpen) => {
                Failure::at(&self.path, "another daemon has this file open")
            }
            _ if cause.contains("(os error") => Failure::at(&self.path, cause),
            _ => Failure::at(&self.path, format!("this job store is damaged ({cause}); {WAY_ON}")),
        })
    }

    fn read<T>(&self, work: impl FnOnce(&ReadTransaction) -> Stored<T>) -> Result<T, Failure> {
        self.with_database(|database| work(&database.begin_read()?))
    }

    fn write<T>(&self, work: impl FnOnce(&WriteTransaction) -> Stored<T>) -> Result<T, Failure> {
        self.with_database(|database| {
            let change = database.begin_write()?;
            let result = work(&change)?;
            change.commit()?;
            Ok(result)
        })
    }

    /// For a process that is about to end. Whoever uses the store afterwards blocks for good.
    pub fn close(&self) {
        std::mem::forget(self.gate.write());
        *lock(&self.database) = None;
    }

    /// Gives the record an id that no job has had.
    pub fn add(&self, record: &mut Record, inputs: &[Input]) -> Result<(), Failure> {
        self.write(|change| {
            let mut numbers = change.open_table(NUMBERS)?;
            record.status.id = numbers.get("last job")?.map_or(0, |row| row.value()) + 1;
            numbers.insert("last job", record.status.id)?;
            change.open_table(INPUTS)?.insert(record.status.id, &*postcard::to_stdvec(inputs)?)?;
            put_record(change, record)
        })
    }

    pub fn update(&self, record: &Record) -> Result<(), Failure> {
        self.write(|change| put_record(change, record))
    }

    /// Forgets which modules are finished.
    pub fn restart(&self, record: &Record) -> Result<(), Failure> {
        self.write(|change| drop_progress(change, record.status.id).and_then(|()| put_record(change, record)))
    }

    /// Keeps the report of a job that has ended, and drops what only served to resume it.
    pub fn end(&self, record: &Record, report: &Report) -> Result<(), Failure> {
        self.write(|change| {
            change.open_table(REPORTS)?.insert(record.status.id, &*serde_json::to_vec(report)?)?;
            change.open_table(INPUTS)?.remove(record.status.id)?;
            drop_progress(change, record.status.id)?;
            put_record(change, record)
        })
    }

    pub fn remove(&self, job: JobId) -> Result<(), Failure> {
        self.write(|change| {
            for table in [RECORDS, REPORTS, INPUTS] {
                change.open_table(table)?.remove(job)?;
            }
            drop_progress(change, job)
        })
    }

    pub fn finish<'a>(&self, modules: impl Iterator<Item = (JobId, usize, &'a Finished)>) -> Result<(), Failure> {
        self.write(|change| {
            let mut table = change.open_table(FINISHED)?;
            for (job, position, finished) in modules {
                table.insert((job, position as u64), &*postcard::to_stdvec(finished)?)?;
            }
            Ok(())
        })
    }

    /// Counts a death of the daemon against each module.
    pub fn blame(&self, modules: &[(JobId, u64)]) -> Result<(), Failure> {
        self.write(|change| {
            let mut table = change.open_table(DEATHS)?;
            for module in modules {
                let deaths = table.get(module)?.map_or(0, |row| row.value());
                table.insert(module, deaths + 1)?;
            }
            Ok(())
        })
    }

    pub fn records(&self) -> Result<Vec<Record>, Failure> {
        self.read(|view| {
            view.open_table(RECORDS)?.iter()?.map(|row| Ok(serde_json::from_slice(row?.1.value())?)).collect()
        })
    }

    pub fn inputs(&self, job: JobId) -> Result<Vec<Input>, Failure> {
        self.read(|view| {
            let table = view.open_table(INPUTS)?;
            Ok(postcard::from_bytes(table.get(job)?.ok_or("the job's inputs are missing")?.value())?)
        })
    }

    pub fn report(&self, job: JobId) -> Result<Report, Failure> {
        let json = self.read(|view| Ok(view.open_table(REPORTS)?.get(job)?.map(|row| row.value().to_vec())))?;
        Report::from_json(&json.ok_or_else(|| Failure::new(format!("job {job} has been removed")))?)
    }

    /// Visits the finished modules in the order of their positions.
    pub fn each_finished(&self, job: JobId, visit: &mut dyn FnMut(usize, Finished)) -> Result<(), Failure> {
        self.read(|view| {
            for row in view.open_table(FINISHED)?.range(rows_of(job))? {
                let (key, value) = row?;
                visit(key.value().1 as usize, postcard::from_bytes(value.value())?);
            }
            Ok(())
        })
    }

    /// By position.
    pub fn deaths(&self, job: JobId) -> Result<HashMap<usize, u32>, Failure> {
        self.read(|view| {
            let table = view.open_table(DEATHS)?;
            let rows = table.range(rows_of(job))?;
            Ok(rows
                .map(|row| row.map(|(key, deaths)| (key.value().1 as usize, deaths.value())))
                .collect::<Result<_, _>>()?)
        })
    }
}
