//! Picks out the files among a command's arguments.

use super::Mention;
use super::table::{self, Operands, Usage};
use crate::options::{self, Argument, Flag, Git};
use crate::word::Word;

/// Takes a file, and says whether it has room for more.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(Mention) -> bool;

pub(crate) fn operands(program: &str, arguments: &[Word], name: Sink) {
    match (program, table::usage(program)) {
        ("dd", _) => dd(arguments, name),
        ("tar" | "gtar" | "bsdtar", Some(usage)) => tar(&usage, arguments, name),
        (_, Some(usage)) => by_usage(program, usage, arguments, name),
        (_, None) => {}
    }
}

fn by_usage(program: &str, mut usage: Usage, arguments: &[Word], name: Sink) {
    let valued = usage.valued();
    let mut operands: Vec<&Word> = Vec::new();
    let mut target_directory = None;
    let mut scan = options::scan(program, arguments, &valued);
    while let Some(argument) = scan.next() {
        let flag = match argument {
            Argument::Flag(flag) => flag,
            Argument::Operand(_, word) => {
                operands.push(word);
                // What follows is for the script, or is the wrapped command.
                if usage.operands == Operands::FirstRead && program != "unzip" || program == "xargs"
                {
                    break;
                }
                continue;
            }
        };
        name_value(&usage, &flag, name);
        // A mode such as `-x` looks like a flag.
        let is_mode = program == "chmod" && flag.is("r w x X s t");
        if is_mode || usage.leading.is_some_and(|flags| flag.is(flags)) {
            usage.leading = None;
        }
        match program {
            _ if flag.is(usage.in_place) => usage.operands = Operands::Written,
            _ if flag.is(usage.read_only) => usage.operands = Operands::Read,
            "cp" | "mv" | "ln" | "install" if flag.is("t target-directory") => {
                target_directory = flag.value;
            }
            "node" if flag.is("c e eval p print") => return,
            _ if options::is_python(program) && flag.is("c m") => return,
            "curl" => curl_upload(&flag, name),
            // These take a name, which is their value here, and then a value or a file.
            "jq" | "gojq" if flag.is("arg argjson slurpfile rawfile") => {
                if let Some(file) = scan.take_word().filter(|_| flag.is("slurpfile rawfile")) {
                    name(Mention::Read(file));
                }
            }
            _ => {}
        }
    }
    keep_files(program, &usage, &mut operands);
    match (usage.operands, &target_directory, operands.as_slice()) {
        (kind, Some(directory), sources) => transfer(kind, sources, directory, true, name),
        (Operands::Copied, _, [source]) if program == "ln" => {
            transfer(Operands::Copied, &[source], &Word::literal("."), true, name);
        }
        (Operands::Copied | Operands::Moved | Operands::CopiedRemotely, _, [sources @ .., to]) => {
            let is_directory = sources.len() > 1 || matches!(to.base_name(), "" | "." | "..");
            transfer(usage.operands, sources, to, is_directory, name);
        }
        (Operands::NotFiles, ..) => {}
        (kind, ..) => {
            let count = if kind == Operands::FirstRead { 1 } else { operands.len() };
            for (index, word) in operands.iter().take(count).enumerate() {
                name(match (kind, index) {
                    (Operands::Written, _)
                    | (Operands::ReadThenWritten, 1..)
                    | (Operands::WrittenThenRead, 0) => Mention::Written(word),
                    _ => Mention::Read(word),
                });
            }
        }
    }
}

/// Drops what comes before the files, by its position, and then the settings among them.
fn keep_files(program: &str, usage: &Usage, operands: &mut Vec<&Word>) {
    let has_preface = operands.first().is_some_and(|first| match program {
        // The backup suffix in BSD's `sed -i ''`.
        "sed" => first.text.is_empty() && usage.operands == Operands::Written,
        "yq" => matches!(first.text.as_str(), "e" | "eval" | "ea" | "eval-all"),
        _ => false,
    });
    let leading = usize::from(has_preface) + usize::from(usage.leading.is_some());
    operands.drain(..leading.min(operands.len()));
    operands.retain(|word| match program {
        "awk" | "gawk" | "mawk" | "nawk" => word.assigned_name().is_none(),
        "vi" | "vim" | "nvim" | "ex" | "nano" | "emacs" | "less" | "more" | "tail" => {
            !word.text.starts_with('+')
        }
        _ => true,
    });
}

fn name_value(usage: &Usage, flag: &Flag, name: Sink) {
    match &flag.value {
        // As in `rg -g '!.env'`, which leaves the file out.
        Some(file) if file.text.starts_with('!') && flag.is("g glob iglob") => {}
        Some(file) if flag.is(usage.reads) => _ = name(Mention::Read(file)),
        Some(file) if flag.is(usage.writes) => _ = name(Mention::Written(file)),
        _ => {}
    }
}

fn transfer(kind: Operands, sources: &[&Word], to: &Word, is_directory: bool, name: Sink) {
    let is_local = |word: &Word| {
        let first_component = word.text.split('/').next().unwrap_or_default();
        kind != Operands::CopiedRemotely || !first_component.contains(':')
    };
    let arrives_here = is_local(to);
    if arrives_here {
        name(Mention::Written(to));
    }
    for source in sources {
        let mut arrival = source.last_component();
        if !is_local(source) {
            arrival = arrival.with_text(arrival.text.rsplit(':').next().unwrap_or_default());
        } else if kind == Operands::Moved {
            name(Mention::Written(source));
        } else {
            name(Mention::Read(source));
        }
        if arrives_here && !matches!(arrival.text.as_str(), "" | "." | "..") {
            let file = to.child(&arrival);
            let mention =
                if is_directory { Mention::Written } else { Mention::WrittenIfInDirectory };
            if !name(mention(&file)) {
                return;
            }
        }
    }
}

