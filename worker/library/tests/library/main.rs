//! The library, as a user's own tests would call it.

mod failures;
mod formats;
mod functions;
mod harness;
mod types;
