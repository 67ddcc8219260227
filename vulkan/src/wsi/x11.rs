//! `VK_KHR_xcb_surface` and `VK_KHR_xlib_surface`, on the program's own connection.
//!
//! A frame goes through MIT-SHM if the server can map the driver's memory, and otherwise through the socket. Every
//! request is checked or has its error discarded, so that none turns up among the program's events.

use super::surface::Surface;
use super::{Frame, PIXEL_BYTES, Presenter, Window, WindowProperties, frame_bytes, lost, row_bytes, shared_memory};
use crate::ffi::{Allocator, Result};
use crate::instance::Instance;
use crate::physical_device::PhysicalDevice;
use crate::status::report;
use ash::vk::{self, CompositeAlphaFlagsKHR as Alpha};
use memmap2::MmapMut;
use std::fmt::Display;
use std::os::fd::OwnedFd;
use std::sync::Arc;
use x11_dl::xlib_xcb::Xlib_xcb;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::ReplyError;
use x11rb::protocol::shm::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{self, ConnectionExt as _, ImageFormat, ImageOrder, VisualClass};
use x11rb::xcb_ffi::{XCBConnection, load_libxcb};

/// The most pixel bytes in one `PutImage`. With its header that fits a request without the BIG-REQUESTS extension.
const CHUNK_BYTES: usize = 255 << 10;

/// The depth of a visual that has alpha.
const ALPHA_DEPTH: u8 = 32;

struct X11Window {
    connection: XCBConnection,
    id: xproto::Window,
}

fn cannot_connect(cause: impl Display) -> vk::Result {
    report(format_args!("cannot present to X11: {cause}"));
    vk::Result::ERROR_SURFACE_LOST_KHR
}

unsafe fn borrow_xcb(connection: *mut vk::xcb_connection_t) -> Result<XCBConnection> {
    load_libxcb().map_err(cannot_connect)?;
    XCBConnection::from_raw_xcb_connection(connection, false).map_err(cannot_connect)
}

unsafe fn borrow_xlib(display: *mut vk::Display) -> Result<XCBConnection> {
    borrow_xcb((Xlib_xcb::open().map_err(cannot_connect)?.XGetXCBConnection)(display.cast()))
}

/// The depth of a visual, if its pixels are laid out as a frame's are.
fn usable_depth(connection: &XCBConnection, id: xproto::Visualid) -> Option<u8> {
    let setup = connection.setup();
    let mut depths = setup.roots.iter().flat_map(|screen| &screen.allowed_depths);
    let (depth, visual) = depths.find_map(|it| Some((it.depth, it.visuals.iter().find(|it| it.visual_id == id)?)))?;
    let format = setup.pixmap_formats.iter().find(|format| format.depth == depth)?;
    let is_usable = matches!(visual.class, VisualClass::TRUE_COLOR | VisualClass::DIRECT_COLOR)
        && [visual.red_mask, visual.green_mask, visual.blue_mask] == [0xff_0000, 0xff00, 0xff]
        && usize::from(format.bits_per_pixel) == 8 * PIXEL_BYTES
        && setup.image_byte_order == ImageOrder::LSB_FIRST;
    is_usable.then_some(depth)
}

impl X11Window {
    fn depth(&self) -> Result<Option<u8>> {
        let attributes = self.connection.get_window_attributes(self.id).map_err(lost)?.reply().map_err(lost)?;
        Ok(usable_depth(&self.connection, attributes.visual))
    }

    /// Has the server map some memory. One that is remote, or older than MIT-SHM 1.2, answers with an error.
    fn share(&self, memory: OwnedFd) -> Option<shm::Seg> {
        self.connection.extension_information(shm::X11_EXTENSION_NAME).ok()??;
        let segment = self.connection.generate_id().ok()?;
        self.connection.shm_attach_fd(segment, memory, true).ok()?.check().ok()?;
        Some(segment)
    }
}

impl Window for X11Window {
    fn properties(&self) -> Result<WindowProperties> {
        let depth = self.depth()?;
        let blended = if depth == Some(ALPHA_DEPTH) { Alpha::PRE_MULTIPLIED } else { Alpha::empty() };
        Ok(WindowProperties {
            is_supported: depth.is_some(),
            composite_alpha: Alpha::OPAQUE | Alpha::INHERIT | blended,
            present_modes: &[vk::PresentModeKHR::FIFO, vk::PresentModeKHR::IMMEDIATE],
            is_synchronous: false,
        })
    }

    fn size(&self) -> Result<Option<vk::Extent2D>> {
        let geometry = self.connection.get_geometry(self.id).map_err(lost)?.reply().map_err(lost)?;
        Ok(Some(vk::Extent2D { width: geometry.width.into(), height: geometry.height.into() }))
    }

