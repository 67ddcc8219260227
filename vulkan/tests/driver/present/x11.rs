//! Windows on Xvfb.

use super::server::Process;
use super::{Pixel, Surface, Swapchain, pattern};
use crate::rig::{Gpu, LOADER};
use crate::tool::is_installed;
use ash::{khr, vk};
use std::ffi::CString;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{self, ConnectionExt, ImageFormat, WindowClass};
use x11rb::xcb_ffi::XCBConnection;

/// More than one `PutImage` holds.
const SIZE: [u32; 2] = [401, 333];

struct Desktop {
    connection: XCBConnection,
    display: CString,
    server: Process,
}

impl Desktop {
    fn start(options: &str) -> Option<Self> {
        is_installed("Xvfb").then_some(())?;
        // The loader's variables must be set before any C reads the environment.
        std::sync::LazyLock::force(&LOADER);
        let options = format!("-displayfd 1 -nocursor -noreset -nolisten tcp -extension GLX {options}");
        let mut server =
            Process::start(Command::new("Xvfb").args(options.split(' ')).stdout(Stdio::piped()).stderr(Stdio::null()));
        let number = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().expect("Xvfb did not start");
        let display = CString::new(format!(":{}", number.unwrap())).unwrap();
        Some(Self { connection: XCBConnection::connect(Some(&display)).unwrap().0, display, server })
    }

    fn screen(&self) -> &xproto::Screen {
        &self.connection.setup().roots[0]
    }

    fn visual(&self, depth: u8) -> xproto::Visualid {
        self.screen().allowed_depths.iter().find(|it| it.depth == depth).unwrap().visuals[0].visual_id
    }

    fn window(&self, depth: u8) -> xproto::Window {
        let (x, root, visual) = (&self.connection, self.screen().root, self.visual(depth));
        let ([id, colors], [width, height]) = ([(); 2].map(|()| x.generate_id().unwrap()), SIZE.map(|it| it as u16));
        x.create_colormap(xproto::ColormapAlloc::NONE, colors, root, visual).unwrap();
        let values = xproto::CreateWindowAux::new().colormap(colors).border_pixel(0);
        x.create_window(depth, id, root, 0, 0, width, height, 0, WindowClass::INPUT_OUTPUT, visual, &values).unwrap();
        x.map_window(id).unwrap().check().unwrap();
        id
    }

    fn surface<'a>(&self, gpu: &'a Gpu, window: xproto::Window) -> Surface<'a> {
        let info = vk::XcbSurfaceCreateInfoKHR::default().connection(self.connection.get_raw_xcb_connection());
        let xcb = khr::xcb_surface::Instance::new(&LOADER, &gpu.instance);
        Surface::new(gpu, unsafe { xcb.create_xcb_surface(&info.window(window), None) })
    }

    /// Where a window has no alpha, that is 255.
    fn pixels(&self, window: xproto::Window, size: [u32; 2]) -> Vec<Pixel> {
        let request = self.connection.get_image(ImageFormat::Z_PIXMAP, window, 0, 0, size[0] as _, size[1] as _, !0);
        let image = request.unwrap().reply().unwrap();
        let alpha = |stored| if image.depth == 32 { stored } else { 255 };
        image.data.as_chunks().0.iter().map(|&[blue, green, red, stored]| [blue, green, red, alpha(stored)]).collect()
    }

    /// How many of the driver's frames the server has mapped.
    fn shared_frames(&self) -> usize {
        std::fs::read_to_string(format!("/proc/{}/maps", self.server.0.id())).unwrap().matches("qlpipe frame").count()
    }
}

#[test]
fn a_window_shows_the_last_frame_with_shared_memory_and_without() {
    for (options, shared_frames) in [("-screen 0 640x480x24", 1), ("-screen 0 640x480x24 -extension MIT-SHM", 0)] {
        let Some(desktop) = Desktop::start(options) else { return };
        let (gpu, window) = (Gpu::new(), desktop.window(24));
        let surface = desktop.surface(&gpu, window);
        let swapchain = Swapchain::new(&gpu, &surface.describe(SIZE));
        (0..5).for_each(|frame| swapchain.show(&pattern(SIZE, frame)));
        swapchain.finish();
        assert!(desktop.pixels(window, SIZE) == pattern(SIZE, 4), "{options}");
        assert_eq!(desktop.shared_frames(), shared_frames);
        drop(swapchain);
        desktop.connection.get_input_focus().unwrap().reply().unwrap();
        assert_eq!(desktop.shared_frames(), 0);
        assert!(desktop.connection.poll_for_event().unwrap().is_none());
    }
}

#[test]
fn xlib_has_the_same_windows() {
    let Some(desktop) = Desktop::start("-screen 0 640x480x24") else { return };
    let (gpu, window, xlib) = (Gpu::new(), desktop.window(24), x11_dl::xlib::Xlib::open().unwrap());
    let commands = khr::xlib_surface::Instance::new(&LOADER, &gpu.instance);
    unsafe {
        (xlib.XInitThreads)();
        let display = (xlib.XOpenDisplay)(desktop.display.as_ptr());
        let visual = desktop.visual(24);
        assert!(commands.get_physical_device_xlib_presentation_support(gpu.physical, 0, display.cast(), visual));
        let info = vk::XlibSurfaceCreateInfoKHR::default().dpy(display.cast()).window(window.into());
        let surface = Surface::new(&gpu, commands.create_xlib_surface(&info, None));
        Swapchain::new(&gpu, &surface.describe(SIZE)).show(&pattern(SIZE, 1));
        drop(surface);
        (xlib.XCloseDisplay)(display);
    }
    assert!(desktop.pixels(window, SIZE) == pattern(SIZE, 1));
}

