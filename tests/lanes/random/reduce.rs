//! Cuts a failing program down, a statement or a pair of braces at a time.

use crate::case::Case;

/// How many more braces a line opens than it closes.
pub fn opened(line: &str) -> isize {
    line.matches('{').count() as isize - line.matches('}').count() as isize
}

/// The line that closes all that `lines[first]` opens.
fn end_of(lines: &[&str], first: usize) -> Option<usize> {
    let mut depth = 0;
    (first..lines.len()).find(|&at| {
        depth += opened(lines[at]);
        depth == 0
    })
}

/// A part of `case` from which nothing more can go without `fails` becoming false.
pub fn reduce(case: &Case, fails: impl Fn(&Case) -> bool) -> Case {
    let join = |lines: &[&str]| Case { source: lines.join("\n") };
    let mut lines: Vec<_> = case.source.lines().collect();
    loop {
        let before = lines.len();
        let mut first = 0;
        while first < lines.len() {
            let smaller = end_of(&lines, first).and_then(|last| {
                let (head, tail) = (&lines[..first], &lines[last + 1..]);
                let unwrapped = (last > first).then(|| [head, &lines[first + 1..last], tail].concat());
                [[head, tail].concat()].into_iter().chain(unwrapped).find(|lines| fails(&join(lines)))
            });
            match smaller {
                Some(smaller) => lines = smaller,
                None => first += 1,
            }
        }
        if lines.len() == before {
            return join(&lines);
        }
    }
}

#[test]
fn only_what_fails_is_left() {
    let case = Case { source: "a\nif b {\nc\nloop {\nguilty\n}\n}\nd".to_owned() };
    assert_eq!(reduce(&case, |case| case.source.contains("guilty")).source, "guilty");
}
