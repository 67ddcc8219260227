//! `VK_KHR_wayland_surface`, with `wl_shm` buffers. It uses the program's connection, and an event queue of its own.

use super::surface::Surface;
use super::{Frame, Presenter, Window, WindowProperties, frame_bytes, lost, row_bytes, shared_memory};
use crate::ffi::{Allocator, Result};
use crate::instance::Instance;
use crate::physical_device::PhysicalDevice;
use crate::status::report;
use ash::vk::{self, CompositeAlphaFlagsKHR as Alpha};
use memmap2::MmapMut;
use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::io::ErrorKind;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use wayland_backend::sys::client::{Backend, ObjectId, WaylandError};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_buffer::WlBuffer;
use wayland_client::protocol::{wl_shm, wl_shm::WlShm, wl_shm_pool::WlShmPool, wl_surface::WlSurface};
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};

/// How long a frame waits for the compositor, which sends a hidden window no frame callbacks.
const COMPOSITOR_TIMEOUT: Duration = Duration::from_secs(1);

/// One on the screen, one that waits for it, one that the compositor is releasing, and one to fill.
const MAX_BUFFERS: usize = 4;

/// Set while the one event of a buffer or a callback is awaited.
#[derive(Clone, Default)]
struct Pending(Arc<AtomicBool>);

impl Pending {
    fn get(&self) -> bool {
        self.0.load(Ordering::Acquire)
    }

    fn set(&self, is_pending: bool) {
        self.0.store(is_pending, Ordering::Release);
    }
}

struct Listener;

impl<Object: Proxy> Dispatch<Object, Pending> for Listener {
    fn event(_: &mut Self, _: &Object, _: Object::Event, pending: &Pending, _: &Connection, _: &QueueHandle<Self>) {
        pending.set(false);
    }
}