/// `-d @file`, `--data-urlencode name@file` and `-F name=@file;type=…`.
fn curl_upload(flag: &Flag, name: Sink) {
    let Some(value) = &flag.value else { return };
    let text = value.text.as_str();
    let file = if flag.is("F form") {
        text.split_once('=').and_then(|(_, rest)| rest.strip_prefix(['@', '<'])?.split(';').next())
    } else if flag.is("data-urlencode") {
        text.split_once('@').filter(|(field, _)| !field.contains('=')).map(|(_, file)| file)
    } else {
        text.strip_prefix('@').filter(|_| flag.is("d data data-binary data-ascii json H header"))
    };
    if let Some(file) = file {
        name(Mention::Read(&value.with_text(file)));
    }
}

fn dd(arguments: &[Word], name: Sink) {
    for word in arguments {
        match word.text.split_once('=') {
            Some(("if", file)) => _ = name(Mention::Read(&word.with_text(file))),
            Some(("of", file)) => _ = name(Mention::Written(&word.with_text(file))),
            _ => {}
        }
    }
}

fn tar(usage: &Usage, arguments: &[Word], name: Sink) {
    // The first word is flags even without a dash: `tar czf a.tgz src`.
    let mut arguments = arguments.to_vec();
    if let Some(first) = arguments.first_mut().filter(|first| !first.text.starts_with('-')) {
        let (valued, plain): (String, String) =
            first.text.chars().partition(|letter| *letter == 'f');
        first.text = format!("-{plain}{valued}");
    }
    let (mut archive, mut directory, mut members) = (None, None, Vec::new());
    let (mut creates, mut extracts) = (false, false);
    for argument in options::scan("tar", &arguments, &usage.valued()) {
        match argument {
            Argument::Flag(flag) if flag.is("f file") => archive = flag.value,
            Argument::Flag(flag) if flag.is("C directory") => directory = flag.value,
            Argument::Flag(flag) => {
                creates |= flag.is("c create r append u update");
                extracts |= flag.is("x extract get");
                name_value(usage, &flag, name);
            }
            Argument::Operand(_, word) => members.push(word.clone()),
        }
    }
    if let Some(archive) = &archive {
        name(if creates { Mention::Written(archive) } else { Mention::Read(archive) });
    }
    if let Some(directory) = directory.as_ref().filter(|_| extracts) {
        name(Mention::Written(directory));
    }
    for member in members.into_iter().filter(|_| creates || extracts) {
        let file = match &directory {
            Some(directory) if !member.text.starts_with('/') => directory.child(&member),
            _ => member,
        };
        if !name(if extracts { Mention::Written(&file) } else { Mention::Read(&file) }) {
            return;
        }
    }
}

pub(crate) fn git_operands(git: &Git, name: Sink) {
    let valued = [git.valued()];
    let has = |flags| {
        let is_wanted = |argument| matches!(argument, Argument::Flag(flag) if flag.is(flags));
        options::scan("git", git.arguments, &valued).any(is_wanted)
    };
    let usage = |operands| table::of(operands, git.valued());
    let usage = match git.subcommand {
        "rm" | "mv" | "clean" if has("cached n dry-run") => return,
        "restore" if has("S staged") && !has("W worktree") => return,
        "rm" | "restore" | "clean" => usage(Operands::Written),
        "mv" => usage(Operands::Moved),
        "add" | "apply" | "blame" => usage(Operands::Read),
        "commit" => Usage { reads: "F file", ..usage(Operands::Read) },
        "checkout" if has("b B orphan t track d detach") => return,
        "checkout" => {
            let revisions = if has("ours theirs") { 0 } else { 1 };
            return git_paths_among_revisions(git, revisions, name);
        }
        "diff" | "show" | "log" | "grep" | "cat-file" | "stash" => {
            return git_paths_among_revisions(git, usize::MAX, name);
        }
        _ => return,
    };
    by_usage("git", usage, git.arguments, name);
}

/// A bare word may be a branch, so only what cannot be one is surely a file.
fn git_paths_among_revisions(git: &Git, mut most_revisions: usize, name: Sink) {
    let valued = [git.valued()];
    let mut scan = options::scan("git", git.arguments, &valued);
    while let Some(argument) = scan.next() {
        let Argument::Operand(_, word) = argument else { continue };
        // No branch's name starts with a dot or a slash, but the range `..main` does.
        let is_range = word.text.starts_with("..") && !word.text.starts_with("../");
        let is_path = most_revisions == 0 || (word.text.starts_with(['.', '/']) && !is_range);
        most_revisions = most_revisions.saturating_sub(1);
        // The operand of `grep` may be a pattern.
        if scan.past_separator() || (is_path && git.subcommand != "grep") {
            name(if matches!(git.subcommand, "checkout" | "stash") {
                Mention::Written(word)
            } else {
                Mention::Read(word)
            });
        } else if let ("show" | "cat-file", Some((_, path))) =
            (git.subcommand, word.text.split_once(':'))
        {
            name(Mention::Read(&word.with_text(path)));
        } else if git.subcommand == "checkout" && git.arguments.iter().all(|it| it.text != "--") {
            name(Mention::WrittenIfPresent(word));
        }
    }
}
