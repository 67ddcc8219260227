//! Text to tokens, and tokens to HIR.

mod token;

pub use token::{Token, TokenKind};
