//! The workflow that `nav flows new --workflow` writes.

use std::path::Path;

use serde_json::{Value, json};

/// For a project that shows no sign of how it is tested.
pub const USUAL_TEST: &str = "make test";

/// A file, text that it must hold, and the test command that it stands for. The first found wins.
const SIGNS: [(&str, &str, &str); 16] = [
    ("Cargo.toml", "[workspace]", "cargo test --workspace"),
    ("Cargo.toml", "", "cargo test"),
    ("go.mod", "", "go test ./..."),
    ("pnpm-lock.yaml", "", "pnpm test"),
    ("yarn.lock", "", "yarn test"),
    ("bun.lock", "", "bun run test"),
    ("package.json", "\"test\"", "npm test"),
    ("uv.lock", "", "uv run pytest"),
    ("poetry.lock", "", "poetry run pytest"),
    ("pytest.ini", "", "pytest"),
    ("pyproject.toml", "", "pytest"),
    ("gradlew", "", "./gradlew test"),
    ("pom.xml", "", "mvn test"),
    ("mix.exs", "", "mix test"),
    ("justfile", "test", "just test"),
    ("Makefile", "test:", USUAL_TEST),
];

const SIGN_BYTES: u64 = 1 << 20;

/// How the project at `root` is tested, if its files tell.
pub fn test_command(root: &Path) -> Option<&'static str> {
    let holds = |path: &Path, text: &str| {
        let read = || nav_store::read_named(path, SIGN_BYTES);
        path.is_file()
            && (text.is_empty()
                || read().is_ok_and(|it| String::from_utf8_lossy(&it).contains(text)))
    };
    SIGNS.iter().find(|(file, text, _)| holds(&root.join(file), text)).map(|sign| sign.2)
}

/// `test` is a command as typed. Only one that needs a shell is given one.
pub fn text(name: &str, test: &str) -> String {
    let needs_shell = test.contains(|c| "|&;<>()$`\\\"'*?[#~=\n".contains(c));
    let words: Vec<_> =
        if needs_shell { vec!["sh", "-c", test] } else { test.split_whitespace().collect() };
    let quoted: Vec<_> = words.iter().map(|word| Value::from(*word).to_string()).collect();
    let (command, args) =
        quoted.split_first().map_or(("", String::new()), |(it, rest)| (it, rest.join(", ")));
    let id = json!(name);
    format!(
        r#"version: "1.0.0"

# A flow can forbid commands in a phase: match the input `workflow.phases` against
# "{name}/implementing" and "{name}/verifying", and deny `git push`.
workflows:
  {id}:
    title: Implement, verify, review
    description: Make a change, show that the tests pass, and hand it to a person.
    initialState: implementing
    states:
      implementing:
        goal: Make the change, with tests for it
        guidance: >
          Write the code and the tests that cover it. Do not push yet.
          When the change is whole, go to verify.
        transitions:
          verify:
            title: The change is ready to be checked
            target: verifying

      verifying:
        goal: Confirm the suite is green before requesting review
        guidance: >
          Read your diff once more. Requesting review runs the test suite, and is
          refused while that fails. If it does, read the output and go to fix.
        transitions:
          fix:
            title: Go back and fix failures
            target: implementing
          request_review:
            title: Run the tests and request review
            target: reviewing
            executor:
              kind: cli
              command: {command}
              args: [{args}]

      reviewing:
        goal: Hand the change to a person
        guidance: >
          The tests pass. Sum up the change for the Captain, who approves it with
          `nav workflows submit {{{{ $.workflow.id }}}} approve`. If they ask for
          changes, go to revise.
        transitions:
          approve:
            title: Approve the change
            actor: human
            target: done
          revise:
            title: Make the changes that were asked for
            target: implementing

      done:
        terminal: true
"#
    )
}
