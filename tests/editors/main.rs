//! `nav lsp` in real Neovim, with only the provider scripted. Run `.ci/checks/editors`.

#![allow(
    clippy::expect_used,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

#[path = "../common/mod.rs"]
mod common;

mod client;
mod neovim;

use serde_json::{Value, json};

use self::client::{configure, judge, remarking};
use self::common::flows::guard;
use self::common::{Dir, Provider};

const FLOW: &str = ".withnav/flows/push.toml";

fn project_with_flow(change: impl Fn(String) -> String) -> Dir {
    let project = Dir::project();
    project.write(FLOW, change(guard("push", "git push", "deny", "No.")));
    project
}

#[test]
fn a_diagnostic_underlines_the_mistake_after_wide_characters_in_a_crlf_file() {
    let project =
        project_with_flow(|flow| flow.replace("No.", "Nö 🚀 {oops}").replace('\n', "\r\n"));
    let script = format!(
        "open('{FLOW}')
        local found = await(function() return vim.diagnostic.get(0)[1] end)
        local at = {{ found.lnum, found.col, found.end_lnum, found.end_col }}
        local underlined = vim.api.nvim_buf_get_text(0, at[1], at[2], at[3], at[4], {{}})
        vim.api.nvim_buf_set_text(0, at[1], at[2] - 1, at[3], at[4] + 1, {{ 'fine' }})
        await(function() return #vim.diagnostic.get(0) == 0 end)
        return {{ underlined[1], found.code, vim.bo.fileformat }}"
    );
    assert_eq!(neovim::run(&project, &script), json!(["oops", "invalid_parameter", "dos"]));
}

#[test]
fn a_reference_is_completed_in_a_half_typed_line() {
    let project = project_with_flow(|flow| flow);
    let script = format!(
        r#"local client = open('{FLOW}')
        vim.api.nvim_buf_set_lines(0, -1, -1, false, {{ 'inputs = {{ "é🚀" = "answer.g' }})
        local last = vim.api.nvim_buf_line_count(0)
        vim.o.virtualedit = 'onemore'
        vim.api.nvim_win_set_cursor(0, {{ last, #vim.fn.getline(last) }})
        local at = vim.lsp.util.make_position_params(0, client.offset_encoding)
        for _, item in ipairs(client:request_sync('textDocument/completion', at, 30000).result) do
          if vim.startswith(item.label, 'answer.') then
            vim.lsp.util.apply_text_edits({{ item.textEdit }}, vim.fn.bufnr(), client.offset_encoding)
          end
        end
        return vim.fn.getline(last)"#
    );
    assert_eq!(neovim::run(&project, &script), "inputs = { \"é🚀\" = \"answer.gate");
}

#[test]
fn a_node_is_renamed_with_its_wires() {
    let project = project_with_flow(|flow| flow.replace('\n', "\r\n"));
    let expected = project.read(FLOW).replace("\"act\"", "\"refuse\"");
    let script = format!(
        r#"open('{FLOW}')
        vim.fn.search('hit = ."\\zsact')
        vim.lsp.buf.rename('refuse')
        await(function() return vim.bo.modified end)
        vim.cmd.write()
        return true"#
    );
    neovim::run(&project, &script);
    assert_eq!(project.read(FLOW), expected);
}

#[test]
fn a_remark_is_displayed_after_a_save_and_clears_when_its_line_changes() {
    let project = Dir::project();
    project.write("main.rs", "fn main() {\n}\n");
    let provider = Provider::start(&project, |seen| judge(seen, &["worth_attention"]));
    configure(&project, "builtin_flows = true\nidle_ms = 600000");
    let script = "vim.diagnostic.config({ virtual_text = true })
        open('main.rs')
        vim.api.nvim_buf_set_lines(0, 1, 1, false, { '    let port = read().unwrap();' })
        vim.cmd.write()
        local found = await(function() return vim.diagnostic.get(0)[1] end)
        vim.o.columns = 200
        vim.cmd.redraw()
        local row = {}
        for column = 1, 200 do row[column] = vim.fn.screenstring(2, column) end
        vim.api.nvim_buf_set_lines(0, 1, 2, false, { '    let port = read()?;' })
        await(function() return #vim.diagnostic.get(0) == 0 end)
        return { found.lnum, found.code, table.concat(row) }";
    let found = neovim::run(&project, script);
    assert_eq!((&found[0], &found[1]), (&json!(1), &json!("navigator-default-save")));
    let on_screen = found[2].as_str().unwrap();
    assert!(
        on_screen.contains("unwrap();") && on_screen.contains("Take a second look"),
        "{on_screen}"
    );
    assert!(provider.seen()[0].state().contains("+    let port = read().unwrap();"));
}

#[test]
fn the_documented_autocommand_sends_the_cursor_the_selection_and_other_diagnostics() {
    let project = Dir::guarded(&[
        ("cursor", &remarking("cursor", "diagnostics", "editor.cursor")),
        ("found", &remarking("found", "diagnostics", "event.diagnostics")),
        ("selected", &remarking("selected", "diagnostics", "editor.selection")),
    ]);
    project.write("main.rs", "fn main() {\n    broken()\n}\n");
    let script = "open('main.rs')
        vim.cmd('normal! jwve')
        vim.api.nvim_exec_autocmds('CursorMoved', { buffer = 0 })
        local other = vim.api.nvim_create_namespace('other')
        vim.diagnostic.set(other, 0, { { lnum = 1, col = 4, message = 'no such function' } })
        await(function() return #vim.diagnostic.get(0) == 4 end)
        local said = {}
        for _, it in ipairs(vim.diagnostic.get(0)) do said[it.code or 'other'] = it.message end
        return said";
    let said = neovim::run(&project, script);
    let json = |flow: &str| serde_json::from_str::<Value>(said[flow].as_str().unwrap()).unwrap();
    assert_eq!(said["selected"], "broken");
    assert_eq!((&json("cursor")["line"], &json("cursor")["character"]), (&json!(1), &json!(9)));
    assert_eq!(json("found")[0]["message"], "no such function");
}
