//! Files as editors and Windows save them give the same result as clean ones.

use serde_json::json;

use crate::common::flows::asking;
use crate::common::{Dir, Provider};

fn is_read_alike(project: &Dir, path: &str, args: &[&str], result: &str) {
    let clean = project.read(path);
    let saved = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        format!("\n\n{clean}\n \n"),
        clean.trim_end().to_owned(),
        clean.clone(),
    ];
    for text in saved {
        project.write(path, text);
        project.nav(args).succeeds().prints(result);
    }
}

#[test]
fn flows_workflows_and_tests() {
    let project = Dir::project();
    project.nav(&["init", "--yes"]).succeeds();
    project.nav(&["flows", "new", "ship", "--workflow", "--test", "true"]).succeeds();
    for path in [".withnav/flows/keep-history.toml", ".withnav/tests/keep-history.toml"] {
        is_read_alike(&project, path, &["flows", "test"], "passed");
    }
    let show = ["flows", "show", "ship", "--format", "mermaid"];
    is_read_alike(&project, ".withnav/workflows/ship.yaml", &show, "review");
}

#[test]
fn payloads_catalogues_and_config() {
    let project = Dir::guarded(&[("f", &asking("f", "tool.pre_call", true, "event.tool", "deny"))]);
    let _provider = Provider::start(&project, |seen| seen.answer(|_| json!(1)));
    project.write("payload.json", "{\n\"tool\": \"bash\",\n\"args\": {},\n\"call_id\": \"a\"\n}\n");
    project.write("catalogue.json", project.nav(&["flows", "catalogue"]).stdout);
    for path in ["payload.json", "../home/.config/withnav/config.toml"] {
        is_read_alike(
            &project,
            path,
            &["flows", "run", "f", "--payload", "payload.json"],
            "said yes",
        );
    }
    let validate = ["flows", "validate", "--catalogue", "catalogue.json"];
    is_read_alike(&project, "catalogue.json", &validate, "valid");
}

#[test]
fn keys_signers_and_signatures() {
    let project = Dir::guarded(&[("f", &asking("f", "tool.pre_call", true, "event.tool", "deny"))]);
    project.run("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", "key"], "").succeeds();
    project.write("signers", format!("# The team\nlead@example.com {}", project.read("key.pub")));
    is_read_alike(&project, "key", &["flows", "sign", "--key", "key"], "serial 1");
    let signature = crate::common::files_under(&project.path.join(".withnav/signatures")).remove(0);
    for path in ["signers", signature.to_str().unwrap()] {
        is_read_alike(
            &project,
            path,
            &["flows", "verify", "--signers", "signers"],
            "lead@example.com",
        );
    }
}
