use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use nav_engine::diagnostic::Code;
use nav_engine::record::Record;
use nav_engine::set::flow_name;
use nav_engine::{Diagnostic, Flow, Set};
use nav_store::sources::Saved;
use nav_store::sources::navigator::Config;
use nav_store::strays;
use serde::Serialize;

use crate::context::Context;
use crate::error::{CommandError, Exit, Result};
use crate::host::builtins;
use crate::host::gates::Gates;
use crate::testing::{Judged, TESTS, TestFile, judge};
use crate::ui::{Text, Tone, Ui, count, record};

/// Run the cases in .withnav/tests against the saved flows; needs no trust or provider
#[derive(clap::Args)]
pub struct Args {
    /// Test files, or folders of them [default: .withnav/tests]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Report {
    passed: usize,
    failed: usize,
    cases: Vec<Row>,
    /// Mistakes in the flows or the test files.
    diagnostics: Vec<Diagnostic>,
    untaken_ports: Vec<Port>,
}

#[derive(Serialize)]
struct Row {
    file: String,
    line: usize,
    name: String,
    passed: bool,
    verdict: String,
    failures: Vec<String>,
    remarks: Vec<String>,
    #[serde(skip)]
    runs: Vec<Record>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Port {
    flow: String,
    node: String,
    port: String,
}

pub fn run(ui: &Ui, context: &Context, args: &Args) -> Result {
    let (saved, mut report) = (context.saved(), Report::default());
    for diagnostic in &saved.diagnostics {
        let source = saved.files.get(&diagnostic.file).map_or(&[][..], Vec::as_slice);
        let file = context.shown(&context.workspace().root.join(&diagnostic.file));
        report.refuse(ui, args, source, Diagnostic { file, ..diagnostic.clone() });
    }
    if saved.is_valid() {
        test(ui, context, args, &saved, &mut report)?;
    }
    report.passed = report.cases.iter().filter(|case| case.passed).count();
    report.failed = report.cases.len() - report.passed;
    if args.json {
        ui.json(&report)?;
    } else {
        print(ui, &report);
    }
    match (report.diagnostics.len(), report.failed) {
        (0, 0) if report.cases.is_empty() => Err(CommandError::failed("found no test files")
            .advise(format!(
                "write a [[case]] with `name`, `command` and `verdict` in {TESTS}/NAME.toml"
            ))),
        (0, 0) => Ok(()),
        (0, _) => Err(CommandError::silent(Exit::Failed)),
        (mistakes, _) => Err(CommandError::failed(format!("found {}", count(mistakes, "mistake")))),
    }
}

/// The global set is left out, since it differs from one machine to the next.
fn test(ui: &Ui, context: &Context, args: &Args, saved: &Set, report: &mut Report) -> Result {
    let builtins = builtins::set(&context.catalogue);
    let config = Config::of_files(&saved.files);
    let gates = Gates::of_config(config.clone());
    let (config, on) =
        (config.unwrap_or_default(), |flow: &&Flow| gates.why_off(&flow.name).is_none());
    let by_name: BTreeMap<&str, &Flow> =
        builtins.flows().filter(on).chain(saved.flows()).map(|flow| (&*flow.name, flow)).collect();
    let flows: Vec<&Flow> = by_name.into_values().collect();
    let mut taken = BTreeSet::new();
    for found in find(context, args)? {
        let shown = |name: &str| context.shown(&found.base.join(name));
        for refusal in &found.refused {
            report.refuse(
                ui,
                args,
                &[],
                Diagnostic { file: shown(&refusal.file), ..refusal.clone() },
            );
        }
        for (name, bytes) in found.files.iter().filter(|(name, _)| flow_name(name).is_some()) {
            let file = shown(name);
            let read = TestFile::read(&file, bytes, &[saved, &builtins], &context.catalogue);
            let cases = read.map(|read| read.cases).unwrap_or_else(|mistakes| {
                mistakes.into_iter().for_each(|mistake| report.refuse(ui, args, bytes, mistake));
                Vec::new()
            });
            for (line, case) in cases {
                let Judged { verdict, failures, remarks, ports, runs } =
                    judge(&case, &flows, &config);
                taken.extend(ports.into_iter().map(|(flow, node, port)| Port {
                    flow: flow.into(),
                    node,
                    port,
                }));
                let (file, name, passed) = (file.clone(), case.name, failures.is_empty());
                report.cases.push(Row {
                    file,
                    line,
                    name,
                    passed,
                    verdict,
                    failures,
                    remarks,
                    runs,
                });
            }
        }
    }
    for flow in saved.flows().filter(|flow| flow.enabled) {
        let ports = flow.ports().map(|(node, port)| Port {
            flow: flow.name.clone(),
            node: node.to_owned(),
            port: port.to_owned(),
        });
        report.untaken_ports.extend(ports.filter(|port| !taken.contains(port)));
    }
    Ok(())
}

fn find(context: &Context, args: &Args) -> Result<Vec<Saved>> {
    let folder = |path: PathBuf| {
        let mut found = Saved::loose(&path, None, None);
        let why = format!("the file is not read: tests are {}/NAME.toml", context.shown(&path));
        let refuse =
            |stray: &PathBuf| Diagnostic::in_file(&stray.to_string_lossy(), Code::Schema, &why);
        found.refused.extend(strays::under(&path, &found.files).iter().map(refuse));
        found
    };
    if args.paths.is_empty() {
        return Ok(vec![folder(context.workspace().root.join(TESTS))]);
    }
    let named = |given: &PathBuf| {
        let path = context.dir.join(given);
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match path.parent().filter(|_| flow_name(&name).is_some()) {
            _ if path.is_dir() => Ok(folder(path)),
            Some(parent) => Ok(Saved::loose(parent, Some(&name), None)),
            None => Err(CommandError::failed(format!(
                "{} is neither a folder nor a .toml file",
                given.display()
            ))),
        }
    };
    args.paths.iter().map(named).collect()
}

impl Report {
    fn refuse(&mut self, ui: &Ui, args: &Args, source: &[u8], diagnostic: Diagnostic) {
        if !args.json {
            ui.diagnostic(&diagnostic.file, source, &diagnostic);
        }
        self.diagnostics.push(diagnostic);
    }
}

fn print(ui: &Ui, report: &Report) {
    if report.cases.is_empty() {
        return;
    }
    for case in &report.cases {
        let mark = if case.passed { Tone::Good.paint("ok    ") } else { Tone::Bad.paint("FAILED") };
        let place = (!case.passed).then(|| format!(" ({}:{})", case.file, case.line));
        ui.say(mark + " " + &case.name + Tone::Faint.paint(place.unwrap_or_default()));
        let failures = case.failures.iter().map(Text::from);
        let remarks = case.remarks.iter().map(|remark| Tone::Caution.paint(remark));
        let runs = case.runs.iter().flat_map(|run| {
            std::iter::once(Tone::Heading.paint(&run.flow_name)).chain(record::path(run))
        });
        failures.chain(remarks).chain(runs).for_each(|line| ui.say(Text::from("       ") + line));
    }
    ui.say("");
    if !report.untaken_ports.is_empty() {
        ui.say(Tone::Caution.paint("Ports that no case took:"));
    }
    for ports in report.untaken_ports.chunk_by(|a, b| a.flow == b.flow) {
        let names: Vec<_> = ports.iter().map(|it| format!("{}.{}", it.node, it.port)).collect();
        ui.say(format!("  {}: {}", ports[0].flow, names.join(", ")));
    }
    let tone = if report.failed == 0 { Tone::Good } else { Tone::Bad };
    ui.say(tone.paint(format!("{} passed, {} failed.", report.passed, report.failed)));
}
