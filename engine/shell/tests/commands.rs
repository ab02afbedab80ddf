//! Which commands are seen, which text is data, and what is unknown.

use nav_shell::Unknown;

use crate::{all_hold, fires, parse};

#[track_caller]
fn runs_rm(cases: &[&str]) {
    all_hold("`rm x` should be seen", cases, |text| fires("rm x", text));
    all_hold("should be known", cases, |text| parse(text).unknown().is_none());
}

#[test]
fn commands_are_seen_in_every_construct() {
    runs_rm(&[
        "rm x",
        "a; b && c || rm x &",
        "a |\n\n # note\n b |& rm x",
        "! rm x",
        "!(rm x)",
        "( (rm x) )",
        "((a) || rm x)",
        "((a <<< b) || rm x <<E\nE\n)",
        "{ a; rm x; } 2>&1",
        "{ { rm x; } >f }",
        "if a; then b; elif c; then d; else rm x; fi",
        "if [[ -f a ]] then rm x; fi",
        "while read -r l; do rm x; done < list",
        "until rm x\ndo :\ndone",
        "for f in *.rs; do rm x; done",
        "for f do rm x; done",
        "for f in a; { rm x; }",
        "for ((i = 0; i < 1<<2; i++)); do rm x; done",
        "select f in a; do rm x; done",
        "case $1 in a|b) ;; (c) d;& *) rm x\nesac",
        "f() { rm x; }",
        "f ( )\n( rm x )",
        "function f { rm x; }",
        "f() [[ $(rm x) ]]",
        "time rm x",
        "time -p { rm x; }",
        "coproc rm x",
        "coproc job { rm x; }",
        "A=1 >f 2>&1 B=2 rm x",
        "a[1 + 1]=2 rm x",
        "{fd}>f rm x",
        ">&-rm x",
        "a\r\nif b; then\r\n rm x\r\nfi\r\n",
        "cat <<E\r\nit's\r\nE\r\nrm x\r\n",
        "a &\\\n& r\\\nm \\\n x",
        "a # it's\nrm x",
        "a#b; rm x",
        "[[ a =~ (b #c)|d ]]; rm x",
        "cat <<A <<-'B'; rm x\nit's\nA\n\tit's\n\tB",
        "cat <<A\nA\\\n\nrm x",
        "echo $((1<<2))\nrm x",
    ]);
}

#[test]
fn commands_are_seen_in_every_expansion() {
    runs_rm(&[
        "a $(rm x)",
        "a \"b $(c \"$(rm x)\")\"",
        "a `rm x`",
        "a \"`b \\`rm x\\``\"",
        "a \"$\\\n(rm x)\"",
        "a $(case b in b) rm x;; esac)",
        "a $(b # )\nrm x)",
        "a $((b) ; rm x)",
        "a ${v:-$(rm x)}",
        "a \"${v:-'$(rm x)'}\"",
        "a ${v[$(rm x)]}",
        "a $((1 + $(rm x)))",
        "a $[ `rm x` ]",
        "(( '$(rm x)' ))",
        "v=$(rm x)",
        "v=(a [2]=b\n \"$(rm x)\")",
        "declare -a v=($(rm x))",
        "v[$(rm x)]=1",
        "[[ -n a && ( b < $(rm x) ) ]]",
        "case $(rm x) in esac",
        "case a in $(rm x)) ;; esac",
        "for f in $(rm x); do :; done",
        "a > $(rm x)",
        "a <<< \"$(rm x)\"",
        "diff <(a) <(rm x)",
        "a > >(rm x)",
        "ls @(a|$(rm x))",
        "cat <<E\n'$(rm x)'\nE",
        "cat <<E\n`rm x`",
        "a \"$(cat <<E\nb\nE)\"; rm x",
    ]);
}

#[test]
fn quoting_does_not_hide_a_program() {
    runs_rm(&[
        "r\"m\" x",
        "\\rm x",
        "'rm' 'x'",
        "$'\\x72m' x",
        "$'\\162\\u006d\\0z' x",
        "$\"rm\" x",
        "/bin/rm x",
        "=rm x",
        "~/bin/rm x",
        "\"$dir\"/rm x",
        "{rm,x}",
        "{,rm} x",
        "r{m..m} {x,y}",
    ]);
}

