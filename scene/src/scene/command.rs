//! What draws and dispatches have in common: a shader, and uniforms to get and set.

use qlpipe_api::{Dispatch, Draw, Shader, Texture, Value};

/// A draw or a dispatch.
pub(crate) trait Command {
    fn shader(&self) -> &Shader;
    fn get(&self, name: &str) -> Option<Value>;
    fn texture(&self, name: &str) -> Option<&Texture>;
    fn set(&mut self, name: &str, value: Value) -> qlpipe_api::Result<()>;
}

macro_rules! commands {
    ($($command:ty),*) => {$(
        impl Command for $command {
            fn shader(&self) -> &Shader {
                self.pipeline().shader()
            }

            fn get(&self, name: &str) -> Option<Value> {
                Self::get(self, name)
            }

            fn texture(&self, name: &str) -> Option<&Texture> {
                Self::texture(self, name)
            }

            fn set(&mut self, name: &str, value: Value) -> qlpipe_api::Result<()> {
                Self::set(self, name, value)
            }
        }
    )*};
}
commands!(Draw, Dispatch);
