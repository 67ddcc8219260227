//! Records what the code cache's keys must cover.

mod fingerprint;

fn main() -> std::io::Result<()> {
    fingerprint::record(&["src"])
}
