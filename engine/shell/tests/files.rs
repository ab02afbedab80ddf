//! Which files a script names.

use nav_shell::File;

use crate::parse;

/// Paths relative to the workspace, with `>` before those written.
fn shown(files: &[File]) -> String {
    let show = |file: &File| {
        let path = file.path.trim_prefix("/home/u/repo/");
        format!("{}{path}", if file.written { ">" } else { "" })
    };
    files.iter().map(show).collect::<Vec<_>>().join(" ")
}

#[test]
fn redirections_and_operands_are_named() {
    let wrong: Vec<_> = [
        ("echo .env >> .gitignore", ">.gitignore"),
        ("x <a >b 2>>c &>d >|e <>f >&g", "a >b >c >d >e >f >g"),
        ("x >/dev/null 2>&1 <&- <<<a > >(y) >/dev/sda", ">/dev/sda"),
        ("> a; { x; } > b; cat b", ">a >b"),
        ("cd d && sudo cat a - ../b ~/c", "/home/u/c b d/a"),
        ("env -C d cat a > b", ">b d/a"),
        ("head -n 5 a; tail -f -n+2 b; less +G c", "a b c"),
        ("grep -rn -A 3 .env a --include '*.rs'", "*.rs a"),
        ("grep -e .env a; grep -f b c; rg -g '*.rs' -g '!d/e' .env", "*.rs a b c"),
        ("sed -n 1p a; sed -Ei.bak s/x/y/ b; sed -i '' -e p c; sed --in-pl p d", "a >b >c >d"),
        ("awk -F , -v x=1 '{print}' y=2 a; awk -i inplace 1 b; awk n=1 c", "a >b c"),
        ("sed '' a; sed -i '' s/x/y/ b; yq e .x e; awk 'n==1' c", "a >b c e"),
        ("python3.12 -u a x; python3.12 -m b c", "a"),
        ("git checkout HEAD~1 a; git checkout --ours b; git checkout -b c origin/c", ">a >b"),
        ("git clean -fd a; git clean -n b; git stash push -m c -- d; git stash pop", ">a >d"),
        ("git log ..main; git diff ../a", "/home/u/a"),
        ("perl -pi -e s/x/y/ a; perl -Mstrict -ne print b", ">a b"),
        ("jq -r --arg k v --slurpfile s a .env b; yq -i .x c", "a b >c"),
        ("cp a b", "a >b"),
        ("cp -r x/a d/", ">d >d/a x/a"),
        ("cp -t d a", "a >d >d/a"),
        ("mv a b d", ">a >b >d >d/a >d/b"),
        ("ln -s a b; install -m 755 c d; install -d e", "a >b c >d >e"),
        ("rsync -a --exclude x a host:b; scp -i key host:c d/", "a >d >d/c"),
        ("x | tee -a a; rm -rf -- -b; mkdir -m 700 c; truncate -s 0 d", ">-b >a >c >d"),
        ("chmod 600 a; chmod -x b; chown -R u:g c; touch -r d e", ">a >b >c d >e"),
        ("dd if=a of=~/b bs=1M", ">/home/u/b a"),
        ("source a x; . b; bash -e c x; python3 d x; python3 -c x y", "a b c d"),
        ("sort -k 2 -o a b; uniq c d; base64 -w 0 e; xxd f", ">a b c >d e f"),
        ("tar czf a -C d b; tar -xf c -C e", ">a c d/b >e"),
        ("curl -sSo a -T b -d @c -F 'f=@d;type=x' -d e u@f", ">a b c d"),
        ("wget -qO a u; wget -O- u", ">a"),
        ("git -C d rm a; git mv b c; git rm --cached e; git add f", ">b >c >d/a f"),
        ("git checkout main -- a; git restore b; git restore --staged c", ">a >b"),
        ("git show HEAD:a; git diff main .b; git commit -m .env; git grep .env", ".b a"),
        ("find d -name a -delete; find e -name b -exec cat {} +; find f", ">d/a e/b"),
        ("vim +3 a; gzip b; gzip -c c", ">a >b c"),
        ("cat {a,b}.txt <(x); y | xargs cat; ls .env", "a.txt b.txt"),
    ]
    .into_iter()
    .map(|(text, expected)| (text, expected, shown(parse(text).files())))
    .filter(|(_, expected, found)| expected != found)
    .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn only_unquoted_wildcards_make_a_glob() {
    let glob = |text| parse(text).files()[0].glob.clone();
    assert_eq!(glob("cat .env*").unwrap(), "/home/u/repo/.env*");
    assert_eq!(glob("cd '[a]'; cat '?'/*").unwrap(), "/home/u/repo/\\[a]/\\?/*");
    assert_eq!(glob("cat '.env*'"), None);
    assert_eq!(glob("cat a["), None);
}

#[test]
fn the_disk_settles_globs_and_destinations() {
    let list = |dir: &str| {
        let names: &[&str] = match dir {
            "/home/u/repo" => &[".env", "a", "d"],
            "/home/u/repo/d" => &["x.rs"],
            _ => return None,
        };
        Some(names.iter().map(|name| (*name).to_owned()).collect())
    };
    for (text, expected) in [
        ("cat .e*", ".e* .env"),
        ("cat *", "* a d"),
        ("rm */*.rs", ">*/*.rs >d/x.rs"),
        ("rm */x.rs */none", ">*/none >*/x.rs >d/x.rs"),
        ("cp a d", "a >d >d/a"),
        ("cp a b", "a >b"),
        ("git checkout a", ">a"),
        ("git checkout d/x.rs b", ">b >d/x.rs"),
        ("git checkout main", ""),
        ("git checkout d -- a", ">a"),
        ("git checkout -b a d", ""),
    ] {
        assert_eq!(shown(&parse(text).files_on_disk(list)), expected, "{text}");
    }
}
