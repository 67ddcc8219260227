//! Draws the picture and egui's triangles straight into the window's buffer, in one pass of qlpipe's public API.

use std::collections::HashMap;
use std::num::NonZeroUsize;

use egui::epaint::{ImageDelta, Primitive};
use egui::{ClippedPrimitive, Color32, FullOutput, ImageData, TextureId};
use glam::{UVec2, Vec2, Vec4};
use qlpipe_api::{
    Blend, ColorTarget, ColorWrites, Draw, Filter, Format, Image, Mesh, Mipmaps, Options, Pass, Pipeline, Rect,
    Renderer, Result, Sampler, Shader, Target, Texture, Topology, Wrap,
};

/// What shows through a transparent picture.
pub(crate) const BACKDROP: Color32 = Color32::from_rgb(30, 32, 38);

/// Compositing a window is too little work to gain from more threads.
const MAX_THREADS: NonZeroUsize = NonZeroUsize::new(4).unwrap();

pub(crate) struct Compositor {
    /// It has threads of its own, which no scene can keep busy.
    renderer: Renderer,
    picture: Pipeline,
    interface: Pipeline,
    /// egui changes its textures a patch at a time, so each one's image is kept.
    textures: HashMap<TextureId, (Image, Texture)>,
}

fn color(color: Color32) -> Vec4 {
    Vec4::from(color.to_array().map(f32::from)) / 255.0
}

impl Compositor {
    pub fn new(options: &Options) -> Result<Self> {
        let threads = std::thread::available_parallelism().map_or(NonZeroUsize::MIN, |cores| cores.min(MAX_THREADS));
        let options = Options { width: options.width, threads: Some(threads), ..Options::default() };
        let renderer = Renderer::with_options(options)?;
        let build = |name, source, texture, (blend, writes)| {
            let target = ColorTarget { format: Format::Bgra8, blend, writes };
            let builder = renderer.pipeline(&Shader::compile(name, source)?).targets([target]).depth(None);
            builder.texture(texture, Format::Rgba8, Sampler::new(Filter::Bilinear, Wrap::Clamp)).build()
        };
        // The window wants the top byte of each pixel to be zero, which is how the picture leaves it.
        let (replace, over) = ((Blend::REPLACE, ColorWrites::all()), (Blend::PREMULTIPLIED, !ColorWrites::ALPHA));
        let picture = build("picture.ql", include_str!("picture.ql"), "picture", replace)?;
        let interface = build("interface.ql", include_str!("interface.ql"), "atlas", over)?;
        Ok(Self { renderer, picture, interface, textures: HashMap::new() })
    }

    /// `picture` comes with the size that it is shown at, in the top left of the window.
    pub fn paint(
        &mut self,
        pixels: &mut [u32],
        size: UVec2,
        picture: Option<(&Texture, UVec2)>,
        context: &egui::Context,
        output: FullOutput,
    ) -> Result<()> {
        output.textures_delta.set.iter().try_for_each(|(id, delta)| self.update_texture(*id, delta))?;
        let mut draws = Vec::new();
        let backdrop = color(BACKDROP).truncate();
        if let Some((picture, shown)) = picture {
            let area = Rect { x: 0, y: 0, width: shown.x, height: shown.y };
            let draw = Draw::new(&self.picture).scissor(area).with("picture", picture)?;
            draws.push(draw.with("resolution", shown.as_vec2())?.with("backdrop", backdrop)?);
        }
        for primitive in context.tessellate(output.shapes, output.pixels_per_point) {
            draws.extend(self.draw(&primitive, size, output.pixels_per_point)?);
        }
        let target = Target::new(pixels, size.x, size.y, Format::Bgra8)?;
        self.renderer.render(Pass::new().color(target, backdrop.extend(0.0)), &draws)?;
        self.textures.retain(|id, _| !output.textures_delta.free.contains(id));
        Ok(())
    }

    fn draw(&self, clipped: &ClippedPrimitive, size: UVec2, pixels_per_point: f32) -> Result<Option<Draw>> {
        let Primitive::Mesh(triangles) = &clipped.primitive else { return Ok(None) };
        let Some((_, atlas)) = self.textures.get(&triangles.texture_id) else { return Ok(None) };
        let vector = |point: egui::Pos2| Vec2::new(point.x, point.y);
        let vertices = || triangles.vertices.iter();
        let mesh = Mesh::new(Topology::Triangles)
            .attribute("position", &vertices().map(|vertex| vector(vertex.pos)).collect::<Vec<_>>())
            .attribute("uv", &vertices().map(|vertex| vector(vertex.uv)).collect::<Vec<_>>())
            .attribute("color", &vertices().map(|vertex| color(vertex.color)).collect::<Vec<_>>())
            .indices(&triangles.indices);

        let corner = |point| (vector(point) * pixels_per_point).round().as_uvec2().min(size);
        let (min, max) = (corner(clipped.clip_rect.min), corner(clipped.clip_rect.max));
        let UVec2 { x: width, y: height } = max.saturating_sub(min);
        let draw = Draw::new(&self.interface).mesh(&mesh).scissor(Rect { x: min.x, y: min.y, width, height });
        draw.with("points", size.as_vec2() / pixels_per_point)?.with("atlas", atlas).map(Some)
    }

    fn update_texture(&mut self, id: TextureId, delta: &ImageDelta) -> Result<()> {
        let ImageData::Color(patch) = &delta.image;
        let (mut image, [left, top]) = match (self.textures.remove(&id), delta.pos) {
            (Some((image, _)), Some(corner)) => (image, corner),
            _ => (Image::new(patch.width() as u32, patch.height() as u32, Format::Rgba8)?, [0, 0]),
        };
        let stride = image.size().x as usize;
        for (row, texels) in
            image.words_mut().chunks_mut(stride).skip(top).zip(patch.pixels.chunks(patch.width().max(1)))
        {
            row[left..].iter_mut().zip(texels).for_each(|(word, texel)| *word = u32::from_le_bytes(texel.to_array()));
        }
        let texture = Texture::new(&image, Mipmaps::None)?;
        self.textures.insert(id, (image, texture));
        Ok(())
    }
}
