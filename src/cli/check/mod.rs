//! `check`: renders cases and compares their frames with goldens.

mod cases;
mod copies;
mod options;
mod session;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{ArgGroup, ArgMatches, Args, Command};
use rtt_render::golden::{Report, Status, find_orphans, remove_orphan};
use rtt_render::memory;

use self::cases::{Case, CaseArgs, Cases, ChoiceArgs};
use self::copies::CopyArgs;
use self::options::OptionList;
use self::session::Session;
use super::settings::{DeviceArg, RunArgs};
use super::verdicts::ReportArgs;
use super::{EXIT_CODES, LAYOUT, console};

const EXAMPLES: &str = "\
Examples:
  rtt-render check scene.toml --frames 3 --golden goldens/ --update
  rtt-render check scene.toml --frames 3 --golden goldens/
  rtt-render check --suite rtt-tests.toml --report report/";

/// The options that a command to accept a failure leaves out.
const THIS_RUN_ONLY: [&str; 11] =
    ["filter", "case", "shard", "prune", "report", "diff", "json", "out", "quality", "resume", "quiet"];

#[derive(Args)]
#[command(before_help = EXAMPLES, after_help = EXIT_CODES, help_template = LAYOUT)]
#[command(group = ArgGroup::new("updating").args(["update", "update_all"]).multiple(true))]
#[command(mut_arg("bit_depth", |depth| depth.help_heading("Goldens")))]
#[command(mut_arg("quality", |quality| quality.help_heading("Output")))]
pub struct CheckArgs {
    /// A file of named cases, in place of one input
    #[arg(long, value_name = "FILE", conflicts_with = "input", help_heading = "Choosing cases")]
    suite: Option<PathBuf>,
    #[command(flatten)]
    choice: ChoiceArgs,
    /// Print the names of the chosen cases, and run none
    #[arg(long, requires = "suite", help_heading = "Choosing cases")]
    list: bool,
    /// Write the goldens that are missing or that fail
    #[arg(long, help_heading = "Goldens")]
    update: bool,
    /// Write every golden, even one that passes
    #[arg(long, help_heading = "Goldens")]
    update_all: bool,
    /// Write goldens for this driver alone, and leave the shared ones
    #[arg(long, requires = "updating", help_heading = "Goldens")]
    per_driver: bool,
    /// Remove the goldens that no case uses, after a run of everything
    #[arg(long, help_heading = "Goldens")]
    prune: bool,
    #[command(flatten)]
    case: CaseArgs,
    #[command(flatten)]
    reports: ReportArgs,
    #[command(flatten)]
    copies: CopyArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    device: DeviceArg,
}

/// `matches` is what `args` was made from.
pub fn run(args: &CheckArgs, matches: &ArgMatches) -> Result<ExitCode> {
    memory::prepare_heap();
    let cases = match &args.suite {
        Some(path) => Cases::of_suite(path, &args.case, &args.choice, matches)?,
        None => Cases::single(&args.case, &args.choice)?,
    };
    if args.list {
        return console::finish_with(cases.chosen.iter().map(|case| &*case.name).collect::<Vec<_>>().join("\n"));
    }
    ensure!(
        cases.complete || !args.prune,
        "--prune needs a run of everything, or goldens in use would look orphaned; leave out whatever picks cases or frames"
    );
    let command = CheckArgs::augment_args(Command::new("check"));
    let repeated = OptionList::typed(&command, matches).without(&THIS_RUN_ONLY);
    let findings = Session::new(args, &cases, repeated.words().cloned().collect())?.run()?;

    let mut report = Report::new("rtt-render check", findings.entries);
    report.driver = findings.driver;
    if let Some((home, depth)) = cases.home.as_ref().filter(|_| cases.complete) {
        let goldens = cases.chosen.iter().flat_map(Case::golden_paths);
        report.orphans = find_orphans(home, *depth, goldens.chain(findings.inputs))?;
        if args.prune {
            prune(home, &mut report)?;
        }
    }
    args.reports.finish(&report, args.run.quiet)
}

fn prune(home: &Path, report: &mut Report) -> Result<()> {
    if report.count(Status::Error) + report.count(Status::Unrendered) > 0 {
        console::warn(["no orphan was removed, because a case could not be checked"]);
        return Ok(());
    }
    for orphan in std::mem::take(&mut report.orphans) {
        if remove_orphan(home, &orphan)? {
            console::note(format!("Removed {}", orphan.display()));
        } else {
            console::warn([format!("{} stays, because check did not write it", orphan.display())]);
            report.orphans.push(orphan);
        }
    }
    Ok(())
}
