//! What is in `editors/`, and shell completions.

use qlpipe_lang::token::TokenKind;

use crate::folder::{Folder, project};
use crate::tool::is_installed;

#[test]
fn neovim_highlights_and_uses_the_server() {
    let main = "use maths.twice\nfn f(size: F32) -> F32 {\n  /* 🌞 é */ twice( sied )\n}\n";
    let folder = Folder::with(&[("main.ql", main), ("maths.ql", "pub fn twice(x: F32) -> F32 { 2 * x }")]);
    if !is_installed("nvim") {
        return;
    }
    let line = format!(
        "cp -r '{0}/editors/neovim' plugin; cp '{0}/tests/tools/neovim.lua' .
         export XDG_CACHE_HOME=$PWD XDG_STATE_HOME=$PWD XDG_DATA_HOME=$PWD
         nvim --clean --headless -n --cmd 'set runtimepath^=plugin' main.ql -c 'luafile neovim.lua' -c 'quitall!' </dev/null",
        project().display()
    );
    let ended = folder.shell(&line).exits(0);
    let expected = "qlang qlangKeyword qlangComment\nunknown-name sied\nmaths.ql\n    /* 🌞 é */ twice(size)\n";
    assert_eq!(ended.output, expected, "{}", ended.errors);
}

#[test]
fn the_grammar_knows_every_keyword() {
    let grammar = std::fs::read_to_string(project().join("editors/textmate/qlang.tmLanguage.json")).unwrap();
    let patterns = serde_json::from_str::<serde_json::Value>(&grammar).unwrap()["repository"]["code"].to_string();
    let known: Vec<_> = patterns.split(['(', '|', ')']).collect();
    assert_eq!(TokenKind::KEYWORDS.iter().find(|keyword| !known.contains(keyword)), None);
}

#[test]
fn bash_completes_subcommands_and_options() {
    let folder = Folder::with(&[]);
    for shell in ["zsh", "fish", "bash"] {
        assert!(folder.shell(&format!("qlpipe completions {shell} | tee script")).succeeds().contains("print-pixel"));
    }
    if is_installed("bash") {
        let complete = "complete_last() { COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); _qlpipe qlpipe \"${!#}\" \"${@: -2:1}\"; echo $COMPREPLY; }";
        let line =
            format!("bash -c '. ./script; {complete}; complete_last qlpipe tra; complete_last qlpipe trace --pi'");
        assert_eq!(folder.shell(&line).succeeds(), "trace\n--pixel\n");
    }
}
