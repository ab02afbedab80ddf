//! Real headless Neovim, set up exactly as docs/editors.md says.

use std::env;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::common::{Dir, NAV};

/// `await` polls until its function gives something. The limit only keeps a failure from hanging.
const PRELUDE: &str = r"
local function await(poll)
  local found
  assert(vim.wait(30000, function() found = poll(); return found and true end, 10), 'it never happened')
  return found
end
local function open(path)
  vim.cmd.edit(path)
  return await(function() return vim.lsp.get_clients({ name = 'nav', bufnr = 0 })[1] end)
end
";

/// Runs the Lua function body `script` in `dir`, and gives what it returns.
pub fn run(dir: &Dir, script: &str) -> Value {
    let tools = env::var_os("NAV_TOOLS").expect("run these tests with their script in .ci/checks");
    let program = PathBuf::from(tools).join("nvim/bin/nvim");
    assert!(program.exists(), "{} is missing; run .ci/checks/editors", program.display());

    let (_, set_up) = include_str!("../../docs/editors.md").split_once("```lua\n").unwrap();
    let (home, (set_up, _)) = (dir.cd(&dir.home), set_up.split_once("```").unwrap());
    home.write(".config/nvim/init.lua", set_up);
    let report = "if not ok then io.stderr:write(tostring(result)); vim.cmd('cquit!') end
        io.stdout:write(vim.json.encode(result)); vim.cmd('qall!')";
    home.write(
        "script.lua",
        format!("{PRELUDE}local ok, result = pcall(function()\n{script}\nend)\n{report}"),
    );

    let path =
        format!("{}:{}", Path::new(NAV).parent().unwrap().display(), env::var("PATH").unwrap());
    let start = "autocmd VimEnter * ++nested luafile ~/script.lua";
    let args = ["120", program.to_str().unwrap(), "--headless", "-n", "-c", start];
    dir.with_variable("PATH", path).run("timeout", &args, "").succeeds().json()
}
