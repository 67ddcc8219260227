//! Runs an expression on many inputs at once, a pixel for each.

use qlpipe::glam::Vec4;
use qlpipe::*;
use std::sync::LazyLock;

const COLUMNS: usize = 1024;
const NAMES: [&str; 3] = ["xs", "ys", "zs"];

/// The narrowest has to make up for instructions that the widest has.
static RENDERERS: LazyLock<[Renderer; 2]> = LazyLock::new(|| {
    let options = |width| Options { width: Some(width), cache: CodeCache::Off, ..Options::default() };
    [Width::widest(), Width::Bits128].map(|width| Renderer::with_options(options(width)).unwrap())
});

/// An `F32` expression of `x`, `y` and `z`, compiled for each renderer.
pub struct Formula([Pipeline; 2]);

impl Formula {
    pub fn new(expression: &str) -> Self {
        let words = expression.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
        let uses: String =
            words.filter(|word| word.contains("pack_")).map(|word| format!("use std.math.{word}\n")).collect();
        let source = format!(
            "{uses}@uniform static xs: Texture2D\n@uniform static ys: Texture2D\n@uniform static zs: Texture2D
            @fragment fn shade(@position pixel: Vec4) -> F32 {{
                let at = ivec2(pixel.xy)
                let (x, y, z) = (xs.fetch(at).x, ys.fetch(at).x, zs.fetch(at).x)
                {expression}
            }}"
        );
        let shader = Shader::compile("formula.ql", &source).unwrap();
        Self(RENDERERS.each_ref().map(|renderer| {
            let builder = renderer.pipeline(&shader).targets([Format::R32Float]);
            let with_texture =
                |builder, name| PipelineBuilder::texture(builder, name, Format::R32Float, Sampler::default());
            NAMES.into_iter().fold(builder, with_texture).build().unwrap()
        }))
    }

    /// The results, which must have the same bits at both widths. Arguments beyond the first `N` are zero.
    pub fn at<const N: usize>(&self, inputs: &[[f32; N]]) -> Vec<f32> {
        let rows = inputs.len().div_ceil(COLUMNS);
        let image = |columns: usize, rows: usize| Image::new(columns as u32, rows as u32, Format::R32Float).unwrap();
        let textures = [0, 1, 2].map(|argument| {
            let mut image = if argument < N { image(COLUMNS, rows) } else { image(1, 1) };
            if argument < N {
                image.words_mut().iter_mut().zip(inputs).for_each(|(word, input)| *word = input[argument].to_bits());
            }
            Texture::new(&image, Mipmaps::None).unwrap()
        });
        let [wide, narrow] = [0, 1].map(|width| {
            let (mut draw, mut results) = (Draw::new(&self.0[width]), image(COLUMNS, rows));
            NAMES.iter().zip(&textures).for_each(|(name, texture)| draw.set(name, texture.clone()).unwrap());
            RENDERERS[width].render(Pass::new().color(&mut results, Vec4::ZERO), [&draw]).unwrap();
            results
        });
        assert!(wide.words() == narrow.words(), "the widths differ");
        wide.floats()[..inputs.len()].to_vec()
    }
}
