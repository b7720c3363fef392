//! Bitcode as LLVM's own tools see it. `fixtures` holds text that is assembled here, and `old` holds earlier versions.

mod damage;
mod llvm;
mod round_trip;
mod versions;
