-- Run by Neovim with main.ql open. Writes what the editor sees, a fact to a line.

local function say(...)
  io.stdout:write(table.concat({ ... }, " "), "\n")
end

local function ask(method, line, byte)
  vim.api.nvim_win_set_cursor(0, { line, byte })
  local _, answer = next(vim.lsp.buf_request_sync(0, method, vim.lsp.util.make_position_params(0, "utf-16"), 60000))
  return answer.result
end

local function syntax(line, byte)
  return vim.fn.synIDattr(vim.fn.synID(line, byte + 1, true), "name")
end

say(vim.bo.filetype, syntax(2, 0), syntax(3, 6))

assert(vim.wait(60000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostics came")
local diagnostic = vim.diagnostic.get(0)[1]
say(diagnostic.code, vim.fn.getline(diagnostic.lnum + 1):sub(diagnostic.col + 1, diagnostic.end_col))

vim.cmd("silent %substitute/sied/size/")
assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end), "the diagnostics stayed")
say(vim.fn.fnamemodify(vim.uri_to_fname(ask("textDocument/definition", 3, vim.fn.getline(3):find("twice")).uri), ":t"))

local parameters = vim.lsp.util.make_formatting_params()
local _, edits = next(vim.lsp.buf_request_sync(0, "textDocument/formatting", parameters, 60000))
vim.lsp.util.apply_text_edits(edits.result, vim.api.nvim_get_current_buf(), "utf-16")
say(vim.fn.getline(3))
