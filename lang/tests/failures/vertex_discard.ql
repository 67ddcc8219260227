fn drop_it() {
    discard() // fails: fragment
}

@vertex
fn place(position: Vec3) -> Vec4 {
    drop_it()
    vec4(position, 1.0)
}
