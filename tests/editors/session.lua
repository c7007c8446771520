-- nvim --headless --clean -n -l session.lua FILE LINE SERVER...
-- FILE has the faulty subtraction of examples/subtract.hlo on LINE.
local line = tonumber(arg[2])
vim.filetype.add({ extension = { hlo = 'hlo' } })
vim.lsp.config('hlo', { cmd = vim.list_slice(arg, 3), filetypes = { 'hlo' } })
vim.lsp.enable('hlo')
vim.cmd('filetype on')
vim.cmd.edit(arg[1])

assert(vim.wait(300000, function() return #vim.diagnostic.get(0) > 0 end), 'no diagnostic')
local diagnostics = vim.diagnostic.get(0)
assert(#diagnostics == 1 and diagnostics[1].lnum == line - 1, vim.inspect(diagnostics))
assert(diagnostics[1].message:find('%Arg is s64[] and %constant is s32[]', 1, true))

local client = vim.lsp.get_clients({ bufnr = 0 })[1]
vim.api.nvim_win_set_cursor(0, { line, 34 })
local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
local hover = client:request_sync('textDocument/hover', params, 300000, 0)
assert(hover.result.contents.value:find('s64[]', 1, true), 'no hover')

vim.lsp.buf.definition()
assert(vim.wait(60000, function() return vim.api.nvim_win_get_cursor(0)[1] == line - 2 end), 'no definition')

vim.api.nvim_buf_set_text(0, line - 1, 32, line - 1, 36, { '%constant' })
assert(vim.wait(60000, function() return #vim.diagnostic.get(0) == 0 end), 'the diagnostic stays')
client:stop()
