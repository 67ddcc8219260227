//! `qlpipe lsp`

use lsp_server::Connection;

use crate::console::{Outcome, Stop};
use crate::lsp;

/// Run the language server, on standard input and output
#[derive(clap::Args)]
pub struct Arguments {
    /// Some editors pass this, and it changes nothing
    #[arg(long, hide = true)]
    stdio: bool,
}

pub fn run(_: Arguments) -> Outcome {
    let (connection, threads) = Connection::stdio();
    let was_shut_down = lsp::serve(connection).map_err(Stop::failed)?;
    threads.join().map_err(|cause| Stop::failed(format_args!("the connection to the editor broke: {cause}")))?;
    if was_shut_down { Ok(()) } else { Err(Stop::Status(1)) }
}
