@uniform static time: F32

fn later() -> F32 {
    time + 1.0 // fails: the host sets later
}

const SOON: F32 = later()

@fragment
fn shade() -> Vec4 { vec4(SOON) }
