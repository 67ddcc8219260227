// Every form of `use`.
package demo.app

use parts.tools
use parts.tools as kit
use parts.tools.{triple, Gauge as Meter, Mode, labs}
use shapes.circle.area
use Mode.Fast
use triple as thrice
use thrice as again

fn circle() -> Int { 1 }

fn main() {
    let gauge: tools.Gauge = Meter { level: kit.triple(1) }
    assert(gauge.read() == 3 && again(2) == 6 && area(2) == 12 && tools.area(circle()) == 3)
    assert(match kit.Mode.Fast { Fast => true, tools.Mode.Slow => false })
    assert(match 7 { tools.LIMIT => true, _ => false })
}
