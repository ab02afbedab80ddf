use std::path::Path;

use serde_json::Value;

use super::{REVIEW, with};
use crate::common::{Dir, files_under};

fn accepts(options: &[&str]) -> impl Fn(&str) -> Result<(), String> + use<> {
    let schema = Dir::sandbox().nav(&[&["flows", "schema"], options].concat()).succeeds().json();
    let validator = jsonschema::draft7::new(&schema).unwrap();
    move |text| {
        let value: Value = toml_edit::de::from_str(text).unwrap();
        validator.validate(&value).map_err(|error| error.to_string())
    }
}

fn shipped(folder: &str) -> Vec<String> {
    let files = files_under(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).into_iter();
    let files = files.filter(|path| path.extension().is_some_and(|it| it == "toml"));
    let texts: Vec<_> = files.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    assert!(!texts.is_empty());
    texts
}

#[test]
fn every_flow_that_nav_ships_meets_the_schema() {
    let accepts = accepts(&[]);
    for text in
        [shipped("cli/builtins"), shipped("cli/starters/flows"), vec![REVIEW.to_owned()]].concat()
    {
        assert_eq!(accepts(&text), Ok(()));
    }
}

#[test]
fn the_schema_and_the_validator_refuse_the_same_shapes() {
    let (accepts, project) = (accepts(&[]), Dir::project());
    for (old, new) in [
        ("version = 1", "version = 2"),
        ("tool.pre_call", "tool.precall"),
        ("blocking = true", "blocking = \"yes\""),
        ("budget_ms = 900", "budget_ms = 9000"),
        ("start = [\"kind\"]\n", ""),
        ("[constants]", "[constant]"),
        ("on_timeout", "on_lateness"),
        ("action = \"log\"", "action = \"shout\""),
        ("type = \"noul\"", "type = \"noul\"\nlevels = []"),
        ("threshold = \"constant.SURE\"", "threshold = 2"),
        ("threshold = \"constant.SURE\"", ""),
        ("shell = [\"git push\"]", "shell = [\"git push\"], glob = [\"a\"]"),
        ("{ note = \"Late\" }", "{ note = { alias = \"a\" } }"),
        ("x = 1, ", ""),
    ] {
        let text = with(REVIEW, old, new);
        assert!(accepts(&text).is_err(), "{new}");
        project.flow("review", &text);
        project.nav(&["flows", "validate"]).exits(1);
    }
}

#[test]
fn test_files_have_a_schema_too() {
    let accepts = accepts(&["--tests"]);
    shipped("cli/starters/tests").iter().for_each(|text| assert_eq!(accepts(text), Ok(())));
    assert!(accepts("[[case]]\nname = \"a\"\nverdikt = \"deny\"").is_err());
}
