//! A mesh of any fineness, and a shader that gives it next to nothing to do.

use qlpipe::glam::{Vec2, vec2};
use qlpipe::{Mesh, Result, Shader, Topology};

/// The whole image, as that many squares along each side.
pub fn grid(cells: u32) -> Mesh {
    let corner =
        |at: u32| vec2((at % (cells + 1)) as f32, (at / (cells + 1)) as f32) * (2.0 / cells as f32) - Vec2::ONE;
    let square = |cell: u32| [0, 1, cells + 2, 0, cells + 2, cells + 1].map(|step| cell + cell / cells + step);
    let corners: Vec<_> = (0..(cells + 1).pow(2)).map(corner).collect();
    Mesh::new(Topology::Triangles)
        .attribute("position", &corners)
        .indices(&(0..cells * cells).flat_map(square).collect::<Vec<_>>())
}

/// `color` is an expression that may use `corner.uv` and `picture`. The grid is scaled by `reach`.
pub fn shader(color: &str) -> Result<Shader> {
    let start = "
        @uniform static picture: Texture2D
        @uniform static reach: F32 = 1.0
        struct Corner { @position clip: Vec4, uv: Vec2 }
        @vertex fn place(position: Vec2) -> Corner { Corner { clip: vec4(reach * position, 0.5, 1.0), uv: position } }";
    Shader::compile("grid.ql", &format!("{start}\n@fragment fn shade(corner: Corner) -> Vec4 {{ {color} }}"))
}
