//! Large text is matched whole, and text past a limit is unknown without a crash.
//!
//! Nothing here is timed: a quadratic or exponential step would simply never finish.

use nav_shell::{Limit, Unknown};

use crate::{fires_in, parse, place};

const NESTINGS: [(&str, &str); 15] = [
    ("( ", " )"),
    ("{ ", "; }"),
    ("f() { ", "; } >f"),
    ("if a; then b | c && ", " & fi"),
    ("for a in b; do ", "; done"),
    ("case a in a) ", "\nesac"),
    ("a $(", ")"),
    ("a \"$(b | c && ", ")\""),
    ("a <(", ")"),
    ("sudo ", ""),
    ("eval ", ""),
    ("rtk ", ""),
    ("xargs ", ""),
    ("find -exec ", ""),
    ("git bisect run ", ""),
];

fn nested((open, close): (&str, &str), depth: usize) -> String {
    format!("{}rm x{}", open.repeat(depth), close.repeat(depth))
}

fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn nesting_up_to_the_limit_is_followed() {
    on_small_stack(|| {
        for nesting in NESTINGS {
            let script = parse(&nested(nesting, 40));
            assert_eq!(script.unknown(), None, "{nesting:?}");
            assert!(fires_in(&script, "rm x", &place()), "{nesting:?}");
        }
    });
}

#[test]
fn deeper_nesting_is_unknown() {
    on_small_stack(|| {
        let expansions =
            [("${a:-", "}"), ("$((", "))"), ("a=(", ")"), ("a @(", ")$("), ("a <<E\n$(", "")];
        for nesting in NESTINGS.into_iter().chain(expansions) {
            for depth in [41, 2000] {
                assert!(parse(&nested(nesting, depth)).unknown().is_some(), "{nesting:?}");
            }
        }
        assert_eq!(parse(&nested(("( ", " )"), 41)).unknown(), Some(&Limit::Depth.into()));
    });
}

#[test]
fn an_error_deep_inside_is_found_without_backtracking() {
    for (open, close) in &NESTINGS[..9] {
        let text = format!("{}a && && b{}", open.repeat(39), close.repeat(39));
        assert_eq!(parse(&text).unknown(), Some(&Unknown::Syntax), "{open}");
    }
}

#[test]
fn a_megabyte_is_matched_to_its_end() {
    on_small_stack(|| {
        for (start, unit, end) in [
            ("", "echo some words here\n", "rm a /"),
            ("", "grep -v some-word-here | ", "rm /"),
            ("", "test -f some/file/here && ", "rm /"),
            ("case a in ", "some-pattern-here) ;; ", "*) rm /; esac"),
            ("if a; then b; ", "elif test -f some/file; then b; ", "else rm /; fi"),
            ("echo ", "a", "; rm /"),
            ("cat <<E\n", "it's a $line (\n", "E\nrm /"),
            ("sudo rm ", "some/operand/here ", "/"),
        ] {
            let script = parse(&format!("{start}{}{end}", unit.repeat((1 << 20) / unit.len())));
            assert_eq!(script.unknown(), None, "{unit}");
            assert!(fires_in(&script, "rm ... ... <outside>", &place()), "{unit}");
        }
    });
}

#[test]
fn each_limit_gives_its_own_reason() {
    let exports: String = (0..257).map(|number| format!("export V{number}=1\n")).collect();
    for (text, limit) in [
        ("a".repeat((2 << 20) + 1), Limit::Size),
        (format!("a {}", "{a,b}".repeat(64)), Limit::Braces),
        ("a {1..9223372036854775807}".into(), Limit::Braces),
        (exports, Limit::Variables),
        (
            format!("{{ {} }} <<'E'\n#{}\nE", "sh;".repeat(1000), "a".repeat(100_000)),
            Limit::Expansion,
        ),
        (format!("cd {}; a {}", "a".repeat(100_000), "b ".repeat(2000)), Limit::Paths),
    ] {
        assert_eq!(parse(&text).unknown(), Some(&limit.into()));
    }
}
