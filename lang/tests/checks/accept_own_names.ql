// A file's own names hide the built-in ones.
const PI: F32 = 3.0
enum Turn { TAU }
use Turn.TAU

fn saturate(color: Vec3, by: F32) -> Vec3 { color * by }
fn select(condition: Bool, a: I32, b: I32) -> I32 { if condition { a } else { b } }

fn main() {
    assert(PI == 3 && TAU == Turn.TAU && saturate(vec3(1), 2) == vec3(2) && select(true, 1, 2) == 1)
    let select = 4
    assert(select == 4)
}
