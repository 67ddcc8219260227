//! The text that glslang is given.
//!
//! glslang reports only lines, in its messages and in the module. So each token gets a line to itself.

use std::fmt::Write;

use super::glslang::Client;
use super::preprocess::{Unit, spelling};
use super::token::Token;
use crate::source::files::start_of;

/// The oldest version with all of GLSL ES 3.00 and compute stages. glslang takes far longer to start on 4.50.
const BASE_VERSION: u32 = 430;

pub(super) struct Listing {
    pub text: String,
    /// The token on each line. A directive's line has its first operand.
    pub lines: Vec<Token>,
}

impl Listing {
    pub fn new(unit: &Unit, tokens: Vec<Token>, client: Client) -> Self {
        let needs_later = client == Client::Vulkan || [310, 320].contains(&unit.version);
        let version = unit.version.max(if needs_later { 450 } else { BASE_VERSION });
        let (mut text, mut lines) = (format!("#version {version}\n"), vec![Token::new("", start_of(unit.file))]);
        for extension in &unit.extensions {
            _ = writeln!(text, "#extension {}", spelling(extension));
            lines.push(extension[0].clone());
        }
        text.extend(tokens.iter().flat_map(|token| [&token.text, "\n"]));
        lines.extend(tokens);
        Self { text, lines }
    }
}
