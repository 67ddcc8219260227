//! Runs the files in `cases/`. A new test is a new file in one of its folders.

use crate::case::{self, Case};
use crate::comparison::Expectation;
use crate::rendering::machines;

fn check(case: &Case, turn: usize) -> Result<(), String> {
    for &stage in case.stages() {
        let expectation = Expectation::new(case, stage)?;
        let fault = expectation.fault();
        if fault.map(|stop| stop.cause.as_str()) != case.fault() {
            return Err(format!("the {stage:?} stage should fault with {:?}, but gives {fault:?}", case.fault()));
        }
        if !expectation.lanes_differ() {
            return Err(format!("the lanes of the {stage:?} stage all do the same"));
        }
        machines(3 * (turn + 2 * stage as usize), 3).into_iter().try_for_each(|machine| expectation.check(machine))?;
    }
    Ok(())
}

/// A file with `// for T in A B` is one case for each of those types, which it knows as `T`.
fn instances(source: &str) -> Vec<(&str, String)> {
    match source.lines().find_map(|line| line.strip_prefix("// for T in ")) {
        Some(types) => types.split(' ').map(|ty| (ty, format!("{source}\ntype T = {ty}"))).collect(),
        None => vec![("", source.to_owned())],
    }
}

fn check_folder(name: &str) {
    let mut paths: Vec<_> = case::folder().join(name).read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let (mut turn, mut failures) = (0, Vec::new());
    for path in paths {
        for (ty, source) in instances(&std::fs::read_to_string(&path).unwrap()) {
            failures.extend(check(&Case { source }, turn).err().map(|why| format!("{} {ty}: {why}", path.display())));
            turn += 1;
        }
    }
    assert!(turn > 0 && failures.is_empty(), "{}", failures.join("\n\n"));
}

macro_rules! folders {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            check_folder(stringify!($name));
        }
    )*};
}

folders!(builtins control data faults operations quads);
