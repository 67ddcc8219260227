// A vertex stage must say where its vertex is.
struct Out { clip: Vec4 }

@vertex
fn place() -> Out { Out { clip: vec4(1.0) } } //~ error[stage] returns no position
