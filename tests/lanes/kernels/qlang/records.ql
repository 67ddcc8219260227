// Records with members of every size, changed in part, whole and by a method, under divergent control.
enum State { Idle, Moving(I16) }
struct Body { alive: Bool, position: Vec3, mass: F64, trail: [U8; 11], state: State, turn: Mat2 }

impl Body {
    fn mark(var self, at: I32) { self.trail[at % 11] += 1; self.alive = !self.alive }
}

@uniform static before: Buffer[Body]
@uniform static after: Buffer[Body]

@compute @workgroup_size(20)
fn step(@global_id id: I32) {
    let target = if id % 3 == 0 { before } else { after }
    if id % 2 == 0 { after[id] = before[id] }
    target[id].position.zx = sin(vec2(id, target.len()))
    target[id].turn[id % 2].y = id as F32
    if id % 5 != 0 { target[id].mark(id) }
    if target[id].alive { target[id].state = State.Moving(id as I16) }
}
