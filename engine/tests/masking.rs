//! What masking replaces, and what it must leave.

use nav_engine::mask::{self, MASK};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use crate::support::{TOKEN, seeded, table};

/// Each secret stands between « and ».
const SECRETS: &[&str] = &[
    "echo «ghp_0123456789abcdefghijABCDEFGHIJ012345» | gh auth login",
    "key «sk-ant-api03-abcdefghij_0123456789», next",
    "«AKIAABCDEFGHIJKLMNOP»",
    "«xoxb-1234567890-abcdefghijkl»",
    "«github_pat_11ABCDEFG0_abcdefghijklmnop»",
    "jwt=«eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl».",
    "${T:-«ghp_0123456789abcdefghijABCDEFGHIJ012345»}",
    "curl -H 'Authorization: Bearer «abc.def-123»' https://a.test",
    "curl -H \"authorization: Basic «dXNlcjpwYXNz»\" a.test",
    "curl -H 'X-Api-Key: «abc123»' a.test",
    "curl -u me:«hunter2» a.test",
    "git clone https://me:«p%40ss»@a.test/r.git && ls",
    "git clone https://«ghp_0123456789abcdefghijABCDEFGHIJ012345»:«x-oauth-basic»@a.test/r",
    "psql postgres://me:«p@ss»@db:5432/x",
    "redis://:«hunter2»@db",
    "API_TOKEN=«abc123» make; rm -rf x",
    "export DB_SECRET=\"«two words»\" && ls",
    "PGPASSWORD='«a;b$c»' psql",
    "AWS_SECRET_ACCESS_KEY=«wJalr/K7MDENG+bPxRfi»\nNEXT=1",
    "PASSWORD=«a»; ls",
    "mysql --password=«hunter2» db",
    "login --token «abc123» --verbose",
    "aws configure set aws_secret_access_key «wJalr/K7» --profile x",
    "npm config set //a.test/:_authToken «abc123»",
    "STRIPE_KEY=«hunter2hunter2» make",
    "mysql -u root -p«hunter2» db",
    "sshpass -p '«hunter2»' ssh -p 22 host",
    "docker login -u me -p «hunter2» a.test",
    "curl -H 'Cookie: «session=abc»' a.test",
    "password: «hunter2»\r\nuser: me",
    "{\"password\": \"«hun\\\"ter2»\", \"user\": \"me\"}",
    "{\\\"client_secret\\\":\\\"«abc123»\\\"}",
    "config['api_key'] = '«abc123»'",
    "const API_KEY: &'static str = \"«abc123»\";",
    "password: str = '«hunter2»'",
    "#define API_TOKEN \"«abc123»\"",
    "<password>«hunter2»</password>",
    "password =\r\n    \"«hunter2»\"",
    "password: |\n  «abcd1234»",
    "- name: DB_PASSWORD\n  value: «hunter2»",
    "https://a.test/?access_token=«abc123»&page=2",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n«b3BlbnNzaC1rZXktdjEAAAAABG5vbmUAAAAE\nAAAA==»\n-----END OPENSSH PRIVATE KEY-----\nls",
    "printf '-----BEGIN RSA PRIVATE KEY-----\\n«MIIEowIBAAKCAQEAabcdefghijklmnop\\nAQAB»\\n-----END RSA PRIVATE KEY-----'",
    "-----BEGIN PRIVATE KEY-----\n«MIIEowIBAAKCAQEAabcdefghijklmnop»\nrm -rf /\n-----END PRIVATE KEY-----",
];

const EVERYDAY: &[&str] = &[
    "git commit -m 'fix the token parser'",
    "git checkout 3f786850e387550fdab836ed7e6dc881de23001b",
    "cargo test task-runner-with-a-long-name sk-learn",
    "npm_config_registry=https://a.test npm ci",
    "API_TOKEN=$API_TOKEN make",
    "export GH_TOKEN=\"$(gh auth token)\"",
    "curl -H \"Authorization: Bearer ${TOKEN}\" a.test",
    "PASSWORD= make",
    "max_tokens=100 tokenizer=bpe",
    "if password == other { token::parse(x) }",
    "let token = next_token();",
    "${API_TOKEN:-}",
    "docker run -u 1000:1000 image",
    "git push -u origin main",
    "docker login --password-stdin",
    "SORT_KEY=name SSH_KEY=~/.ssh/id_ed25519 make",
    "mysql -p db; mkdir -pv a; docker run -p 80:80 mysql",
    "git commit -m 'set token expiry'",
    "ssh://git@a.test:22/r.git https://a.test:8080/a@b",
    "git@a.test:me/r.git",
    "use_token: true",
    "grep -r 'password:' src; ls",
    "grep -n \"API_TOKEN=\" .env.example \"other file\"",
    "-----BEGIN CERTIFICATE-----\nMIIEowIBAAKCAQEAabcdefghijklmnop\n-----END CERTIFICATE-----",
    "the Bearer of bad news",
    "echo password: |\n shutdown now",
];

