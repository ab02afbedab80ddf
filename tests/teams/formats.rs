//! SARIF against its published schema, and a comment through GitHub's own markdown parser.

use crate::common::Dir;
use crate::common::flows::guard;
use crate::common::team::refuse;

#[test]
fn sarif_passes_its_schema() {
    let schema = std::env::var("SARIF_SCHEMA").expect("SARIF_SCHEMA names the schema's file");
    let project = Dir::project();
    // One of the schema's patterns has a stray bracket, which the default dialect refuses.
    let check = |log: &str| {
        project.run(
            "check-jsonschema",
            &["--regex-variant=python", "--schemafile", &schema, "-"],
            log,
        )
    };
    let log = |options: &[&str]| {
        project.nav(&[&["flows", "validate", "--format", "sarif"], options].concat())
    };
    refuse(&project, "first");
    check(&log(&[]).succeeds().stdout).succeeds();

    project.flow("guard", &guard("guard", "first", "{0} [a](b)", "No."));
    project.flow("two words é", "[flow\n");
    project.global_flow("outside", "");
    project.write(".withnav/flow/stray.toml", "");
    project.write(".withnav/manifest.toml", "");
    let found = log(&[]).exits(1);
    assert_eq!(found.json()["runs"][0]["results"].as_array().unwrap().len(), 5);
    check(&found.stdout).succeeds();
    check(&found.stdout.replace(r#""level": "error""#, r#""level": "fatal""#)).exits(1);

    project.write("catalogue.json", "{");
    check(&log(&["--catalogue", "catalogue.json"]).exits(1).stdout).succeeds();
}

#[test]
fn text_from_a_pull_request_stays_text_in_its_comment() {
    const RENDER: &str = "import cmarkgfm, sys
print(cmarkgfm.github_flavored_markdown_to_html(sys.stdin.read(), cmarkgfm.Options.CMARK_OPT_UNSAFE))";
    let project = Dir::project();
    refuse(&project, "first");
    project.commit("Start");
    for text in [
        "@MARK #1",
        "![MARK](http://example.com/a.png) <img src=MARK>",
        "www.MARK.com http://MARK.com MARK@example.com",
        "` @MARK `",
        "`@MARK",
        "`a`@MARK`b` ``@MARK``",
        r"\`@MARK\` \",
        "*MARK* _MARK_ ~MARK~ $MARK$ :MARK: &MARK; | <!--",
        "\n```\n</details>\n\n/merge @MARK\n````\n# MARK",
    ] {
        project.flow("guard", &guard("guard", "first", "deny", text));
        let odd = format!(".withnav/flows/{}.toml", text.replace('/', ""));
        project.write(&odd, text);
        let page =
            project.nav(&["flows", "diff", "HEAD", "--format", "markdown", "--text"]).succeeds();
        let html =
            project.run("python3", &["-c", RENDER], &page.stdout).succeeds().prints("MARK").stdout;
        let outside: String =
            html.split("<code").map(|part| part.rsplit("</code>").next().unwrap()).collect();
        assert!(!outside.contains("MARK") && !outside.contains("#1"), "{html}");
        assert!(html.trim_end().ends_with("</code></pre>\n</details>"), "{html}");
        std::fs::remove_file(project.path.join(odd)).unwrap();
    }
}
