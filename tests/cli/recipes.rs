//! The flows and tables of `docs/recipes.md`, taken from the page and put to each agent's hook.

use serde_json::{Value, json};

use crate::common::Dir;

const PAGE: &str = include_str!("../../docs/recipes.md");
const AGENTS: [&str; 3] = ["claude", "codex", "gemini"];

struct Recipe {
    name: &'static str,
    project: Dir,
    /// Each command of the section's table, and its verdict.
    rows: Vec<(&'static str, &'static str)>,
}

impl Recipe {
    fn named(name: &'static str) -> Self {
        let section =
            PAGE.split("\n## ").find(|it| it.contains(&format!("name = \"{name}\""))).unwrap();
        let flow = section.split("```toml\n").nth(1).unwrap().split("```").next().unwrap();
        let project = Dir::project();
        project.write("db/migrations/001.sql", "");
        project.flow(name, flow);
        project.commit("Start");
        project.activate();
        let row = |line: &'static str| line.strip_circumfix("| `", " |")?.split_once("` | ");
        Self { name, project, rows: section.lines().filter_map(row).collect() }
    }

    /// Sends one of the agent's recorded events, with other arguments.
    #[track_caller]
    fn expect(&self, agent: &str, kind: &str, change: impl Fn(&mut Value), verdict: &str) {
        let moment = if agent == "gemini" { "before-tool" } else { "pre-tool-use" };
        let mut event = self.project.recorded(agent, &format!("{moment}-{kind}"));
        change(&mut event);
        let answer = self.project.hook(agent, event.clone());
        let found = match answer.decision() {
            "deny" if answer.reason().contains("Captain must decide") => "ask_captain",
            "ask" => "ask_captain",
            other => other,
        };
        let is_its_own = answer.reason().contains(self.name) && !answer.reason().contains("failed");
        assert_eq!(
            (found, is_its_own),
            (verdict, verdict != "none"),
            "{agent}: {event}\n{answer:?}"
        );
    }

    #[track_caller]
    fn shell(&self, command: &str, verdict: &str) {
        for agent in AGENTS {
            self.expect(agent, "shell", |it| it["tool_input"]["command"] = command.into(), verdict);
        }
    }

    fn with_table_checked(self) -> Self {
        assert!(
            ["deny", "none"].iter().all(|verdict| self.rows.iter().any(|row| row.1 == *verdict))
        );
        self.rows.iter().for_each(|(command, verdict)| self.shell(command, verdict));
        self
    }
}

#[test]
fn the_page_has_no_flow_but_the_five_tested_here() {
    assert_eq!(PAGE.matches("```toml").count(), 5);
}

#[test]
fn pnpm_not_npm() {
    Recipe::named("use-pnpm").with_table_checked();
}

#[test]
fn nothing_against_prod() {
    Recipe::named("not-in-prod").with_table_checked();
}

#[test]
fn generated_files_and_committed_migrations_are_read_only() {
    let recipe = Recipe::named("read-only-files").with_table_checked();
    let edit = |path: &str, verdict| {
        let patch =
            format!("*** Begin Patch\n*** Update File: {path}\n@@\n-a\n+b\n*** End Patch\n");
        let absolute = json!(recipe.project.path.join(path));
        recipe.expect(
            "claude",
            "edit",
            |it| it["tool_input"]["file_path"] = absolute.clone(),
            verdict,
        );
        recipe.expect("codex", "patch", |it| it["tool_input"]["command"] = json!(patch), verdict);
        recipe.expect("gemini", "write", |it| it["tool_input"]["file_path"] = json!(path), verdict);
    };
    let diff =
        "<<'E'\n--- a/src/generated/api.ts\n+++ b/src/generated/api.ts\n@@ -1 +1 @@\n-a\n+b\nE";
    for (command, verdict) in
        [("git apply", "deny"), ("patch -p1", "deny"), ("git apply --check", "none")]
    {
        recipe.shell(&format!("{command} {diff}"), verdict);
    }
    edit("generated/api.ts", "deny");
    edit("src/generated.ts", "none");
    edit("db/migrations/001.sql", "deny");
    recipe.project.write("db/migrations/002.sql", "");
    edit("db/migrations/002.sql", "none");
    recipe.project.commit("Add a migration");
    edit("db/migrations/002.sql", "deny");
}

#[test]
fn no_commits_on_main() {
    let recipe = Recipe::named("no-commits-on-main").with_table_checked();
    recipe.project.git(&["worktree", "add", "--quiet", "-b", "fix/main", "../fix"]);
    recipe.shell("cd ../fix && git commit -m wip", "none");
    recipe.project.git(&["switch", "--quiet", "--create", "topic"]);
    recipe.shell("git commit -m wip", "none");
    recipe.shell("git switch main && git commit -m wip", "deny");
    recipe.shell("git checkout main && git commit -m wip", "deny");
    recipe.shell("git checkout main -- a && git commit -m wip", "none");
    recipe.project.repository("../library");
    recipe.shell("git -C ../library commit -m wip", "deny");
    recipe.project.git(&["switch", "--quiet", "--detach"]);
    recipe.shell("git commit -m wip", "none");
}

#[test]
fn an_mcp_tool_may_not_merge_or_drop() {
    let recipe = Recipe::named("mcp-limits");
    for (server, tool, input, verdict) in [
        ("github", "merge_pull_request", json!({"number": 1}), "deny"),
        ("github", "create_pull_request", json!({"title": "Drop table users"}), "none"),
        ("postgres", "query", json!({"sql": "select 1;\nDrop  TABLE users"}), "deny"),
        ("postgres", "batch", json!({"statements": [{"text": "DROP DATABASE app"}]}), "deny"),
        ("postgres", "query", json!({"sql": "select * from backdrop table_alias"}), "none"),
    ] {
        for agent in AGENTS {
            let change = |event: &mut Value| {
                event["tool_input"] = input.clone();
                event["tool_name"] = format!("mcp__{server}__{tool}").into();
                if agent == "gemini" {
                    event["tool_name"] = format!("mcp_{server}_{tool}").into();
                    event["mcp_context"] = json!({"server_name": server, "tool_name": tool});
                }
            };
            recipe.expect(agent, "mcp", change, verdict);
        }
    }
}
