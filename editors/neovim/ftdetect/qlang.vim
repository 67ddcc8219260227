" Neovim's own guess for .ql is CodeQL, so this must overrule it.
autocmd BufRead,BufNewFile *.ql set filetype=qlang
