//! What a flow raises in real Neovim reaches the real agent that worked in the workspace last.

#[path = "../editors/client.rs"]
mod client;
#[path = "../editors/neovim.rs"]
mod neovim;

use self::client::{configure, judge};
use crate::common::Provider;
use crate::harness::{Client, in_every_agent};

in_every_agent!(a_wake_from_the_editor_is_in_the_next_model_request);

fn a_wake_from_the_editor_is_in_the_next_model_request(client: Client) {
    let user = client.user();
    let provider = Provider::start(&user, |seen| judge(seen, &["stuck"]));
    configure(&user, "builtin_flows = true\nidle_ms = 600000");
    user.write("main.rs", "fn main() {\n}\n");
    user.init();
    assert_eq!(user.run("Parse the port", &[]).times_read("seems to be stuck"), 0);

    let script = "local shown
        vim.lsp.handlers['window/showMessage'] = function(_, params) shown = params.message end
        open('main.rs')
        vim.api.nvim_buf_set_lines(0, 1, 1, false, { '    third_attempt();' })
        vim.cmd.write()
        return await(function() return shown end)";
    let shown = neovim::run(&user, script);
    assert!(shown.as_str().unwrap().contains("alerts your agent"), "{shown}");
    assert!(provider.seen()[0].state().contains("Captain: Parse the port"));

    let next = user.resume("Go on", &[]);
    assert_eq!(next.requests.len(), 1);
    next.model_read_once("The Captain seems to be stuck in main.rs.");
    next.model_read_once("+    third_attempt();");
}
