//! Completion, in real bash.

use std::path::Path;

use crate::common::flows::guard;
use crate::common::{Dir, NAV};

/// What bash offers at the end of `line`.
fn offered(project: &Dir, line: &str) -> Vec<String> {
    let script = r#"
        PATH="$1:$PATH"
        source <(nav completions bash)
        read -ra registered < <(complete -p nav)
        read -ra COMP_WORDS <<<"$2"
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        "${registered[-2]}" nav "${COMP_WORDS[-1]}"
        printf '%s\n' "${COMPREPLY[@]}"
    "#;
    let folder = Path::new(NAV).parent().unwrap().to_str().unwrap();
    let output = project.run("bash", &["-c", script, "-", folder, line], "").succeeds();
    output.stdout.split_whitespace().map(str::to_owned).collect()
}

#[test]
fn commands_options_and_names_are_offered() {
    let project = Dir::project();
    project.flow("pnpm-only", &guard("pnpm-only", "npm", "deny", "No."));
    project.flow("p$(id)", "");
    project.global_flow("prod", &guard("prod", "kubectl", "deny", "No."));
    project.nav(&["flows", "new", "plan", "--workflow", "--test", "true"]).succeeds();

    assert_eq!(offered(&project, "nav flows rel"), ["reload"]);
    assert_eq!(offered(&project, "nav flows diff --imp"), ["--impact"]);
    let flows = ["pnpm-only", "prod", "protect-nav"];
    for command in ["log", "show"] {
        let both = [&["plan"][..], &flows].concat();
        assert_eq!(offered(&project, &format!("nav flows {command} p")), both);
    }
    for command in ["replay", "run", "runs --flow"] {
        assert_eq!(offered(&project, &format!("nav flows {command} p")), flows);
    }
    assert_eq!(offered(&project, "nav workflows start p"), ["plan"]);
}

#[test]
fn an_unknown_shell_is_a_usage_error() {
    let project = Dir::project();
    project.nav(&["completions", "Fish"]).succeeds().prints("complete");
    project.nav(&["completions", "csh"]).exits(2).tells("bash");
}