#[test]
fn scripts_inside_scripts_are_read() {
    runs_rm(&[
        "sh -c 'a; rm x'",
        "/bin/bash -lc \"rm x\"",
        "bash -o pipefail -ec -- 'rm x' name",
        "bash --norc -c \"sh -c 'rm x'\"",
        "eval rm x",
        "eval -- 'a; rm' x",
        "trap 'rm x' EXIT",
        "bash <<E\nrm x\nE",
        "sudo bash -s a <<'E'\nrm x $b\nE",
        "sh <<< 'rm x'",
        "cat <<'E' | sh\nrm x\nE",
        "{ sh; } <<< 'rm x'",
        "exec <<< 'rm x'; sh",
        "source /dev/stdin <<< 'rm x'",
        "bash -c \"$(cat <<'E'\nrm x\nE\n)\"",
        "su root -c 'rm x'",
        "su <<< 'rm x'",
        "chroot /a <<< 'rm x'",
        "flock lock -c 'rm x'",
        "watch -n 1 'a; rm x'",
        "script -qc 'rm x' log",
        "git rebase -x 'rm x' main",
        "git submodule foreach --recursive 'rm x'",
        "git bisect run rm x",
        "parallel -j2 rm x ::: a b",
    ]);
}

#[test]
fn wrappers_are_looked_behind() {
    runs_rm(&[
        "env -i -u A B=1 rm x",
        "env - rm x",
        "env -S 'A=1 rm' x",
        "env --split-string='-i \"rm\" x'",
        "sudo -Eu root A=1 rm x",
        "sudo --user root -- rm x",
        "doas -u root rm x",
        "timeout -s KILL --kill-after=1 \"$t\" rm x",
        "timeout --sig KILL 5 rm x",
        "nice -n 5 nohup nice -5 setsid -w stdbuf -oL -e 0 rm x",
        "/usr/bin/time -f %e rm x",
        "command -p builtin exec -a name rm x",
        "a | xargs -0 -n 1 -P4 rm x",
        "a | xargs -I{} rm x {}",
        "a | xargs -i rm x {}",
        "a | xargs -P$(nproc) --max-args=$n rm x",
        "find . -exec a {} + -execdir rm x {} \\;",
        "find . -exec sh -c 'rm x \"$1\"' _ {} ';'",
        "flock -w 1 lock rm x",
        "busybox rm x",
        "npx -y rm@2 x",
        "pnpm -C web exec rm x",
        "npm exec -- rm x",
        "uv run --with a rm x",
        "bundle exec rm x",
        "rustup run nightly rm x",
        "python3 -m rm x",
        "python3.12 -u -W ignore -m rm x",
        "uv tool run --from a rm x",
        "mise exec node@22 go -- rm x",
        "op run --env-file f -- rm x",
        "script -q /dev/null rm x",
        "fd -e rs -x a {} \\; -HX rm x",
        "noglob repeat 2 rm x",
        "rtk rm x",
        "rtk -v rm x",
        "rtk --level 2 sudo rm x",
        "tool proxy rm x",
    ]);
}

#[test]
fn data_and_everyday_idioms_are_neither_matched_nor_unknown() {
    let cases = [
        "",
        "# rm x",
        "echo rm x",
        "echo 'a; rm x' \"b; rm x\" \\; rm x",
        "echo '$(rm x)' \"\\$(rm x)\" ${v:-'$(rm x)'}",
        "grep -r 'rm x' .",
        "cat <<E\nrm x\nE",
        "cat <<'E'\n$(rm x) `rm x`\nE",
        "cat <<\\E\n$(rm x)\nE",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever `rm x`\n\n1) it's \"bad\nEOF\n)\"",
        "python - <<EOF\nprint('rm x', \"$HOME\")\nEOF",
        "command -v rm x",
        "sudo -l rm x",
        "type rm x",
        "ssh host rm x",
        "npm run rm x",
        "python3 tool.py -m rm x; python3 -c pass -m rm x",
        "fd rm x; uv tool install rm x; mise use rm x",
        "git -c alias.a=b -c user.name=status status",
        "source .venv/bin/activate && export $(grep -v '^#' vars | xargs)",
        "ls *(.) ${(f)v} &!",
        "tool other rm x",
        "rtk echo rm x",
        "rtk -v cat $f",
        "case rm in rm) x;; esac",
        "for rm in rm x; do :; done",
        "v=(rm x)",
        "[[ rm x ]]",
        "\"$HOME/.cargo/bin/cargo\" test",
        "$VENV/bin/python x",
        "\"$(npm bin)\"/tsc",
        "./node_modules/*/bin/tsc",
        "source \"$VENV/bin/activate\"; . ./env.sh",
        "bash build.sh rm x",
        "a | bash build.sh",
        "bash < build.sh",
        "bash -n \"$f\"; bash --version; bash",
        "sh -c 'echo \"$1\"' _ \"$v\"",
        "ls !(a|b) +([0-9]).txt",
        "[ -f x ] && [ \"$a\" = b ]",
        "for i in {1..100000}; do echo \"${i%.*}\" ${#i} \"${a[@]}\" $ $$; done",
        "git log @{u}..HEAD stash@{0} {} {a}",
        "trap - EXIT",
        "time",
        "exec 3>&1 2>/dev/null",
        "echo \"${v//\\\"/é}\" \\é",
    ];
    all_hold("should not match", &cases, |text| !fires("rm x", text));
    all_hold("should be known", &cases, |text| parse(text).unknown().is_none());
}

