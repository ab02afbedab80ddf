//! Properties that hold for any text.

use nav_shell::Pattern;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{fires, parse, place};

const FRAGMENTS: &str = "a é 😀 x= 1 / . .. ... ~ - -- -c -é -n -I -S --a= * ? [ ] [[ ]] { } , ( ) (( )) \
    $ $( ${ $[ $' ' \" ` \\ < > << <<- <<< >& & && | || ; ;; # ! = =~ @ : E if then else fi for in \
    do done case esac function coproc time sh eval env xargs find -exec {} git cd cp tar curl jq \
    rtk echo cat trap npx <outside> $HOME";

fn shell_like() -> impl Strategy<Value = String> {
    let fragment = prop::sample::select(FRAGMENTS.split_whitespace().collect::<Vec<_>>());
    let gap = prop::sample::select(vec!["", "", " ", " ", " ", "\n", "\r\n", "\\\n"]);
    prop::collection::vec((fragment, gap), 0..14)
        .prop_map(|pieces| pieces.into_iter().flat_map(|(text, gap)| [text, gap]).collect())
}

fn any_text() -> impl Strategy<Value = String> {
    prop_oneof![9 => shell_like(), 1 => any::<String>()]
}

proptest! {
    #![proptest_config(Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn nothing_panics(text in any_text(), pattern in any_text()) {
        let script = parse(&text);
        script.files_on_disk(|_| Some(vec!["é".into()]));
        for pattern in [&pattern, "* -n=a* ... <outside>", "* -ab|--a [!a]?"] {
            let Ok(pattern) = Pattern::parse(pattern) else { continue };
            script.commands().iter().for_each(|command| drop(pattern.matches(command, &place())));
        }
    }

    #[test]
    fn later_lines_never_hide_a_command(text in any_text()) {
        let script = format!("rm x\n{text}");
        prop_assert!(fires("rm x", &script));
    }

    #[test]
    fn quoted_text_is_one_argument(text in any_text()) {
        let text = text.replace('\0', "");
        let script = parse(&format!("a '{}'", text.replace('\'', "'\\''")));
        prop_assert!(script.unknown().is_none() && script.commands().len() == 1);
        prop_assert!(script.commands()[0].arguments().eq([text.as_str()]));
    }
}
