// fragment only
// A derivative in a branch is right if the neighbours that skip the branch have its operand, or can work it out.
use probe.Trace

@uniform static scale: F32 = 3.0
@uniform static picture: Texture2D

fn doubled(value: F32) -> F32 { value * 2.0 }
fn slope(value: F32, skips: Bool) -> F32 { if skips { return -1.0 }; dfdx(value) }

fn run(x: U32, y: U32) -> UVec4 {
    var trace = Trace {}
    let (ramp, wave) = (x as F32 * 5.0, sin(x as F32))
    let (wave_slope, at) = (dfdx(wave), vec2(x, y) * 0.4)
    let color = picture.sample(at)
    var moved = ramp
    if x % 2 == 0 {
        assert(dfdx(ramp) == 5.0 && dfdx(wave) == wave_slope && picture.sample(at) == color)
        moved = doubled(ramp) * scale
        assert(dfdx(moved) == 30.0)
        // The neighbour never calls this `sin`.
        assert(dfdx(sin(ramp)) == 0.0)
    } else {
        assert(dfdx(moved) == 5.0)
    }
    assert(x % 2 == 0 || slope(ramp, x % 2 == 0) == 5.0)
    for turn in 0..x % 2 * 3 + y % 3 {
        assert(dfdx(ramp) == 5.0)
        moved += 1.0
        trace.note(dfdy(moved * turn as F32))
    }
    trace.color()
}
