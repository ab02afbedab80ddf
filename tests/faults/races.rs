//! Events that race with reloads and with a held lock.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use crate::common::flows::guard;
use crate::common::{Dir, NAV, Serve};

/// Two workspace flows and a global one, which all give the same note.
fn save(project: &Dir, round: usize) {
    let flow = |name| guard(name, "probe", "deny", ["<even>", "<odd>"][round % 2]);
    ["first", "second"].into_iter().for_each(|name| project.flow(name, &flow(name)));
    project.global_flow("global", &flow("global"));
}

/// `NAV_RELOADS` sets their number.
#[test]
fn no_event_sees_a_mixture_a_gap_or_a_set_that_was_replaced() {
    let reloads = std::env::var("NAV_RELOADS").map_or(40, |count| count.parse().unwrap());
    let project = Dir::project();
    save(&project, 0);
    project.activate();
    let (begun, ended, is_over) =
        (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
    let check = |judge: &mut dyn FnMut() -> String| {
        let settled = ended.load(SeqCst);
        let notes = judge();
        let counts = ["<even>", "<odd>"].map(|note| notes.matches(note).count());
        assert!(counts == [3, 0] || counts == [0, 3], "{notes}");
        if begun.load(SeqCst) == settled {
            assert_eq!(counts[settled % 2], 3, "after reload {settled}: {notes}");
        }
    };
    let hook = || project.bash("probe").reason().to_owned();
    let served =
        |serve: &mut Serve| serve.bash("probe")["note"].as_str().unwrap_or_default().to_owned();
    std::thread::scope(|scope| {
        for number in 0..16 {
            let (project, is_over) = (&project, &is_over);
            scope.spawn(move || {
                let mut serve = (number % 2 == 0).then(|| Serve::start(project));
                while !is_over.load(SeqCst) {
                    check(&mut || serve.as_mut().map_or_else(hook, served));
                    std::thread::sleep(std::time::Duration::from_millis(20));
                }
            });
        }
        let reloading = scope.spawn(|| {
            let mut serve = Serve::start(&project);
            for round in 1..=reloads {
                save(&project, round);
                begun.store(round, SeqCst);
                project.activate();
                ended.store(round, SeqCst);
                check(&mut || served(&mut serve));
                check(&mut { hook });
            }
        });
        let result = reloading.join();
        is_over.store(true, SeqCst);
        result.unwrap();
    });
}

#[test]
fn a_held_lock_delays_no_verdict_and_a_writer_says_what_it_waits_for() {
    let project = Dir::project();
    save(&project, 0);
    project.activate();
    let lock = std::fs::File::open(project.state().join("lock")).unwrap();
    lock.lock().unwrap();
    let mut revoke = project
        .command(NAV)
        .args(["flows", "revoke"])
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut said = String::new();
    BufReader::new(revoke.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
    assert!(said.contains("Waiting") && said.contains("nav/lock"), "{said}");
    project.bash("probe").denies("[nav flow first]");
    project.bash("ls").is_silent();
    project.nav(&["flows", "status"]).succeeds();

    lock.unlock().unwrap();
    assert!(revoke.wait().unwrap().success());
    assert!(!project.bash("probe").reason().contains("[nav flow first]"));
}
