//! A software renderer whose shaders are compiled to vector code. It needs no GPU and no display, and gives the same
//! bits on every machine.
//!
//! Compile a [`Shader`], build a [`Pipeline`] with a [`Renderer`], describe [`Draw`]s, and render them in a [`Pass`]:
//!
//! ```
//! use qlpipe::glam::{Vec3, Vec4, vec2};
//! use qlpipe::{Draw, Format, Image, Mesh, Pass, Renderer, Shader, Topology};
//!
//! const SOURCE: &str = "
//!     @uniform static tint: Vec3
//!     struct Varyings { @position clip: Vec4 }
//!     @vertex fn transform(position: Vec2) -> Varyings { Varyings { clip: vec4(position, 0.0, 1.0) } }
//!     @fragment fn shade() -> Vec4 { vec4(tint, 1.0) }
//! ";
//!
//! let renderer = Renderer::new()?;
//! let pipeline = renderer.pipeline(&Shader::compile("first.ql", SOURCE)?).build()?;
//! let corners = [vec2(-0.8, -0.8), vec2(0.8, -0.8), vec2(0.0, 0.8)];
//! let mesh = Mesh::new(Topology::Triangles).attribute("position", &corners);
//! let draw = Draw::new(&pipeline).mesh(&mesh).with("tint", Vec3::X)?;
//!
//! let mut image = Image::new(64, 64, Format::Rgba8)?;
//! renderer.render(Pass::new().color(&mut image, Vec4::ZERO), [&draw])?;
//! assert_eq!(image.bytes()[4 * (32 * 64 + 32)..][..4], [255, 0, 0, 255]);
//! # Ok::<(), qlpipe::Error>(())
//! ```

pub use glam;
pub use qlpipe_api::*;
#[cfg(feature = "scene")]
pub use qlpipe_scene as scene;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryGuide;
