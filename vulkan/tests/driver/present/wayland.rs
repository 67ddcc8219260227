//! A window that fills the screen of a headless Weston.

use super::server::Process;
use super::{Pixel, Surface, Swapchain, pattern};
use crate::rig::{Gpu, LOADER};
use crate::tool::is_installed;
use ash::{khr, vk};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Command, Stdio};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::{wl_compositor::WlCompositor, wl_registry, wl_surface::WlSurface};
use wayland_client::{Connection, Dispatch, Proxy, QueueHandle, delegate_noop};
use wayland_protocols::xdg::shell::client::{xdg_surface, xdg_toplevel::XdgToplevel, xdg_wm_base::XdgWmBase};

const SIZE: [u32; 2] = [320, 200];

#[derive(Default)]
struct Client {
    is_configured: bool,
}

impl Dispatch<xdg_surface::XdgSurface, ()> for Client {
    fn event(
        client: &mut Self,
        surface: &xdg_surface::XdgSurface,
        event: xdg_surface::Event,
        _: &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        if let xdg_surface::Event::Configure { serial } = event {
            surface.ack_configure(serial);
            client.is_configured = true;
        }
    }
}

impl Dispatch<wl_registry::WlRegistry, GlobalListContents> for Client {
    fn event(
        _: &mut Self,
        _: &wl_registry::WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(Client: WlCompositor);
delegate_noop!(Client: ignore WlSurface);
delegate_noop!(Client: ignore XdgWmBase);
delegate_noop!(Client: ignore XdgToplevel);

fn screenshot(socket: &Path) -> Vec<Pixel> {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("weston-screenshooter");
    command
        .env("WAYLAND_DISPLAY", socket)
        .env_remove("WAYLAND_SOCKET")
        .env("XDG_RUNTIME_DIR", socket.parent().unwrap());
    assert!(command.env("XDG_PICTURES_DIR", folder.path()).current_dir(&folder).status().unwrap().success());
    let file = std::fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    image::open(file).unwrap().into_rgb8().pixels().map(|pixel| [pixel[2], pixel[1], pixel[0], 255]).collect()
}

#[test]
fn the_compositor_shows_the_last_frame_of_each_swapchain() {
    if !is_installed("weston") {
        return;
    }
    let (gpu, folder) = (Gpu::new(), tempfile::tempdir().unwrap());
    let settings = folder.path().join("weston.ini");
    std::fs::write(&settings, "[shell]\nstartup-animation=none\n").unwrap();
    let mut command = Command::new("weston");
    // Without `--debug` it refuses screenshots.
    command.args("--backend=headless-backend.so --use-pixman --debug".split(' '));
    command.arg(format!("--config={}", settings.display()));
    command.args(["--socket=display", &format!("--width={}", SIZE[0]), &format!("--height={}", SIZE[1])]);
    let mut weston = Process::start(command.env("XDG_RUNTIME_DIR", folder.path()).stderr(Stdio::null()));
    let socket = folder.path().join("display");
    let connection = Connection::from_socket(weston.until("a socket", || UnixStream::connect(&socket).ok())).unwrap();

    let ((globals, mut events), mut client) = (registry_queue_init(&connection).unwrap(), Client::default());
    let queue = events.handle();
    let window = globals.bind::<WlCompositor, _, _>(&queue, 1..=1, ()).unwrap().create_surface(&queue, ());
    let shell: XdgWmBase = globals.bind(&queue, 1..=1, ()).unwrap();
    shell.get_xdg_surface(&window, &queue, ()).get_toplevel(&queue, ()).set_fullscreen(None);
    window.commit();
    while !client.is_configured {
        events.blocking_dispatch(&mut client).unwrap();
    }

    let (wayland, display) =
        (khr::wayland_surface::Instance::new(&LOADER, &gpu.instance), connection.backend().display_ptr().cast());
    assert!(unsafe { wayland.get_physical_device_wayland_presentation_support(gpu.physical, 0, &mut *display) });
    let info = vk::WaylandSurfaceCreateInfoKHR::default().display(display).surface(window.id().as_ptr().cast());
    let surface = Surface::new(&gpu, unsafe { wayland.create_wayland_surface(&info, None) });
    for (mode, frames) in [(vk::PresentModeKHR::FIFO, 4), (vk::PresentModeKHR::MAILBOX, 11)] {
        let swapchain = Swapchain::new(&gpu, &surface.describe(SIZE).present_mode(mode));
        (0..=frames).for_each(|frame| swapchain.show(&pattern(SIZE, frame)));
        // Each presentation was committed before it returned, so every image is back.
        assert!((0..3).all(|_| swapchain.acquire(0).is_ok()));
        weston.until("the last frame", || (screenshot(&socket) == pattern(SIZE, frames)).then_some(()));
    }

    let swapchain = Swapchain::new(&gpu, &surface.describe(SIZE));
    drop(weston);
    let image = swapchain.acquire(0).unwrap();
    assert_eq!(swapchain.present(image, &pattern(SIZE, 0)), Err(vk::Result::ERROR_SURFACE_LOST_KHR));
}
