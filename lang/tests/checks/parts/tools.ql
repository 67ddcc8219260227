pub use sizes.area

pub const LIMIT: Int = 7
pub struct Gauge { level: Int }
pub enum Mode { Fast, Slow }

impl Gauge {
    pub fn read(self) -> Int { self.raw() }
    fn raw(self) -> Int { self.level }
}

pub fn triple(n: Int) -> Int { n * factor() }
fn factor() -> Int { 3 }

extern "c" {
    pub fn labs(n: Int) -> Int
    fn llabs(n: Int) -> Int
}

@uniform static time: F32
