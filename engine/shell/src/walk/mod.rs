//! Follows a tree as bash would, collecting commands and files.

mod braces;
mod builtins;
mod expand;
mod find;
mod output;
mod run;
mod shells;
mod wrappers;

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::command::Variables;
use crate::files::{self, File, Mention};
use crate::limits::{Budget, MAX_DEPTH, MAX_TEXT};
use crate::syntax::{self, Node, Redirection, Simple, Target};
use crate::word::Word;
use crate::{Limit, Place, Script, Unknown, place};

pub(crate) fn walk(text: &str, place: &Place, extra_wrappers: &[String]) -> Script {
    let mut walker = Walker {
        place,
        extra_wrappers,
        script: Script::default(),
        shell: Shell {
            dir: place::join("/", &place.cwd).into(),
            previous_dir: None,
            pushed: None,
            variables: Variables::default(),
            input: Input::Elsewhere,
        },
        defined: BTreeMap::new(),
        pushed_dirs: Vec::new(),
        text_budget: Budget::for_derived_text(),
        path_budget: Budget::for_paths(),
    };
    if text.len() > MAX_TEXT {
        walker.give_up(Limit::Size);
    } else {
        walker.text(text, 0);
    }
    walker.script
}

/// What a stream carries.
#[derive(Clone)]
enum Input {
    /// The terminal or a file, so nothing that the text produces.
    Elsewhere,
    /// Text from the script itself. If it is not `exact`, it is only a likeness.
    Text { text: Arc<str>, exact: bool },
    /// What some program prints.
    RunTime,
}

/// The state that a subshell gets a copy of.
#[derive(Clone)]
struct Shell {
    dir: Arc<str>,
    previous_dir: Option<Arc<str>>,
    /// The top of the directory stack, in [`Walker::pushed_dirs`].
    pushed: Option<usize>,
    variables: Variables,
    input: Input,
}

/// A name that the script gives a meaning of its own.
enum Defined {
    Function {
        moves_to: Option<Arc<str>>,
    },
    /// An alias or a `hash -p` entry.
    Redirected,
}

struct Walker<'a> {
    place: &'a Place,
    extra_wrappers: &'a [String],
    script: Script,
    shell: Shell,
    defined: BTreeMap<String, Defined>,
    /// Each `pushd`'s directory and the entry under it, so that copying a stack copies one index.
    pushed_dirs: Vec<(Arc<str>, Option<usize>)>,
    text_budget: Budget,
    path_budget: Budget,
}

