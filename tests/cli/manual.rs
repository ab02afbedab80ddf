//! The manual agrees with the programs. `NAV_UPDATE=1` rewrites the pages that are generated.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use clap::Command;

use crate::common::files_under;

/// The man pages for file formats, each made from a page of the docs.
const FORMATS: &[(&str, &str, &str)] = &[
    ("nav-flow", "flow-format", "the format of a flow"),
    ("nav-flow-test", "testing", "the format of flow tests"),
    ("nav-shell-pattern", "shell-patterns", "patterns that match shell commands"),
    ("nav-signers", "teams", "manifests, signatures and signer files"),
    ("nav-config", "provider", "the user's config.toml"),
    ("nav-workflow", "workflows", "the format of a workflow"),
    ("nav-navigator", "navigator", "the settings of .nav-config.json"),
    ("nav-agent-folder", "memory", "the files of a project's .agent folder"),
];

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn programs() -> [Command; 2] {
    nav_cli::programs().map(|program| {
        let mut program = program.disable_help_subcommand(true);
        program.build();
        program
    })
}

fn with_subcommands(command: &Command) -> Vec<&Command> {
    let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    [command].into_iter().chain(shown.flat_map(with_subcommands)).collect()
}

fn command_page(command: &Command) -> (PathBuf, String) {
    let man = clap_mangen::Man::new(command.clone()).source("nav");
    let mut page = Vec::new();
    man.render(&mut page).unwrap();
    (Path::new("man").join(man.get_filename()), String::from_utf8(page).unwrap())
}

fn format_page(&(name, doc, summary): &(&str, &str, &str)) -> (PathBuf, String) {
    let text = fs::read_to_string(root().join(format!("docs/{doc}.md"))).unwrap();
    let body = text.split_once('\n').unwrap().1;
    let markdown = format!("# NAME\n\n{name} - {summary}\n\n# DESCRIPTION\n{body}");
    (format!("man/{name}.5").into(), mandown::convert(&markdown, name, 5))
}

fn index(commands: &[&Command]) -> (PathBuf, String) {
    let row = |command: &&Command| {
        let usage = (*command).clone().render_usage().to_string().replace(" [OPTIONS]", "");
        let usage = usage.trim_start_matches("Usage: ").lines().next().unwrap();
        let about = command.get_about().unwrap_or_else(|| panic!("`{usage}` has no help"));
        format!("| `{}` | {about} |\n", usage.replace('|', "\\|"))
    };
    let rows: String =
        commands.iter().filter(|command| !command.has_subcommands()).map(row).collect();
    let page = format!(
        "# Commands\n\n\
         `--help` gives each command's options, and so do the pages in `man/`, such as\n\
         `man -l man/nav-flows-trust.1`. Results go to stdout and the rest to stderr. Reports take `--json`.\n\
         Colour follows the terminal and `NO_COLOR`. Without a terminal, a command that would ask refuses and\n\
         names `--yes`.\n\n\
         Exit codes: 0 done, 1 invalid or failed, 2 usage, 3 not trusted.\n\n\
         | Command | |\n|---|---|\n{rows}"
    );
    ("docs/commands.md".into(), page)
}

#[test]
fn the_generated_pages_are_current() {
    let programs = programs();
    let commands: Vec<_> = programs.iter().flat_map(with_subcommands).collect();
    let mut pages: BTreeMap<_, _> = commands.iter().copied().map(command_page).collect();
    pages.extend(FORMATS.iter().map(format_page).chain([index(&commands)]));
    if std::env::var_os("NAV_UPDATE").is_some() {
        fs::create_dir_all(root().join("man")).unwrap();
        files_under(&root().join("man")).iter().for_each(|page| fs::remove_file(page).unwrap());
        pages.iter().for_each(|(path, page)| fs::write(root().join(path), page).unwrap());
    }
    let cure = "run `NAV_UPDATE=1 cargo test --workspace --test cli manual`";
    for (path, page) in &pages {
        let saved = fs::read_to_string(root().join(path)).unwrap_or_default();
        assert!(saved == *page, "{} is stale; {cure}", path.display());
    }
    for path in files_under(&root().join("man")) {
        assert!(pages.contains_key(path.strip_prefix(root()).unwrap()), "{path:?} is left; {cure}");
    }
}

fn docs() -> Vec<(PathBuf, String)> {
    let pages = files_under(&root().join("docs")).into_iter().chain([root().join("README.md")]);
    let is_markdown = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "md");
    pages
        .filter(is_markdown)
        .map(|path| (path.clone(), fs::read_to_string(path).unwrap()))
        .collect()
}

/// The first word of `words` that is no subcommand or option where it stands.
fn unknown_word<'a>(
    mut command: &Command,
    words: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    let is_word = |word: &str| word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
    for word in words.take_while(|word| !["&&", "|", "||", "#", ";", "--"].contains(word)) {
        match word.trim_matches(['[', ']']).strip_prefix("--") {
            Some(long) if is_word(long) => {
                if command.get_arguments().all(|argument| argument.get_long() != Some(long)) {
                    return Some(word);
                }
            }
            _ if !command.has_subcommands() => {}
            _ if !is_word(word) => return None,
            _ => match command.find_subcommand(word) {
                Some(inner) => command = inner,
                None => return Some(word),
            },
        }
    }
    None
}

#[test]
fn the_docs_name_only_commands_and_options_that_exist() {
    let [nav, _] = programs();
    assert_eq!(unknown_word(&nav, "flows trust --yes --force".split(' ')), Some("--force"));
    let mut checked = 0;
    for (path, text) in docs() {
        let typed = text.lines().filter_map(|line| line.strip_prefix("$ "));
        let quoted = text.lines().flat_map(|line| line.split('`').skip(1).step_by(2));
        for call in typed.chain(quoted).filter_map(|code| code.strip_prefix("nav ")) {
            assert_eq!(unknown_word(&nav, call.split_whitespace()), None, "{path:?}: nav {call}");
            checked += 1;
        }
    }
    assert!(checked > 100);
}

#[test]
fn the_docs_link_only_to_pages_and_headings_that_exist() {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    for (path, text) in docs() {
        let links = text.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
        for link in links.filter(|link| !link.contains("://")) {
            let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{path:?} links to {link}");
            let has_heading = || {
                let page = fs::read_to_string(&target).unwrap();
                page.lines().any(|line| line.starts_with('#') && anchor(line) == wanted)
            };
            assert!(wanted.is_empty() || has_heading(), "{path:?} links to {link}");
        }
    }
}
