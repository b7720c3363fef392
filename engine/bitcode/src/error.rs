//! Why a file was refused.

/// A file that is not bitcode, is damaged, or is too old.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset}: {cause}")]
pub struct ReadError {
    /// The start of the record at fault. What shows only at the end of a block is placed there.
    pub offset: usize,
    pub cause: String,
}

/// A cause that is not yet tied to a place. It is one word wide, which keeps results in registers.
#[derive(Debug)]
#[expect(clippy::box_collection)]
pub(crate) struct Fault(pub Box<String>);

pub(crate) type Result<T = ()> = std::result::Result<T, Fault>;

impl Fault {
    #[cold]
    #[inline(never)]
    pub fn new(cause: std::fmt::Arguments) -> Self {
        Self(Box::new(cause.to_string()))
    }
}

macro_rules! fault {
    ($($cause:tt)*) => { $crate::error::Fault::new(format_args!($($cause)*)) };
}

macro_rules! bail {
    ($($cause:tt)*) => { return Err(fault!($($cause)*)) };
}

macro_rules! ensure {
    ($holds:expr, $($cause:tt)*) => {{
        let holds: bool = $holds;
        if !holds {
            bail!($($cause)*);
        }
    }};
}