impl Walker<'_> {
    fn give_up(&mut self, reason: impl Into<Unknown>) {
        self.script.unknown.get_or_insert(reason.into());
    }

    fn within(&mut self, limit: Result<(), Limit>) -> bool {
        limit.map_err(|limit| self.give_up(limit)).is_ok()
    }

    fn affords_text(&mut self, bytes: usize) -> bool {
        let spent = self.text_budget.spend(bytes);
        self.within(spent)
    }

    fn affords_paths(&mut self, bytes: usize) -> bool {
        let spent = self.path_budget.spend(bytes);
        self.within(spent)
    }

    /// Whether another `bytes` of commands can be followed at `depth`.
    fn affords_nesting(&mut self, bytes: usize, depth: usize) -> bool {
        self.within(if depth > MAX_DEPTH { Err(Limit::Depth) } else { Ok(()) })
            && self.affords_text(bytes)
    }

    fn text(&mut self, text: &str, depth: usize) {
        if text.contains('\0') {
            self.give_up(Unknown::Syntax);
        }
        let (tree, error) = syntax::parse(text, depth, &mut self.text_budget);
        if let Some(error) = error {
            self.give_up(error);
        }
        self.node(&tree);
    }

    fn in_subshell<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.shell.clone();
        let result = walk(self);
        self.shell = outer;
        result
    }

    /// Walks `node`, and gives what it prints.
    fn node(&mut self, node: &Node) -> Input {
        match node {
            Node::Simple(simple) => return self.simple(simple),
            Node::Words(words) => words.iter().for_each(|word| self.run_expansions(&word.rest)),
            Node::Sequence(nodes) => self.sequence(nodes),
            Node::Fallback(node) => _ = self.node(node),
            Node::Branches(branches) => self.branches(branches),
            Node::Pipeline(stages) => return self.pipeline(stages),
            Node::Subshell(node) => return self.in_subshell(|walker| walker.node(node)),
            Node::Redirected(node, redirections) => {
                self.redirected(redirections, |walker| walker.node(node));
            }
            Node::Function(name, body) => self.function(name, body),
        }
        Input::RunTime
    }

    fn sequence(&mut self, nodes: &[Node]) {
        let mut before = Arc::clone(&self.shell.dir);
        for node in nodes {
            if matches!(node, Node::Fallback(_)) && !Arc::ptr_eq(&before, &self.shell.dir) {
                // In `cd a || b`, `b` acts where the `cd` began, and the rest where it led.
                self.in_subshell(|walker| {
                    walker.shell.dir = Arc::clone(&before);
                    walker.node(node)
                });
            } else {
                before = Arc::clone(&self.shell.dir);
                self.node(node);
            }
        }
    }

    /// Each branch starts in the same directory. What follows goes on from the last that moved.
    fn branches(&mut self, branches: &[Node]) {
        let start = Arc::clone(&self.shell.dir);
        let mut end = Arc::clone(&start);
        for branch in branches {
            self.shell.dir = Arc::clone(&start);
            self.node(branch);
            if !Arc::ptr_eq(&start, &self.shell.dir) {
                end = Arc::clone(&self.shell.dir);
            }
        }
        self.shell.dir = end;
    }

    fn pipeline(&mut self, stages: &[Node]) -> Input {
        stages.iter().fold(self.shell.input.clone(), |input, stage| {
            self.in_subshell(|walker| {
                walker.shell.input = input;
                walker.node(stage)
            })
        })
    }

    /// The body is walked once, where it is defined, since walking each call could take forever.
    fn function(&mut self, name: &str, body: &Node) {
        let end = self.in_subshell(|walker| {
            walker.shell.input = Input::RunTime;
            walker.node(body);
            Arc::clone(&walker.shell.dir)
        });
        let moves_to = (end != self.shell.dir).then_some(end);
        self.defined.insert(name.into(), Defined::Function { moves_to });
    }

    fn simple(&mut self, simple: &Simple) -> Input {
        let mut words = Vec::with_capacity(simple.words.len());
        simple.words.iter().for_each(|word| self.expand(word, &mut words));
        if matches!(words.as_slice(), [only] if only.text == "exec") {
            self.redirect(&simple.redirections);
            return self.assigning_and_running(simple, words);
        }
        let output = self
            .redirected(&simple.redirections, |walker| walker.assigning_and_running(simple, words));
        let only_reads = simple.redirections.iter().all(|redirection| redirection.replaces_stdin);
        match output {
            Input::Text { text, exact } => Input::Text { text, exact: exact && only_reads },
            other => other,
        }
    }

    fn assigning_and_running(&mut self, simple: &Simple, words: Vec<Word>) -> Input {
        if simple.assignments.is_empty() {
            return self.run(words, simple.depth);
        }
        let outer = Arc::clone(&self.shell.variables);
        for assignment in &simple.assignments {
            let assignment = self.expand_whole(assignment);
            if words.is_empty() {
                self.update_if_exported(&assignment);
            } else {
                self.export(&assignment);
            }
        }
        if words.is_empty() {
            return Input::RunTime;
        }
        let output = self.run(words, simple.depth);
        self.shell.variables = outer;
        output
    }

    fn redirected(
        &mut self,
        redirections: &[Redirection],
        walk: impl FnOnce(&mut Self) -> Input,
    ) -> Input {
        let outer = self.shell.input.clone();
        self.redirect(redirections);
        let output = walk(self);
        if redirections.iter().any(|redirection| redirection.replaces_stdin) {
            self.shell.input = outer;
        }
        output
    }

    fn redirect(&mut self, redirections: &[Redirection]) {
        for redirection in redirections {
            let input = match &redirection.target {
                Target::Read(word) => self.redirect_to_file(word, false),
                Target::Write(word) => self.redirect_to_file(word, true),
                Target::Duplicate { word, output } => {
                    let word = self.expand_whole(word);
                    let descriptor = word.text.bytes().all(|b| b.is_ascii_digit() || b == b'-');
                    if *output && !descriptor && !word.varies {
                        self.name(Mention::Written(&word));
                    }
                    Input::RunTime
                }
                Target::HereString(word) => self.here_text(word, "\n"),
                Target::Heredoc(body) => self.here_text(body.get_or_init(Default::default), ""),
            };
            if redirection.replaces_stdin {
                self.shell.input = input;
            }
        }
    }

    fn here_text(&mut self, word: &syntax::Word, end: &str) -> Input {
        let word = self.expand_whole(word);
        Input::Text { text: (word.text + end).into(), exact: !word.varies }
    }

    fn redirect_to_file(&mut self, word: &syntax::Word, written: bool) -> Input {
        let mut words = Vec::new();
        self.expand(word, &mut words);
        for word in &words {
            self.name(if written { Mention::Written(word) } else { Mention::Read(word) });
        }
        words.first().map_or(Input::Elsewhere, |file| self.contents(file))
    }

    /// What reading `file` gives.
    fn contents(&self, file: &Word) -> Input {
        let path =
            if file.text.starts_with('/') { place::join("/", &file.text) } else { String::new() };
        match path.as_str() {
            "/dev/stdin" | "/dev/fd/0" | "/proc/self/fd/0" => self.shell.input.clone(),
            _ if file.base_name_varies => Input::RunTime,
            _ if ["/dev/fd/", "/dev/tcp/", "/proc/"].iter().any(|dir| path.starts_with(dir)) => {
                Input::RunTime
            }
            _ => Input::Elsewhere,
        }
    }

    fn name(&mut self, mention: Mention) {
        let (word, written) = match mention {
            Mention::Read(word) => (word, false),
            Mention::Written(word)
            | Mention::WrittenIfInDirectory(word)
            | Mention::WrittenIfPresent(word) => (word, true),
        };
        if !self.affords_paths(self.shell.dir.len() + word.text.len()) {
            return;
        }
        let list = match mention {
            Mention::WrittenIfInDirectory(_) => &mut self.script.files_if_in_directory,
            Mention::WrittenIfPresent(_) => &mut self.script.files_if_present,
            _ => &mut self.script.files,
        };
        list.extend(File::named(&self.shell.dir, word, written));
    }

    fn name_each(&mut self, mentions: impl FnOnce(files::Sink)) {
        mentions(&mut |mention| {
            self.name(mention);
            !self.path_budget.is_empty()
        });
    }
}
