//! `kubectl millrace` looks for a program of this name. It hands over to the `millrace` beside it.

use std::os::unix::process::CommandExt;
use std::process::Command;

fn main() -> anyhow::Result<()> {
    let program = std::env::current_exe()?.with_file_name("millrace");
    let error = Command::new(&program).args(std::env::args_os().skip(1)).exec();
    anyhow::bail!("cannot run {}: {error}", program.display())
}
