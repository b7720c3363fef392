//! Drives real daemons, through their commands and over their sockets.

mod archives;
mod cache;
mod compare;
mod crashes;
mod faults;
mod inputs;
mod outputs;
mod queue;
mod socket;