#[test]
fn a_resize_outdates_a_swapchain_and_closing_loses_its_surface() {
    let Some(desktop) = Desktop::start("-screen 0 640x480x24") else { return };
    let (gpu, window, smaller) = (Gpu::new(), desktop.window(24), [50, 70]);
    let surface = desktop.surface(&gpu, window);
    let old = Swapchain::new(&gpu, &surface.describe(SIZE));
    let image = old.acquire(0).unwrap();
    let size = xproto::ConfigureWindowAux::new().width(smaller[0]).height(smaller[1]);
    desktop.connection.configure_window(window, &size).unwrap();
    assert_eq!(old.acquire(0), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));
    assert_eq!(old.present(image, &pattern(SIZE, 0)), Err(vk::Result::ERROR_OUT_OF_DATE_KHR));
    assert_eq!(surface.capabilities().unwrap().current_extent, vk::Extent2D { width: 50, height: 70 });
    let new = Swapchain::new(&gpu, &surface.describe(smaller).old_swapchain(old.handle));
    drop(old);
    new.show(&pattern(smaller, 1));
    new.finish();
    assert_eq!(desktop.pixels(window, smaller), pattern(smaller, 1));
    desktop.connection.destroy_window(window).unwrap();
    assert_eq!(new.acquire(0), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
    assert!(desktop.connection.poll_for_event().unwrap().is_none());
}

#[test]
fn a_window_with_alpha_gets_it_unless_the_swapchain_is_opaque() {
    use vk::CompositeAlphaFlagsKHR as Alpha;
    let Some(desktop) = Desktop::start("-screen 0 640x480x24") else { return };
    let (gpu, window) = (Gpu::new(), desktop.window(32));
    let (surface, all) = (desktop.surface(&gpu, window), (SIZE[0] * SIZE[1]) as usize);
    for (mode, alpha) in [(Alpha::PRE_MULTIPLIED, 128), (Alpha::OPAQUE, 255)] {
        Swapchain::new(&gpu, &surface.describe(SIZE).composite_alpha(mode)).show(&vec![[10, 20, 30, 128]; all]);
        assert_eq!(desktop.pixels(window, [1, 1]), [[10, 20, 30, alpha]]);
    }
}

#[test]
fn a_screen_of_16_bits_is_not_supported() {
    let Some(desktop) = Desktop::start("-screen 0 640x480x16") else { return };
    let gpu = Gpu::new();
    let xcb = khr::xcb_surface::Instance::new(&LOADER, &gpu.instance);
    let connection = unsafe { &mut *desktop.connection.get_raw_xcb_connection() };
    assert!(!unsafe {
        xcb.get_physical_device_xcb_presentation_support(gpu.physical, 0, connection, desktop.visual(16))
    });
}

#[test]
fn vkcube_draws_its_cube() {
    let Some(desktop) = is_installed("vkcube").then(|| Desktop::start("-screen 0 640x640x24")).flatten() else {
        return;
    };
    let mut command = Command::new("vkcube");
    command.arg("--validate").env("DISPLAY", desktop.display.to_str().unwrap()).stderr(Stdio::piped());
    let mut vkcube = Process::start(&mut command);
    // It clears to 0.2. From any angle its cube covers the middle and no corner, and its logo has shades of blue-green.
    let (background, x) = ([51, 51, 51, 255], &desktop.connection);
    let window = vkcube.until("a window", || {
        let window = *x.query_tree(desktop.screen().root).unwrap().reply().unwrap().children.first()?;
        let state = x.get_window_attributes(window).unwrap().reply().unwrap().map_state;
        (state == xproto::MapState::VIEWABLE).then_some(window)
    });
    let pixels = vkcube.until("a frame", || {
        Some(desktop.pixels(window, [500, 500])).filter(|all| all[0] == background && all[all.len() - 1] == background)
    });
    let covered = pixels.iter().filter(|&&pixel| pixel != background).count();
    assert!((40_000..100_000).contains(&covered) && pixels[250 * 500 + 250] != background, "{covered} pixels");
    let logo = pixels.iter().filter(|&&[blue, green, red, _]| blue.min(green).saturating_sub(red) > 20);
    assert!(logo.collect::<std::collections::HashSet<_>>().len() > 100);
    let errors = vkcube.0.stderr.take().unwrap();
    drop(vkcube);
    let errors = std::io::read_to_string(errors).unwrap();
    assert!(errors.contains("Selected GPU 0: qlpipe (LLVM") && !errors.contains("qlpipe:"), "{errors}");
    // It prints the layer's messages to its standard output, which is flushed only if it ends by itself.
    let ended = command.args(["--c", "4"]).output().unwrap();
    assert!(ended.status.success() && ended.stdout.is_empty(), "{}: {}", ended.status, ended.stdout.escape_ascii());
}
