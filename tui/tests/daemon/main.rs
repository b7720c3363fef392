//! Drives real daemons, through their commands and over their sockets.

mod cache;
mod crashes;
mod faults;
mod harness;
mod outputs;
mod queue;
mod socket;
