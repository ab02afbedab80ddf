//! The programs known to run another command, and how each is told which.

use crate::options::{self, Argument};
use crate::word::Word;

/// How a wrapper treats the words after its own.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::walk) enum Runs {
    Command,
    /// A command or, given none, a shell.
    CommandOrShell,
    /// A command, in the shell's own process, so that a `cd` lasts.
    InThisShell,
    /// A command whose program may be spelt `package@version`.
    Package,
    /// A command with more arguments, read from standard input.
    WithInput,
    /// The words joined into a script.
    Script,
    /// A script with more arguments, listed after `:::` or read from standard input.
    ScriptWithInput,
    /// A shell, whatever the operands are.
    Shell,
}

/// Each list names flags as [`options::scan`] takes them.
#[derive(Clone, Copy)]
pub(in crate::walk) struct Wrapper {
    pub runs: Runs,
    /// Flags that take a value, beside those of the next two lists.
    pub valued: &'static str,
    /// Flags whose value is the directory to run in.
    pub dir: &'static str,
    /// Flags whose value is a script.
    pub script: &'static str,
    /// Flags with which no command is run.
    pub inert: &'static str,
    /// Flags with which, given no command, it starts a shell.
    pub shell: &'static str,
    /// Operands of its own, such as a duration or a subcommand.
    pub operands: usize,
}

const PLAIN: Wrapper = Wrapper {
    runs: Runs::Command,
    valued: "",
    dir: "",
    script: "",
    inert: "",
    shell: "",
    operands: 0,
};

const UV: &str = "p python with w with-editable with-requirements from project package extra group \
    only-group no-group env-file index index-url default-index extra-index-url config-file cache-dir";

pub(in crate::walk) fn known(program: &str, arguments: &[Word]) -> Option<Wrapper> {
    let valued = |valued| Wrapper { valued, ..PLAIN };
    Some(match program {
        "nohup" | "setsid" | "busybox" | "toybox" | "unbuffer" | "chronic" | "noglob"
        | "nocorrect" | "torsocks" | "corepack" | "cross-env" | "winpty" | "valgrind"
        | "catchsegv" | "arch" | "entr" => PLAIN,
        "builtin" => Wrapper { runs: Runs::InThisShell, ..PLAIN },
        "command" => Wrapper { runs: Runs::InThisShell, inert: "v V", ..PLAIN },
        "time" => Wrapper { runs: Runs::InThisShell, ..valued("f format o output") },
        "exec" => valued("a"),
        "env" | "genv" => Wrapper { dir: "C chdir", ..valued("u unset S split-string a argv0 P") },
        "sudo" => Wrapper {
            dir: "D chdir",
            inert: "l list v validate e edit",
            shell: "s shell i login",
            ..valued("u user g group host p prompt C close-from r role t type T R chroot U")
        },
        "doas" => Wrapper { shell: "s", ..valued("u C a") },
        "pkexec" | "run0" => Wrapper { dir: "D chdir", ..valued("u user g group setenv") },
        "su" | "runuser" => Wrapper {
            runs: if arguments.iter().any(|word| word.text == "-u") {
                Runs::Command
            } else {
                Runs::Shell
            },
            script: "c command session-command",
            ..valued("s shell g group G supp-group w u user")
        },
        // BSD's takes the command after the log file: `script -q /dev/null make`.
        "script" => Wrapper {
            runs: Runs::CommandOrShell,
            script: "c command",
            operands: 1,
            ..valued("O I B T E")
        },
        "nix-shell" => Wrapper { runs: Runs::Shell, script: "run command", ..PLAIN },
        "timeout" | "gtimeout" => Wrapper { operands: 1, ..valued("s signal k kill-after") },
        "nice" => valued("n adjustment"),
        "ionice" => Wrapper { inert: "p pid P u", ..valued("c class n classdata") },
        "chrt" | "taskset" => Wrapper { operands: 1, inert: "p pid", ..PLAIN },
        "chroot" => {
            Wrapper { runs: Runs::CommandOrShell, operands: 1, ..valued("userspec groups") }
        }
        "gosu" | "su-exec" | "repeat" => Wrapper { operands: 1, ..PLAIN },
        "stdbuf" => valued("i input o output e error"),
        "caffeinate" => valued("t w"),
        "fakeroot" => valued("l lib i s"),
        "xcrun" => Wrapper { inert: "f find", ..valued("sdk toolchain") },
        "unshare" => Wrapper {
            runs: Runs::CommandOrShell,
            dir: "w wd",
            ..valued("R root S setuid G setgid")
        },
        "strace" | "ltrace" => valued("a b e E I o O p P s S u X"),
        "proxychains" | "proxychains4" => valued("f"),
        "sshpass" => valued("p f d P"),
        "xvfb-run" => valued("n server-num s server-args e error-file f auth-file w wait p"),
        "dotenv" => valued("e f file c v"),
        "flock" => Wrapper {
            operands: 1,
            script: "c command",
            ..valued("w wait timeout E conflict-exit-code")
        },
        "watch"
            if arguments.iter().take(4).any(|word| options::listed("-x --exec", &word.text)) =>
        {
            valued("n interval q equexit d?")
        }
        "watch" => Wrapper { runs: Runs::Script, ..valued("n interval q equexit d?") },
        "xargs" | "gxargs" => Wrapper {
            runs: Runs::WithInput,
            ..valued(
                "a arg-file d delimiter E e? I i? J L l? n max-args P max-procs s max-chars R S \
                 process-slot-var replace?",
            )
        },
        "parallel" => Wrapper {
            runs: Runs::ScriptWithInput,
            ..valued("j jobs P n N L I a arg-file d delimiter colsep joblog timeout delay halt")
        },
        "npx" | "bunx" | "pnpx" => {
            Wrapper { runs: Runs::Package, script: "c call", ..valued("p package w workspace") }
        }
        "uvx" => Wrapper { runs: Runs::Package, dir: "directory", ..valued(UV) },
        _ if options::is_python(program) && runs_module(arguments) => valued("W X"),
        _ => return with_subcommand(program, arguments),
    })
}

