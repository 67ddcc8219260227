//! The tokens of Qlang.

use qlpipe_mir::source::Span;

/// A token, with the layout that the newline rules need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// Where it is.
    pub span: Span,
    /// Whether a line ends between the token before and this one.
    pub starts_line: bool,
    /// The width of the white space at the start of its line.
    pub indent: u32,
}

macro_rules! tokens {
    (
        other { $($other:ident $description:literal,)* }
        keywords { $($keyword:ident $word:literal)* }
        signs { $($punctuation:ident $symbol:literal)* }
    ) => {
        /// The kind of a [`Token`]. `data`, `extend`, `opaque` and `package` are contextual keywords, and are lexed as
        /// names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum TokenKind {
            $(#[doc = $description] $other,)*
            $(#[doc = concat!("`", $word, "`")] $keyword,)*
            $(#[doc = concat!("`", $symbol, "`")] $punctuation,)*
        }

        impl TokenKind {
            /// How each keyword is spelt.
            pub const KEYWORDS: &[&str] = &[$($word),*];

            /// The keyword that is spelt so.
            pub fn keyword(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$keyword),)*
                    _ => None,
                }
            }

            /// The operator or punctuation that is spelt so.
            pub fn punctuation(symbol: &str) -> Option<Self> {
                match symbol {
                    $($symbol => Some(Self::$punctuation),)*
                    _ => None,
                }
            }

            /// What a diagnostic calls it.
            pub fn description(self) -> &'static str {
                match self {
                    $(Self::$other => $description,)*
                    $(Self::$keyword => concat!("`", $word, "`"),)*
                    $(Self::$punctuation => concat!("`", $symbol, "`"),)*
                }
            }
        }
    };
}

tokens! {
    other {
        Name "a name",
        Integer "an integer",
        Float "a float",
        StringOpen "a string",
        StringText "text",
        StringClose "the end of the string",
        Invalid "an invalid token",
        End "the end of the file",
    }
    keywords {
        As "as" Async "async" Await "await" Break "break" Const "const" Continue "continue" Defer "defer" Else "else"
        Enum "enum" Extern "extern" False "false" Fn "fn" For "for" If "if" Impl "impl" In "in" Let "let" Loop "loop"
        Match "match" Move "move" Pub "pub" Return "return" This "self" Spawn "spawn" Static "static" Struct "struct"
        Trait "trait" True "true" Type "type" Unsafe "unsafe" Use "use" Var "var" Where "where" While "while"
    }
    signs {
        OpenParen "(" CloseParen ")" OpenBracket "[" CloseBracket "]" OpenBrace "{" CloseBrace "}"
        Comma "," Semicolon ";" Colon ":" Dot "." DotDot ".." DotDotEqual "..=" Arrow "->" FatArrow "=>" At "@"
        Question "?" Bang "!" Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Ampersand "&" Pipe "|" Caret "^"
        ShiftLeft "<<" ShiftRight ">>" AndAnd "&&" OrOr "||" EqualEqual "==" BangEqual "!="
        Less "<" LessEqual "<=" Greater ">" GreaterEqual ">=" Equal "="
        PlusEqual "+=" MinusEqual "-=" StarEqual "*=" SlashEqual "/=" PercentEqual "%="
        AmpersandEqual "&=" PipeEqual "|=" CaretEqual "^=" ShiftLeftEqual "<<=" ShiftRightEqual ">>="
    }
}
