//! An X server of its own with the real viewer on it, driven by xdotool and seen through the server's frame buffer.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use image::{Rgb, RgbImage};

/// Only a failure waits this long.
const PATIENCE: Duration = Duration::from_secs(40);

/// A process that does not outlive its test.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        // Asked to end, and not killed, the X server removes its socket.
        if let Ok(None) = self.0.try_wait() {
            let _ = Command::new("sh").args(["-c", &format!("kill {}", self.0.id())]).status();
            let _ = self.0.wait();
        }
    }
}

pub struct Desktop {
    viewer: Option<Process>,
    _server: Process,
    folder: tempfile::TempDir,
    display: String,
    window: String,
    /// Variables for the viewer and for `render`.
    pub environment: Vec<(&'static str, &'static str)>,
}

impl Desktop {
    /// A folder with these files, and a screen with no window manager. Says so if the tools are missing.
    pub fn start(files: &[(&str, &str)]) -> Option<Self> {
        if !["Xvfb", "xdotool"].into_iter().all(crate::tool::is_installed) {
            return None;
        }
        let folder = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        let mut server = Command::new("Xvfb");
        server.args("-displayfd 1 -screen 0 1280x720x24 -nocursor -noreset -nolisten tcp -fbdir".split(' '));
        let mut server =
            Process(server.arg(folder.path()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        assert!(!number.is_empty(), "Xvfb did not start");
        let (display, environment) = (format!(":{}", number.trim()), vec![("WINIT_X11_SCALE_FACTOR", "1")]);
        Some(Self { viewer: None, _server: server, folder, display, window: String::new(), environment })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    /// Saves as careful editors do.
    pub fn write_by_renaming(&self, name: &str, text: &str) {
        self.write("saving~", text);
        fs::rename(self.path("saving~"), self.path(name)).unwrap();
    }

    /// The command with these arguments, in this folder and on this screen.
    pub fn qlpipe(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_qlpipe"));
        command.args(arguments.split_whitespace()).current_dir(&self.folder).envs(self.environment.iter().copied());
        command.env("DISPLAY", &self.display).env("QLPIPE_CACHE", "off");
        command.env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command
    }

    /// The picture that `qlpipe render` makes.
    pub fn render(&self, arguments: &str) -> RgbImage {
        assert!(self.qlpipe(&format!("render {arguments} -o rendered.png")).status().unwrap().success());
        image::open(self.path("rendered.png")).unwrap().into_rgb8()
    }

    /// Starts `qlpipe view`, and gives its window the keyboard.
    pub fn view(&mut self, arguments: &str) {
        let log = File::create(self.path("log")).unwrap();
        self.viewer = Some(Process(self.qlpipe(&format!("view {arguments}")).stderr(log).spawn().unwrap()));
        let find = || self.xdotool("search --onlyvisible --name fps");
        self.until("a window", || !find().is_empty());
        self.window = find();
        self.xdotool("windowfocus --sync WINDOW");
    }

    /// Runs xdotool's commands, in which `WINDOW` is the viewer's, and returns what they print.
    pub fn xdotool(&self, commands: &str) -> String {
        let mut xdotool = Command::new("xdotool");
        xdotool.args(commands.replace("WINDOW", &self.window).split(' ')).env("DISPLAY", &self.display);
        String::from_utf8(xdotool.output().unwrap().stdout).unwrap().trim().to_owned()
    }

    /// What the viewer has written to standard error.
    pub fn log(&self) -> String {
        fs::read_to_string(self.path("log")).unwrap_or_default()
    }

    /// The top left of the screen, which is where the window is.
    pub fn screenshot(&self, (width, height): (u32, u32)) -> RgbImage {
        // An XWD file: a header of big-endian words, a colour map of 12 bytes an entry, and rows of blue, green, red.
        let (file, mut header) = (File::open(self.path("Xvfb_screen0")).unwrap(), [0; 100]);
        file.read_exact_at(&mut header, 0).unwrap();
        let word = |index: usize| u32::from_be_bytes(header.as_chunks().0[index]);
        let (start, stride) = (word(0) + 12 * word(19), word(12));
        let mut rows = vec![0; (stride * height) as usize];
        file.read_exact_at(&mut rows, start.into()).unwrap();
        RgbImage::from_fn(width, height, |x, y| {
            let at = (y * stride + 4 * x) as usize;
            Rgb([rows[at + 2], rows[at + 1], rows[at]])
        })
    }

    #[track_caller]
    pub fn until(&self, what: &str, mut has_happened: impl FnMut() -> bool) {
        let started = Instant::now();
        while !has_happened() {
            assert!(started.elapsed() < PATIENCE, "waited in vain for {what}; the viewer said:\n{}", self.log());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Waits until the window equals `picture` in every pixel.
    #[track_caller]
    pub fn shows(&self, what: &str, picture: &RgbImage) {
        self.until(what, || self.screenshot(picture.dimensions()) == *picture);
    }

    /// The clock ticks that the viewer has spent, in all its threads.
    pub fn ticks(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/stat", self.viewer.as_ref().unwrap().0.id())).unwrap();
        status.split(' ').skip(13).take(2).map(|field| field.parse::<u64>().unwrap()).sum()
    }

    /// Presses Escape, and checks that the viewer ends well.
    #[track_caller]
    pub fn quit(mut self) {
        self.xdotool("key Escape");
        let mut viewer = self.viewer.take().unwrap();
        self.until("the viewer to end", || viewer.0.try_wait().unwrap().is_some());
        assert_eq!(viewer.0.wait().unwrap().code(), Some(0), "{}", self.log());
    }
}
