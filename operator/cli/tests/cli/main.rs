//! `millrace run` and `millrace streaming`, through the real binary.

mod bad_input;
mod combiners;
mod command_failures;
mod commands;
mod counters;
mod examples;
mod files;
mod formats;
mod functions;
mod harness;
mod independence;
mod keys;
mod listing;
mod mock_s3;
mod model;
mod output;
mod public_data;
mod queues_import;
mod readme;
mod s3;
mod side_files;
mod skew;
mod steps;
mod streaming_cases;
mod streaming_flags;
