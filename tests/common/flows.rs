//! Small flows for tests.

/// Gives `action` with `note` to commands that match the shell `pattern`.
pub fn guard(name: &str, pattern: &str, action: &str, note: &str) -> String {
    matching(name, "event.command", &format!("shell = [{pattern:?}]"), action, note)
}

/// Gives `action` with `note` when `reference` matches `case`, such as `glob = ["*.sql"]`.
pub fn matching(name: &str, reference: &str, case: &str, action: &str, note: &str) -> String {
    let unknown = if case.starts_with("shell") { "unknown = []" } else { "" };
    let node = format!(
        "type = \"match\"\ninput = \"it\"\ninputs = {{ it = \"{reference}\" }}\ncases = {{ hit = {{ {case} }} }}\n\
         [node.next]\nhit = [\"act\"]\n{unknown}"
    );
    gated(name, "tool.pre_call", true, &node, action, note)
}

/// Asks the provider about `reference`, and gives `action` on a yes.
pub fn asking(name: &str, on: &str, blocking: bool, reference: &str, action: &str) -> String {
    let node = format!(
        "type = \"noul\"\ninstructions = \"Is it {name}?\"\nthreshold = 0.5\ninputs = {{ it = \"{reference}\" }}\n\
         [node.next]\nyes = [\"act\"]"
    );
    gated(name, on, blocking, &node, action, &format!("{name} said yes"))
}

/// Always gives `action`, with `text` in which `{it}` is `reference`.
pub fn always(name: &str, on: &str, reference: &str, action: &str, text: &str) -> String {
    let header = header(name, on, on == "tool.pre_call", "act");
    format!("{header}{}inputs = {{ it = \"{reference}\" }}\n", act(action, text))
}

fn gated(name: &str, on: &str, blocking: bool, node: &str, action: &str, text: &str) -> String {
    format!(
        "{}[[node]]\nid = \"gate\"\n{node}\n\n{}",
        header(name, on, blocking, "gate"),
        act(action, text)
    )
}

fn header(name: &str, on: &str, blocking: bool, start: &str) -> String {
    let budget = if blocking { "blocking = true\nbudget_ms = 2000\n" } else { "" };
    format!(
        "[flow]\nversion = 1\nname = \"{name}\"\non = \"{on}\"\n{budget}start = [\"{start}\"]\n\n"
    )
}

fn act(action: &str, text: &str) -> String {
    let param = if matches!(action, "log" | "inject_note") { "text" } else { "note" };
    format!(
        "[[node]]\nid = \"act\"\ntype = \"action\"\naction = \"{action}\"\nparams = {{ {param} = {text:?} }}\n"
    )
}
