//! Finds the command that a wrapper such as `sudo` or `xargs` runs.

mod table;

pub(super) use table::known;

use super::{Input, Walker};
use crate::Unknown;
use crate::options::{self, Argument, Flag, is_flag};
use crate::word::{self, OUTPUT, Word};
use table::{Runs, Wrapper};

/// What a wrapper's own arguments asked for.
#[derive(Default)]
struct Request<'a> {
    command: &'a [Word],
    script: Option<Word>,
    /// The value of `env -S`.
    to_split: Option<Word>,
    /// The text that `xargs -I` replaces.
    placeholder: Option<String>,
    starts_shell: bool,
}

impl Walker<'_> {
    pub(super) fn wrapper(
        &mut self,
        program: &str,
        wrapper: &Wrapper,
        words: &[Word],
        depth: usize,
    ) {
        let outer = (wrapper.runs != Runs::InThisShell).then(|| self.shell.clone());
        if let Some(request) = self.request(program, wrapper, words) {
            self.carry_out(program, wrapper.runs, request, depth);
        }
        if let Some(outer) = outer {
            self.shell = outer;
        }
    }

    fn request<'w>(
        &mut self,
        program: &str,
        wrapper: &Wrapper,
        words: &'w [Word],
    ) -> Option<Request<'w>> {
        let starts_shell = matches!(wrapper.runs, Runs::Shell | Runs::CommandOrShell);
        let mut request = Request { starts_shell, ..Request::default() };
        let mut own_operands = wrapper.operands;
        let valued = [wrapper.valued, wrapper.dir, wrapper.script];
        let mut arguments = options::scan(program, words, &valued);
        while let Some(argument) = arguments.next() {
            match argument {
                Argument::Flag(flag) if flag.is(wrapper.inert) => return None,
                Argument::Flag(flag) => {
                    self.wrapper_flag(program, wrapper, flag, &mut request);
                    if request.to_split.is_some() {
                        request.command = &words[arguments.words_read()..];
                        break;
                    }
                }
                Argument::Operand(..) if wrapper.runs == Runs::Shell => {}
                Argument::Operand(..) if own_operands > 0 => own_operands -= 1,
                Argument::Operand(_, word) if word.text == "-" => {}
                Argument::Operand(_, word) if sets_variable(program, word) => self.export(word),
                Argument::Operand(index, _) => {
                    request.command = &words[index..];
                    break;
                }
            }
        }
        Some(request)
    }

    fn wrapper_flag(
        &mut self,
        program: &str,
        wrapper: &Wrapper,
        flag: Flag,
        request: &mut Request,
    ) {
        // Whether it takes a value decides which word is the program.
        if flag.name_varies() {
            self.give_up(Unknown::Script(program.into()));
        }
        let is_env = matches!(program, "env" | "genv");
        request.starts_shell |= flag.is(wrapper.shell);
        match &flag.value {
            Some(dir) if flag.is(wrapper.dir) => self.change_dir(dir),
            Some(name) if is_env && flag.is("u unset") => self.set_variable(&name.text, None),
            _ if is_env && flag.is("S split-string") => request.to_split = flag.value,
            _ if flag.is(wrapper.script) => request.script = flag.value,
            _ if wrapper.runs == Runs::WithInput && flag.is("I i J replace") => {
                request.placeholder = Some(flag.value.map_or("{}".into(), |value| value.text));
            }
            _ => {}
        }
    }

    fn carry_out(&mut self, program: &str, runs: Runs, request: Request, depth: usize) {
        let command = request.command;
        if let Some(text) = &request.to_split {
            return self.split_string(text, command, depth);
        }
        if let Some(script) = &request.script {
            return self.inner_script(program, script, depth);
        }
        match (runs, command) {
            (_, []) if request.starts_shell || runs == Runs::ScriptWithInput => {
                self.script_input(program, self.shell.input.clone(), depth);
            }
            (_, []) => {}
            (Runs::Command | Runs::CommandOrShell | Runs::InThisShell | Runs::Shell, _) => {
                self.run_inner(command, depth)
            }
            (Runs::Package, [package, arguments @ ..]) => {
                let version = package.text.rfind('@').filter(|at| *at > 0 && !package.varies);
                let name =
                    package.with_text(&package.text[..version.unwrap_or(package.text.len())]);
                self.run_inner(&[&[name], arguments].concat(), depth);
            }
            (Runs::WithInput, _) => self.with_input(command, request.placeholder.as_deref(), depth),
            (Runs::Script, _) => self.inner_script(program, &Word::joined(command), depth),
            (Runs::ScriptWithInput, _) => {
                let length = command.iter().take_while(|word| !word.text.starts_with("::")).count();
                let mut script = Word::joined(&command[..length]);
                // The arguments arrive quoted, so they can do what a variable can and no more.
                let (argument, has_slot) = ("\"$1\"", script.text.contains("{}"));
                script.text = if has_slot || length == 0 {
                    script.text.replace("{}", argument)
                } else {
                    format!("{} {argument}", script.text)
                };
                script.varies |= length == 0;
                self.inner_script(program, &script, depth);
            }
        }
    }

    fn with_input(&mut self, command: &[Word], placeholder: Option<&str>, depth: usize) {
        let mut words = command.to_vec();
        match placeholder {
            None => words.push(Word { names_no_file: true, ..Word::varying(OUTPUT) }),
            Some(placeholder) => {
                for word in words.iter_mut().filter(|word| word.text.contains(placeholder)) {
                    word.varies = true;
                    word.base_name_varies |=
                        placeholder.contains('/') || word.base_name().contains(placeholder);
                    word.names_no_file = word.text == placeholder;
                }
            }
        }
        // The command's own input is empty, unless `-a` is given.
        self.shell.input = Input::RunTime;
        self.run_inner(&words, depth);
    }

    /// `env -S` splits its value into more arguments for itself.
    fn split_string(&mut self, text: &Word, rest: &[Word], depth: usize) {
        if text.varies || text.text.contains(['\\', '$', '#']) {
            self.give_up(Unknown::Script("env -S".into()));
        }
        let mut words = vec![Word::literal("env")];
        let (mut quote, mut in_word) = (None, false);
        for letter in text.text.chars() {
            if quote.is_none() && letter.is_whitespace() {
                in_word = false;
                continue;
            }
            if !std::mem::replace(&mut in_word, true) {
                words.push(Word::default());
            }
            match (quote, letter) {
                (None, '\'' | '"') => quote = Some(letter),
                (Some(closer), _) if closer == letter => quote = None,
                _ => words.last_mut().into_iter().for_each(|word| word.text.push(letter)),
            }
        }
        words.extend_from_slice(rest);
        self.run_inner(&words, depth);
    }

    /// Nothing says which flags of the caller's wrappers take a value, so the command may start
    /// at any word up to the first that cannot be one.
    pub(super) fn extra_wrapper(&mut self, program: &str, arguments: &[Word], depth: usize) {
        for wrapper in self.extra_wrappers {
            let mut names = wrapper.split_whitespace();
            if names.next().and_then(|name| name.rsplit('/').next()) != Some(program) {
                continue;
            }
            let mut rest = arguments;
            let has_subcommands = names.all(|name| {
                let mut words = rest.iter();
                let found = words.find(|word| !is_flag(&word.text)).is_some_and(|w| w.text == name);
                rest = words.as_slice();
                found
            });
            if has_subcommands && self.affords_nesting(word::length(rest), depth) {
                self.in_subshell(|walker| walker.each_possible_command(rest, depth));
            }
        }
    }

    fn each_possible_command(&mut self, words: &[Word], depth: usize) {
        let (mut may_be_value, mut tried) = (false, false);
        for (index, word) in words.iter().enumerate() {
            if is_flag(&word.text) {
                may_be_value = word.text != "--" && !word.text.contains('=');
            } else if word.assigned_name().is_some() {
                self.export(word);
            } else {
                // In `rtk -v cat $f`, `$f` is far more likely a file than a program.
                let is_doubtful = tried && (word.varies || word.glob.is_some());
                if !is_doubtful {
                    self.in_subshell(|walker| walker.run_inner(&words[index..], depth));
                }
                let is_number = word.text.starts_with(|first: char| first.is_ascii_digit());
                if !(may_be_value || is_number) || self.text_budget.is_empty() {
                    return;
                }
                (may_be_value, tried) = (false, true);
            }
        }
    }
}

/// `env` takes any word with `=` as a variable, even one that the shell would not.
fn sets_variable(program: &str, word: &Word) -> bool {
    word.assigned_name().is_some() || (program == "env" && !word.varies && word.text.contains('='))
}