/// Globals that come or go later are of no use.
impl<Object: Proxy> Dispatch<Object, GlobalListContents> for Listener {
    fn event(
        _: &mut Self,
        _: &Object,
        _: Object::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

delegate_noop!(Listener: ignore WlShm);
delegate_noop!(Listener: WlShmPool);

struct WaylandWindow {
    surface: WlSurface,
    shm: WlShm,
    /// Set until the compositor asks for the next frame.
    frame_callback: Pending,
    handle: QueueHandle<Listener>,
    events: Mutex<EventQueue<Listener>>,
    connection: Connection,
}

impl WaylandWindow {
    unsafe fn new(info: &vk::WaylandSurfaceCreateInfoKHR<'_>) -> std::result::Result<Self, Box<dyn std::error::Error>> {
        if !wayland_sys::client::is_lib_available() {
            return Err("libwayland-client.so.0 cannot be opened".into());
        }
        let connection = Connection::from_backend(Backend::from_foreign_display(info.display.cast()));
        let (globals, events) = registry_queue_init(&connection)?;
        let handle = events.handle();
        let surface =
            WlSurface::from_id(&connection, ObjectId::from_ptr(WlSurface::interface(), info.surface.cast())?)?;
        let shm = globals.bind(&handle, 1..=1, ())?;
        Ok(Self { surface, shm, frame_callback: Pending::default(), handle, events: Mutex::new(events), connection })
    }

    /// Handles events until a condition holds or `timeout` runs out. It reads the socket at least once.
    fn dispatch_until(&self, timeout: Duration, is_done: impl Fn() -> bool) -> Result {
        let (mut events, deadline) = (self.events.lock(), Instant::now() + timeout);
        loop {
            events.dispatch_pending(&mut Listener).map_err(lost)?;
            let left = if is_done() { Duration::ZERO } else { deadline.saturating_duration_since(Instant::now()) };
            if let Some(reader) = events.prepare_read() {
                let (socket, wait) = (reader.connection_fd(), Timespec::try_from(left).map_err(lost)?);
                if poll(&mut [PollFd::new(&socket, PollFlags::IN)], Some(&wait)).is_ok_and(|ready| ready > 0) {
                    unless_blocked(reader.read().map(drop))?;
                }
            }
            if left.is_zero() {
                return events.dispatch_pending(&mut Listener).map(drop).map_err(lost);
            }
        }
    }
}

/// The socket does not block, and what could not be read or written now will be later.
fn unless_blocked(outcome: std::result::Result<(), WaylandError>) -> Result {
    match outcome {
        Err(WaylandError::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(()),
        other => other.map_err(lost),
    }
}

impl Window for WaylandWindow {
    /// The program's own changes to its surface take effect with the commit, so it must know when that is sent.
    fn properties(&self) -> Result<WindowProperties> {
        Ok(WindowProperties {
            is_supported: true,
            composite_alpha: Alpha::OPAQUE | Alpha::PRE_MULTIPLIED,
            present_modes: &[vk::PresentModeKHR::FIFO, vk::PresentModeKHR::MAILBOX],
            is_synchronous: true,
        })
    }

    fn size(&self) -> Result<Option<vk::Extent2D>> {
        Ok(None)
    }

    fn presenter(self: Arc<Self>, info: &vk::SwapchainCreateInfoKHR<'_>) -> Result<Box<dyn Presenter>> {
        let is_opaque = info.composite_alpha == Alpha::OPAQUE;
        let format = if is_opaque { wl_shm::Format::Xrgb8888 } else { wl_shm::Format::Argb8888 };
        Ok(Box::new(WaylandPresenter { buffers: Vec::new(), format, window: self }))
    }

    fn throttle(&self) -> Result {
        self.dispatch_until(COMPOSITOR_TIMEOUT, || !self.frame_callback.get())
    }
}

struct Buffer {
    proxy: WlBuffer,
    pixels: MmapMut,
    release: Pending,
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.proxy.destroy();
    }
}

struct WaylandPresenter {
    buffers: Vec<Buffer>,
    format: wl_shm::Format,
    window: Arc<WaylandWindow>,
}

impl WaylandPresenter {
    fn allocate(&self, size: vk::Extent2D) -> Result<Buffer> {
        let WaylandWindow { shm, handle, .. } = &*self.window;
        let ((pixels, memory), release) = (shared_memory::allocate(frame_bytes(size))?, Pending::default());
        let pool = shm.create_pool(memory.as_fd(), pixels.len() as i32, handle, ());
        let (width, height, pitch) = (size.width as i32, size.height as i32, row_bytes(size) as i32);
        let proxy = pool.create_buffer(0, width, height, pitch, self.format, handle, release.clone());
        pool.destroy();
        Ok(Buffer { proxy, pixels, release })
    }

    /// A buffer that the compositor is not reading. If it releases none, the oldest is left to it and replaced.
    fn take_buffer(&mut self, size: vk::Extent2D) -> Result<Buffer> {
        let free = || self.buffers.iter().position(|buffer| !buffer.release.get());
        let is_full = self.buffers.len() == MAX_BUFFERS;
        self.window.dispatch_until(COMPOSITOR_TIMEOUT, || !is_full || free().is_some())?;
        if let Some(index) = free() {
            return Ok(self.buffers.remove(index));
        }
        self.buffers.drain(..usize::from(is_full));
        self.allocate(size)
    }
}

impl Presenter for WaylandPresenter {
    fn show(&mut self, frame: &Frame<'_>) -> Result {
        let mut buffer = self.take_buffer(frame.size)?;
        let WaylandWindow { surface, frame_callback, handle, connection, .. } = &*self.window;
        frame.copy_to(&mut buffer.pixels);
        buffer.release.set(true);
        surface.attach(Some(&buffer.proxy), 0, 0);
        surface.damage(0, 0, i32::MAX, i32::MAX);
        if !frame_callback.get() {
            frame_callback.set(true);
            surface.frame(handle, frame_callback.clone());
        }
        surface.commit();
        self.buffers.push(buffer);
        unless_blocked(connection.flush())
    }
}

pub(crate) unsafe fn create_surface(
    _: &Instance,
    info: &vk::WaylandSurfaceCreateInfoKHR<'_>,
    _: Allocator<'_>,
    out: &mut vk::SurfaceKHR,
) -> Result {
    let window = WaylandWindow::new(info).inspect_err(|why| report(format_args!("cannot present to Wayland: {why}")));
    *out = Surface::create(window.map_err(lost)?);
    Ok(())
}

/// Every compositor takes `wl_shm` buffers of the two formats that are used.
pub(crate) fn get_support(_: &PhysicalDevice, _: u32, _: *mut vk::wl_display) -> bool {
    wayland_sys::client::is_lib_available()
}
