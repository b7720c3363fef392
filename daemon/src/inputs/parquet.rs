//! The `content` column of a Parquet file, row by row. One page and the column's dictionary are in memory at a time.

use std::fs::File;
use std::io::{self, Read};

use bytes::Bytes;
use parquet::basic::Type;
use parquet::column::reader::{ColumnReaderImpl, get_typed_column_reader};
use parquet::data_type::ByteArrayType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::packing::Allowance;
use crate::{Failure, contain};

const COLUMN: &str = "content";
/// What each row takes from the allowance besides its value, since a few bytes can stand for millions of rows.
const ROW_BYTES: u64 = 512;

pub struct Rows {
    file: SerializedFileReader<File>,
    column: Option<usize>,
    next_group: usize,
    values: Option<ColumnReaderImpl<ByteArrayType>>,
    allowance: Allowance,
}

/// The library may panic on a damaged file.
fn guarded<T>(read: impl FnOnce() -> Result<T, ParquetError>) -> io::Result<T> {
    contain(|| read().map_err(Failure::new)).map_err(io::Error::other)
}

impl Rows {
    pub fn open(file: File) -> io::Result<Self> {
        let len = file.metadata()?.len();
        let file = guarded(|| SerializedFileReader::new(file))?;
        let column = file.metadata().file_metadata().schema_descr().columns().iter().position(|column| {
            column.path().parts() == [COLUMN]
                && column.physical_type() == Type::BYTE_ARRAY
                && column.max_rep_level() == 0
        });
        let mut stated = Allowance::of(len);
        for chunk in file.metadata().row_groups().iter().filter_map(|group| group.columns().get(column?)) {
            stated.spend(chunk.uncompressed_size().unsigned_abs())?;
        }
        Ok(Self { file, column, next_group: 0, values: None, allowance: Allowance::of(len) })
    }

    pub fn has_column(&self) -> bool {
        self.column.is_some()
    }

    /// The next value. A null is empty.
    pub fn next_value(&mut self) -> io::Result<Option<Bytes>> {
        let value = guarded(|| self.read_value())?;
        self.allowance.spend(ROW_BYTES + value.as_ref().map_or(0, Bytes::len) as u64).map(|()| value)
    }

    fn read_value(&mut self) -> Result<Option<Bytes>, ParquetError> {
        let Some(column) = self.column else { return Ok(None) };
        loop {
            let mut found = Vec::new();
            if let Some(values) = &mut self.values
                && values.read_records(1, Some(&mut Vec::new()), None, &mut found)?.0 > 0
            {
                return Ok(Some(found.pop().map(Bytes::from_owner).unwrap_or_default()));
            }
            self.values = None;
            if self.next_group == self.file.num_row_groups() {
                return Ok(None);
            }
            let values = self.file.get_row_group(self.next_group)?.get_column_reader(column)?;
            (self.values, self.next_group) = (Some(get_typed_column_reader(values)), self.next_group + 1);
        }
    }

    pub fn into_reader(self) -> impl Read + Send {
        Joined { rows: self, rest: Bytes::new() }
    }
}

struct Joined {
    rows: Rows,
    rest: Bytes,
}

impl Read for Joined {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.rest.is_empty() {
            let Some(value) = self.rows.next_value()? else { return Ok(0) };
            self.rest = value;
        }
        (&self.rest.split_to(buffer.len().min(self.rest.len()))[..]).read(buffer)
    }
}
