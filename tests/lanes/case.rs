//! One test: Qlang that defines `fn run(x: U32, y: U32) -> UVec4`, and the stages that call it for each pixel.
//!
//! Comments at the start of a line set it up:
//!
//! | Comment | Meaning |
//! |---|---|
//! | `// size: 33 20` | The columns and rows |
//! | `// budget: 40` | The loop budget |
//! | `// fragment only` | It discards, so it cannot be a vertex stage |
//! | `// language: glsl` | The source is GLSL or WGSL, and is a fragment stage only |
//! | `// faults: index out of range` | What the first fault says. Without this, there must be none |

use qlpipe::{Options, Rect, Shader};
use std::path::{Path, PathBuf};

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/lanes/cases")
}

/// Where `run` is called from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Fragment,
    /// Each pixel is a point and each row an instance, so `y` is the same in all lanes.
    Vertex,
}

pub struct Case {
    pub source: String,
}

impl Case {
    fn setting(&self, name: &str) -> Option<&str> {
        self.source.lines().find_map(|line| line.strip_prefix("// ")?.strip_prefix(name))
    }

    /// The whole image. Odd sides leave helper lanes along two edges.
    pub fn area(&self) -> Rect {
        let (width, height) = self.setting("size: ").and_then(|size| size.split_once(' ')).unwrap_or(("19", "9"));
        Rect { x: 0, y: 0, width: width.parse().unwrap(), height: height.parse().unwrap() }
    }

    pub fn loop_budget(&self) -> u32 {
        self.setting("budget: ").map_or(Options::default().loop_budget, |budget| budget.parse().unwrap())
    }

    pub fn fault(&self) -> Option<&str> {
        self.setting("faults: ")
    }

    pub fn stages(&self) -> &'static [Stage] {
        if self.setting("fragment only").or(self.setting("language: ")).is_some() {
            &[Stage::Fragment]
        } else {
            &[Stage::Fragment, Stage::Vertex]
        }
    }

    pub fn shader(&self, stage: Stage) -> qlpipe::Result<Shader> {
        let Rect { width, height, .. } = self.area();
        let language = self.setting("language: ").unwrap_or("ql");
        let entry = match stage {
            _ if language == "glsl" => &format!(
                "out uvec4 result; void main() {{ result = run(uint(gl_FragCoord.x), uint({height}.0 - gl_FragCoord.y)); }}"
            ),
            _ if language == "wgsl" => {
                "@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4u { return run(u32(at.x), u32(at.y)); }"
            }
            Stage::Fragment => "@fragment fn shade(@position at: Vec4) -> UVec4 { run(at.x as U32, at.y as U32) }",
            Stage::Vertex => &format!(
                "struct Plotted {{ @position clip: Vec4, @flat value: UVec4 }}
                @vertex fn plot(@vertex_index x: U32, @instance_index y: U32) -> Plotted {{
                    let at = (vec2(x, y) + 0.5) / vec2({width}, {height}) * 2 - 1
                    Plotted {{ clip: vec4(at.x, -at.y, 0.5, 1), value: run(x, y) }}
                }}
                @fragment fn shade(@flat value: UVec4) -> UVec4 {{ value }}"
            ),
        };
        let read = |path: &Path| std::fs::read_to_string(path);
        Shader::with_loader(
            &folder().join("case").with_extension(language),
            &format!("{}\n{entry}\n", self.source),
            &read,
        )
    }
}