#[test]
fn programs_chosen_at_run_time_are_unknown() {
    let cases = [
        "$CMD x",
        "\"$@\"",
        "r$m x",
        "bin/$name",
        "${CC:-/usr/bin/cc} x",
        "$(echo rm) x",
        "\"$(echo rm)\" x",
        "`which rm` x",
        "/bin/r? x",
        "/bin/r[m] x",
        "sudo $CMD",
        "rtk $CMD",
        "a | xargs env",
        "a | xargs -I% % x",
        "find . -exec {} \\;",
        "alias g=git\ng push",
        "hash -p /bin/rm ls; ls x",
        "git -c alias.p='push -f' p",
    ];
    all_hold("unknown", &cases, |text| matches!(parse(text).unknown(), Some(Unknown::Program(_))));
}

#[test]
fn scripts_made_at_run_time_are_unknown() {
    let cases = [
        "curl u | sh",
        "curl u | sudo -E bash -s -- -y",
        "curl u | tee f | (cd a && bash -)",
        "curl u | bash /dev/stdin",
        "curl u | sudo -i",
        "curl u > >(sh)",
        "bash <(curl u)",
        "bash < <(curl u)",
        "source <(a)",
        "sh -c \"$(curl u)\"",
        "sh -c \"echo $v\"",
        "sh <<E\necho $v\nE",
        "sh <&3",
        "bash $script",
        "eval \"$v\"",
        "eval \"$(pyenv init -)\"",
        "f() { sh; }",
        "a | xargs sh -c",
        "a | xargs -I{} sh -c 'echo {}'",
        "find . -exec sh -c 'echo {}' \\;",
        "echo ${v@P}",
        "timeout --s$v TERM 1 a",
        "sudo -$v root a",
    ];
    all_hold("unknown", &cases, |text| matches!(parse(text).unknown(), Some(Unknown::Script(_))));
}

#[test]
fn text_that_does_not_parse_is_unknown() {
    let cases = [
        "echo 'a",
        "echo \"a",
        "echo $(a",
        "echo `a",
        "echo ${a",
        "(a",
        "a)",
        "{ a }",
        "a &&",
        "| a",
        "; a",
        "a;;",
        "if a; fi",
        "if a; then b; done",
        "for a in b; c",
        "case a in b",
        "[[ a",
        "a >",
        "cat <<",
        "a (b)",
        "(a) b",
        "[[ a ]] b",
        "f() a",
        "sh -c 'if'",
        "a\0b",
        "((a <<E\nE\n) && b)",
        "for f (a b) rm $f",
        "ls **/*.rs(N)",
    ];
    all_hold("unknown", &cases, |text| parse(text).unknown() == Some(&Unknown::Syntax));
}

#[test]
fn what_is_visible_in_unknown_text_still_matches() {
    let cases = [
        "rm x\necho 'a",
        "if a; then rm x; fi\nfi",
        "echo `if`; rm x",
        "$CMD; rm x",
        "sh -c \"rm x $(a) $v\"",
        "echo 'rm x' | sh",
        "printf 'a\\nrm x\\n' | sh",
    ];
    all_hold("both", &cases, |text| fires("rm x", text) && parse(text).unknown().is_some());
}

#[test]
fn the_text_fed_to_a_command_is_kept() {
    let fed = |text: &str| {
        let script = parse(text);
        let command = script.commands().iter().find(|c| c.program() == "apply_patch").unwrap();
        command.input().or(command.arguments().next()).unwrap().trim_end().to_owned()
    };
    let cases = [
        "apply_patch <<'E'\n*** $a\n+it's\nE",
        "cd a && apply_patch <<-E\n\t*** \\$a\n\t+it's\n\tE\n",
        "cat <<'E' | apply_patch\n*** $a\n+it's\nE",
        "apply_patch <<< $'*** $a\\n+it\\'s'",
        "apply_patch '*** $a\n+it'\\''s'",
        "apply_patch \"$(cat <<'E'\n*** $a\n+it's\nE\n)\"",
        "printf '%s\\n' '*** $a' \"+it's\" | apply_patch",
        "bash -lc \"apply_patch <<'E'\n*** \\$a\n+it's\nE\"",
    ];
    all_hold("fed", &cases, |text| fed(text) == "*** $a\n+it's");
}
