//! Reads the table of errors in `docs/maths.md`.

const PAGE: &str = include_str!("../../docs/maths.md");

pub struct Row {
    pub expression: &'static str,
    /// In ULP.
    pub bound: f64,
    pub largest: f64,
    /// The arguments that give the largest error.
    pub worst: Vec<f32>,
    /// The small numbers in the allowance, in order.
    pub rates: Vec<f64>,
}

pub fn rows() -> impl Iterator<Item = Row> {
    let table = PAGE.lines().skip_while(|line| !line.starts_with("| Function | Bound")).skip(2);
    table.take_while(|line| line.starts_with('|')).map(|line| {
        let cells: Vec<_> = line.splitn(6, '|').map(str::trim).collect();
        let rates = cells[5].split([' ', ',']).filter(|word| word.contains("e-"));
        Row {
            expression: cells[1].trim_matches('`'),
            bound: cells[2].parse().unwrap(),
            largest: cells[3].parse().unwrap(),
            worst: cells[4].split(", ").map(|number| number.parse().unwrap()).collect(),
            rates: rates.map(|rate| rate.parse().unwrap()).collect(),
        }
    })
}
