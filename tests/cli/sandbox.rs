//! A temporary folder to run the command in, and the pictures that it leaves there.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use qlpipe::scene::image::{self, Channels, Image, Samples};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_qlpipe");

/// Covers the image with one colour.
pub const FILL: &str = "@uniform static tint: Vec4 = vec4(1.0)\n@fragment fn shade() -> Vec4 { tint }";

/// Draws positions in clip space in one colour.
pub const FLAT: &str = "
    @uniform static tint: Vec4 = vec4(1.0)
    @uniform static model: Mat4
    struct Corner { @position clip: Vec4 }
    @vertex fn place(position: Vec3) -> Corner { Corner { clip: model * vec4(position, 1.0) } }
    @fragment fn shade() -> Vec4 { tint }";

/// The square from -1 to 1 in the plane z = 0, facing +z.
pub const SQUARE: &str = "v -1 -1 0\nv 1 -1 0\nv 1 1 0\nv -1 1 0\nf 1 2 3 4\n";

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Sandbox {
    folder: tempfile::TempDir,
    /// The arguments of `ulimit` that the command runs under.
    limit: Option<&'static str>,
}

impl Sandbox {
    /// It holds `fill.ql`, `flat.ql` and `square.obj`.
    pub fn new() -> Self {
        let sandbox = Self { folder: tempfile::tempdir().unwrap(), limit: None };
        sandbox.write("fill.ql", FILL).write("flat.ql", FLAT).write("square.obj", SQUARE);
        sandbox
    }

    pub fn under(limit: &'static str) -> Self {
        Self { limit: Some(limit), ..Self::new() }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
        self
    }

    pub fn write_image(&self, name: &str, width: u32, samples: Samples, pixels: u32) -> &Self {
        let image = Image { width, height: pixels / width, channels: Channels::Rgba, samples };
        image::write(&self.path(name), &image).unwrap();
        self
    }

    pub fn write_png(&self, name: &str, width: u32, pixels: &[[u8; 4]]) -> &Self {
        self.write_image(name, width, Samples::U8(pixels.as_flattened().into()), pixels.len() as u32)
    }

    /// Copies in the files of one of the project's folders, and of those in it.
    pub fn copy(&self, folder: &str) -> &Self {
        for entry in walkdir::WalkDir::new(project(folder)).into_iter().map(Result::unwrap) {
            if entry.file_type().is_file() {
                let name = entry.path().strip_prefix(project(folder)).unwrap();
                self.write(name.to_str().unwrap(), fs::read(entry.path()).unwrap());
            }
        }
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `program` with the words of `arguments`.
    pub fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(self.limit.map_or(program, |_| "sh"));
        if let Some(limit) = self.limit {
            command.args(["-c", &format!("ulimit {limit} && exec \"$@\""), "sh", program]);
            // Each thread takes address space of its own.
            command.env("MALLOC_ARENA_MAX", "2");
        }
        command.args(arguments.split_whitespace()).current_dir(self.folder.path());
        command.env_remove("QLPIPE_BITS").env_remove("QLPIPE_THREADS").env_remove("CLICOLOR_FORCE");
        command.env("QLPIPE_CACHE", "off").envs(self.limit.map(|_| ("QLPIPE_THREADS", "2")));
        command
    }

    /// Runs `qlpipe`, which must end with `status`.
    #[track_caller]
    pub fn run_to(&self, status: i32, arguments: &str) -> Output {
        let output = self.command(PROGRAM, arguments).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "qlpipe {arguments}\n{}", text(&output.stderr));
        output
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        self.run_to(0, arguments)
    }

    /// Checks that a run ends with `status`, says each of `phrases`, and adds no file.
    #[track_caller]
    pub fn refuses(&self, status: i32, arguments: &str, phrases: &[&str]) {
        let before = self.list(".");
        let message = text(&self.run_to(status, arguments).stderr);
        for phrase in phrases {
            assert!(message.contains(phrase), "qlpipe {arguments} should say `{phrase}`:\n{message}");
        }
        assert_eq!(self.list("."), before, "qlpipe {arguments}");
    }

    #[track_caller]
    pub fn render(&self, arguments: &str) -> Picture {
        self.run(&format!("render {arguments} -o out.png"));
        self.picture("out.png")
    }

    #[track_caller]
    pub fn render_scene(&self, scene: &str) -> Picture {
        self.write("scene.toml", scene).render("scene.toml")
    }

    #[track_caller]
    pub fn picture(&self, name: &str) -> Picture {
        let image = image::read(&self.path(name)).unwrap();
        let Samples::U8(bytes) = image.samples else { panic!("{name} has more than 8 bits") };
        Picture { width: image.width as usize, pixels: bytes.as_chunks().0.to_vec() }
    }

    /// The values of an NPY file of 32-bit numbers of type `kind`.
    #[track_caller]
    pub fn words(&self, name: &str, kind: &str) -> Vec<u32> {
        let bytes = self.read(name);
        let (header, data) = bytes[10..].split_at(u16::from_le_bytes([bytes[8], bytes[9]]).into());
        assert!(text(header).contains(kind), "{}", text(header));
        data.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }

    #[track_caller]
    pub fn floats(&self, name: &str) -> Vec<f32> {
        self.words(name, "<f4").into_iter().map(f32::from_bits).collect()
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

#[derive(Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub fn at(&self, x: usize, y: usize) -> [u8; 4] {
        self.pixels[y * self.width + x]
    }

    pub fn middle(&self) -> [u8; 4] {
        self.at(self.width / 2, self.pixels.len() / self.width / 2)
    }

    pub fn reds(&self) -> Vec<u8> {
        self.pixels.iter().map(|pixel| pixel[0]).collect()
    }

    /// Each row as text, with `#` wherever alpha is not zero.
    pub fn shape(&self) -> Vec<String> {
        let row = |row: &[[u8; 4]]| row.iter().map(|pixel| if pixel[3] > 0 { '#' } else { '.' }).collect();
        self.pixels.chunks(self.width).map(row).collect()
    }

    pub fn covered(&self) -> usize {
        self.pixels.iter().filter(|pixel| pixel[3] > 0).count()
    }
}

#[track_caller]
pub fn assert_near(found: [u8; 4], wanted: [u8; 4]) {
    assert!(found.iter().zip(wanted).all(|(found, wanted)| found.abs_diff(wanted) <= 1), "{found:?} is not {wanted:?}");
}
