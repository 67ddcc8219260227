-- Connects a Qlang buffer to `qlpipe lsp`. All buffers share one server, so each sees the others' unsaved text.

vim.bo.commentstring = "// %s"
vim.bo.comments = ":///,://,s1:/*,mb:*,ex:*/"
vim.bo.expandtab = true
vim.bo.shiftwidth = 4
vim.bo.omnifunc = "v:lua.vim.lsp.omnifunc"

if vim.fn.executable("qlpipe") == 0 then
  return
end

local config = { name = "qlpipe", cmd = { "qlpipe", "lsp" }, root_dir = vim.fn.getcwd() }
if vim.lsp.start then
  vim.lsp.start(config)
else
  -- Before Neovim 0.8.
  if not (vim.g.qlpipe_client and vim.lsp.get_client_by_id(vim.g.qlpipe_client)) then
    vim.g.qlpipe_client = vim.lsp.start_client(config)
  end
  vim.lsp.buf_attach_client(0, vim.g.qlpipe_client)
end
