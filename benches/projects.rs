//! Projects with the same 64 rules for each program: refuse `tool0` to `tool63`.

use crate::common::Dir;

pub const RULES: usize = 64;

/// With the guards that `nav flows new` writes.
pub fn with_match_flows() -> Dir {
    let project = Dir::project();
    for rule in 0..RULES {
        let tool = format!("tool{rule}");
        project.nav(&["flows", "new", &tool, "--deny", &tool, "--note", "No."]).succeeds();
    }
    project.activate();
    project
}

/// With flows that compare the command in `when`.
pub fn with_expression_flows() -> Dir {
    let project = Dir::project();
    for rule in 0..RULES {
        let name = format!("tool{rule}");
        let gate = format!(
            "when = 'is_set(it) && it == \"{name} --now\"'\ninputs = {{ it = \"event.command\" }}\nstart"
        );
        let flow =
            crate::common::flows::always(&name, "tool.pre_call", "event.tool", "deny", "No.");
        project.flow(&name, &flow.replacen("start", &gate, 1));
    }
    project.activate();
    project
}

pub fn add_ptuf_rules(project: &Dir) {
    let rule = |rule| {
        format!(
            "  - {{id: team.tool{rule}, severity: high, defaultDecision: deny, reason: No., \
             when: {{shell.argv: {{headAny: [tool{rule}]}}}}}}\n"
        )
    };
    let rules: String = (0..RULES).map(rule).collect();
    project.write(".ptuf.yaml", "version: 1\nplugins:\n  - path: team.yaml\n");
    project.write(
        "team.yaml",
        format!("apiVersion: ptuf.dev/v1\nkind: Plugin\nmetadata: {{name: team}}\nrules:\n{rules}"),
    );
}
