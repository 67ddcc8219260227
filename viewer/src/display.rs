//! Reaches the window system, or says why it cannot and what to do instead.

use std::fmt::Display;

use qlpipe_scene::Error;
use winit::event_loop::EventLoop;

use crate::worker::Event;

pub(crate) fn connect() -> Result<EventLoop<Event>, Error> {
    #[cfg(target_os = "linux")]
    check_desktop().map_err(unavailable)?;
    EventLoop::with_user_event().build().map_err(unavailable)
}

/// winit panics when a keyboard library is missing, and does not name an X library that is, so look for them first.
#[cfg(target_os = "linux")]
fn check_desktop() -> Result<(), String> {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_wayland = is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET");
    if !is_wayland && !is_set("DISPLAY") {
        return Err("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)".to_owned());
    }
    let require = |is_there: bool, library: &str, package: &str| {
        if is_there { Ok(()) } else { Err(format!("{library} does not load (Debian's package is {package})")) }
    };
    require(xkbcommon_dl::xkbcommon_option().is_some(), "libxkbcommon.so.0", "libxkbcommon0")?;
    if is_wayland {
        return Ok(());
    }
    require(xkbcommon_dl::x11::xkbcommon_x11_option().is_some(), "libxkbcommon-x11.so.0", "libxkbcommon-x11-0")?;
    require(x11_dl::xlib::Xlib::open().is_ok(), "libX11.so.6", "libx11-6")?;
    require(x11_dl::xlib_xcb::Xlib_xcb::open().is_ok(), "libX11-xcb.so.1", "libx11-xcb1")?;
    require(x11_dl::xcursor::Xcursor::open().is_ok(), "libXcursor.so.1", "libxcursor1")?;
    require(x11_dl::xinput2::XInput2::open().is_ok(), "libXi.so.6", "libxi6")
}

/// The error for any failure of the window system.
pub(crate) fn unavailable(cause: impl Display) -> Error {
    // winit starts its messages with the place in its own source.
    let cause = cause.to_string();
    let located = cause.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    let cause = located.map_or(cause.as_str(), |(_, cause)| cause);
    Error::msg(format!("cannot open a window: {cause}\n`qlpipe render INPUT -o picture.png` needs no display"))
}