    fn presenter(self: Arc<Self>, info: &vk::SwapchainCreateInfoKHR<'_>) -> Result<Box<dyn Presenter>> {
        let depth = self.depth()?.ok_or(vk::Result::ERROR_INITIALIZATION_FAILED)?;
        let (pixels, memory) = shared_memory::allocate(frame_bytes(info.image_extent))?;
        let context = self.connection.generate_id().map_err(lost)?;
        let values = xproto::CreateGCAux::new().graphics_exposures(0);
        self.connection.create_gc(context, self.id, &values).map_err(lost)?.check().map_err(lost)?;
        let fills_alpha = depth == ALPHA_DEPTH && info.composite_alpha == Alpha::OPAQUE;
        Ok(Box::new(X11Presenter { segment: self.share(memory), window: self, context, depth, fills_alpha, pixels }))
    }
}

struct X11Presenter {
    window: Arc<X11Window>,
    context: xproto::Gcontext,
    depth: u8,
    /// Whether the window has alpha, and the swapchain is opaque.
    fills_alpha: bool,
    pixels: MmapMut,
    /// The server's name for `pixels`, if it has mapped them.
    segment: Option<shm::Seg>,
}

impl X11Presenter {
    /// Returns when the server has drawn the pixels, so that they can be overwritten.
    fn put(&self, size: vk::Extent2D) -> std::result::Result<(), ReplyError> {
        let (Self { context, depth, .. }, X11Window { connection, id }) = (self, &*self.window);
        let (width, height, format) = (size.width as u16, size.height as u16, ImageFormat::Z_PIXMAP);
        if let Some(shmseg) = self.segment {
            let request = shm::PutImageRequest {
                drawable: *id,
                gc: *context,
                total_width: width,
                total_height: height,
                src_x: 0,
                src_y: 0,
                src_width: width,
                src_height: height,
                dst_x: 0,
                dst_y: 0,
                depth: *depth,
                format: format.into(),
                send_event: false,
                shmseg,
                offset: 0,
            };
            return connection.send_trait_request_without_reply(request)?.check();
        }
        let rows = CHUNK_BYTES / row_bytes(size);
        for (chunk, top) in self.pixels.chunks(rows * row_bytes(size)).zip((0..).step_by(rows)) {
            let height = (chunk.len() / row_bytes(size)) as u16;
            connection.put_image(format, *id, *context, width, height, 0, top as i16, 0, *depth, chunk)?.ignore_error();
        }
        // One round trip finds a window that has gone, and keeps frames from piling up in the socket.
        connection.get_geometry(*id)?.reply().map(drop)
    }
}

impl Presenter for X11Presenter {
    fn show(&mut self, frame: &Frame<'_>) -> Result {
        frame.copy_to(&mut self.pixels);
        if self.fills_alpha {
            self.pixels.as_chunks_mut::<PIXEL_BYTES>().0.iter_mut().for_each(|[.., alpha]| *alpha = u8::MAX);
        }
        self.put(frame.size).map_err(lost)
    }
}

impl Drop for X11Presenter {
    fn drop(&mut self) {
        let connection = &self.window.connection;
        let requests = self.segment.map(|segment| connection.shm_detach(segment)).into_iter();
        requests.chain([connection.free_gc(self.context)]).flatten().for_each(|request| request.ignore_error());
        _ = connection.flush();
    }
}

pub(crate) unsafe fn create_xcb_surface(
    _: &Instance,
    info: &vk::XcbSurfaceCreateInfoKHR<'_>,
    _: Allocator<'_>,
    out: &mut vk::SurfaceKHR,
) -> Result {
    *out = Surface::create(X11Window { connection: borrow_xcb(info.connection)?, id: info.window });
    Ok(())
}

pub(crate) unsafe fn create_xlib_surface(
    _: &Instance,
    info: &vk::XlibSurfaceCreateInfoKHR<'_>,
    _: Allocator<'_>,
    out: &mut vk::SurfaceKHR,
) -> Result {
    *out = Surface::create(X11Window { connection: borrow_xlib(info.dpy)?, id: info.window as xproto::Window });
    Ok(())
}

pub(crate) unsafe fn get_xcb_support(
    _: &PhysicalDevice,
    _: u32,
    connection: *mut vk::xcb_connection_t,
    visual: vk::xcb_visualid_t,
) -> bool {
    borrow_xcb(connection).is_ok_and(|connection| usable_depth(&connection, visual).is_some())
}

pub(crate) unsafe fn get_xlib_support(
    _: &PhysicalDevice,
    _: u32,
    display: *mut vk::Display,
    visual: vk::VisualID,
) -> bool {
    borrow_xlib(display).is_ok_and(|connection| usable_depth(&connection, visual).is_some())
}