/// Whether Python is given `-m` before any script.
fn runs_module(arguments: &[Word]) -> bool {
    let decided =
        options::scan("python", arguments, &["W X"]).find_map(|argument| match argument {
            Argument::Flag(flag) => flag.is("m c").then(|| flag.is("m")),
            Argument::Operand(..) => Some(false),
        });
    decided == Some(true)
}

fn with_subcommand(program: &str, arguments: &[Word]) -> Option<Wrapper> {
    let tool = |valued, dir| Wrapper { valued, dir, operands: 1, ..PLAIN };
    let package = |valued, dir| Wrapper { runs: Runs::Package, ..tool(valued, dir) };
    let (subcommands, wrapper) = match program {
        "npm" => {
            ("exec x", Wrapper { script: "c call", ..package("package w workspace", "prefix") })
        }
        "pnpm" => ("exec dlx", package("F filter package", "C dir")),
        "yarn" => ("exec dlx", package("p package", "cwd")),
        "bun" => ("x", package("p package", "cwd")),
        "pipx" => ("run", package("spec python", "")),
        "uv" if matches!(arguments, [tool, run, ..] if tool.text == "tool" && run.text == "run") => {
            ("tool", Wrapper { operands: 2, ..package(UV, "directory") })
        }
        "uv" => ("run", tool(UV, "directory")),
        "op" | "doppler" | "dotenvx" => ("run", tool("f env-file p project c config", "")),
        // Any number of tools are listed before the `--`.
        "mise" => {
            let listed = arguments.iter().take_while(|word| word.text != "--");
            let operands = listed.filter(|word| !options::is_flag(&word.text)).count();
            ("exec x", Wrapper { operands, ..PLAIN })
        }
        "poetry" => ("run", tool("P project", "C directory")),
        "pipenv" | "pdm" | "hatch" | "rye" | "pixi" => ("run", tool("e env environment", "")),
        "conda" | "mamba" | "micromamba" => ("run", tool("n name p prefix", "cwd")),
        "bundle" | "rbenv" | "pyenv" | "asdf" => ("exec", tool("gemfile", "")),
        "rustup" => ("run", Wrapper { operands: 2, ..PLAIN }),
        "direnv" | "aws-vault" => ("exec", Wrapper { operands: 2, ..PLAIN }),
        _ => return None,
    };
    let valued = [wrapper.valued, wrapper.dir];
    let subcommand =
        options::scan(program, arguments, &valued).find_map(|argument| match argument {
            Argument::Operand(_, word) => Some(word),
            Argument::Flag(_) => None,
        })?;
    options::listed(subcommands, &subcommand.text).then_some(wrapper)
}
