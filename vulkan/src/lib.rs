//! A Vulkan 1.1 driver on qlpipe's engine. It holds Vulkan's objects and commands, and no rendering logic.
//!
//! | Module | Job |
//! |---|---|
//! | `ffi` | Handles, arrays and chains of structs; entry points that let no panic out |
//! | `heap`, `thread` | The allocator, with a reserve for when memory runs out; starting threads |
//! | `settings`, `status` | The environment's variables; a lost device, and waiting |
//! | `compiler`, `exit` | The threads that compile pipelines before they are run, and stopping LLVM at exit |
//! | One for each object | `instance`, `device`, `memory`, `image`, `render_pass`, `fence` and so on |
//! | `pipeline` | SPIR-V to MIR, fixed-function state, and the variants that are compiled for what is bound |
//! | `command` | Recording, which resolves all state into commands that stand alone |
//! | `wsi` | Surfaces and swapchains, for X11, Wayland and no window at all |
//! | `queue` | The thread that runs commands on the engine |
//! | `entry` | The table of entry points, and the three functions that the loader finds by name |
//!
//! Inside, it has the forms of Vulkan 1.3. A render pass becomes renderings, a pipeline's state becomes dynamic state,
//! and a binary semaphore is a timeline.
//!
//! # Safety
//!
//! Every `unsafe fn` here has one contract: that the program keeps to Vulkan's rules of valid usage. Those make its
//! pointers and handles valid, and its accesses to memory free of races. So their bodies have no `unsafe` blocks.

#![allow(unsafe_code, unsafe_op_in_unsafe_fn, reason = "it implements a C API, as explained above")]

mod buffer;
mod buffer_view;
mod command;
mod compiler;
mod descriptor;
mod device;
mod entry;
mod event;
mod exit;
mod extension;
mod fence;
mod ffi;
mod format;
mod framebuffer;
mod heap;
mod image;
mod image_view;
mod instance;
mod memory;
mod memory_binding;
mod physical_device;
mod pipeline;
mod pool;
mod query_pool;
mod queue;
mod render_pass;
mod rendering;
mod sampler;
mod semaphore;
mod settings;
mod shader_module;
mod status;
mod thread;
mod view_copy;
mod wsi;