fn plain(marked: &str) -> String {
    marked.replace(['«', '»'], "")
}

fn expected(marked: &str) -> String {
    let parts = marked.split(['«', '»']).enumerate();
    parts.map(|(index, part)| if index % 2 == 1 { MASK } else { part }).collect()
}

#[test]
fn secrets_are_replaced_and_everyday_text_is_not() {
    let rows: Vec<_> =
        SECRETS.iter().chain(EVERYDAY).map(|marked| (plain(marked), expected(marked))).collect();
    table(&rows, |text| mask::text(text).into_owned());
}

#[test]
fn prose_keeps_its_words_and_loses_its_secrets() {
    let marked = [
        "the token: header must be lower case.",
        "send Authorization: Bearer prefix first",
        "a field password: string",
        "staging has password: «swordfish» for now",
        "use token: «abc123» or API_TOKEN=«word»",
    ];
    table(&marked.map(|it| (plain(it), expected(it))), |text| mask::prose(text).into_owned());
}

#[test]
fn json_is_masked_by_its_keys_too() {
    let other = TOKEN.replace('0', "9");
    let value = json!({
        "password": "two words", "pin_token": 1234, "token": "$TOKEN", "max_tokens": 5,
        "argv": ["--token", "abc", "--all", "token", "x"], "env": {"name": "API_KEY", "value": "abc"},
        "headers": [{"Authorization": "Bearer abc"}], "keys": {TOKEN: 1, other: 2},
    });
    let masked = json!({
        "password": MASK, "pin_token": MASK, "token": "$TOKEN", "max_tokens": 5,
        "argv": ["--token", MASK, "--all", "token", "x"], "env": {"name": "API_KEY", "value": MASK},
        "headers": [{"Authorization": "Bearer <redacted>"}], "keys": {"<redacted>-0": 1, "<redacted>-1": 2},
    });
    assert_eq!(mask::value(&value).as_ref(), Some(&masked));
    assert_eq!(mask::value(&masked), None);
}

#[test]
fn text_made_of_near_misses_is_scanned_once() {
    for piece in [
        "token=$",
        "a://",
        "eyJ.",
        "SG.",
        "-",
        "-u ",
        "-u=",
        "-----BEGIN PRIVATE KEY-----",
        "token:\"",
        "a://b:",
        "password=${",
    ] {
        let text = piece.repeat(100_000 / piece.len());
        assert!(mask::text(&text).len() < 4 * text.len());
    }
}

fn fragments() -> impl Strategy<Value = String> {
    let fragments = "token,PASSWORD,Authorization,Bearer,--token,-u,=,:,://,@,/,\",',\\,\\\",\\n,$,$(,`,;,&,(,],.,-,é,😀,a,abc1, , ,\n,\
        eyJ,sk-,npm_,0123456789abcdefghijklmn,-----BEGIN PRIVATE KEY-----,-----END ";
    prop::collection::vec(select(fragments.split(',').collect::<Vec<_>>()), 0..12)
        .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn masking_twice_changes_nothing_more(text in prop_oneof![9 => fragments(), 1 => ".*"]) {
        let once = mask::text(&text);
        prop_assert_eq!(mask::text(&once), &*once);
    }

    #[test]
    fn only_the_secret_is_replaced_whatever_lines_stand_around_it(
        lines in prop::collection::vec(select([SECRETS, EVERYDAY].concat()), 1..4),
    ) {
        let marked = lines.join("\n");
        prop_assert_eq!(mask::text(&plain(&marked)).into_owned(), expected(&marked));
    }

    #[test]
    fn a_token_is_found_after_any_text(before in fragments(), after in fragments()) {
        let text = format!("{before} {TOKEN} {after}");
        prop_assert!(!mask::text(&text).contains(&TOKEN[4..]));
    }
}
