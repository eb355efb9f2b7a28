//! `check`: renders cases and compares their frames with goldens.

mod cases;
mod session;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{ArgGroup, ArgMatches, Args, Command};

pub use self::cases::{Case, CaseOptions};
use self::cases::{Cases, ChoiceArgs, Policy};
use self::session::Session;
use super::accept::UpdateCommand;
use super::console::{self, FrameBar};
use super::running::{DeviceArgs, RunArgs};
use super::verdicts::{ReportArgs, keep_apart};
use super::{EXIT_CODES, LAYOUT};
use crate::files::Guard;
use crate::golden::{Report, Status, Update, find_orphans, remove_orphan};

const EXAMPLES: &str = "\
Examples:
  rtt-render check scene.toml --frames 3 --golden goldens/ --update
  rtt-render check scene.toml --frames 3 --golden goldens/
  rtt-render check --suite rtt-tests.toml --report report/";

#[derive(Args)]
#[command(before_help = EXAMPLES, after_help = EXIT_CODES, help_template = LAYOUT)]
#[command(group = ArgGroup::new("updating").args(["update", "update_all"]).multiple(true))]
#[command(mut_arg("bit_depth", |depth| depth.help_heading("Goldens")))]
#[command(mut_arg("format", |format| format.help_heading("Goldens").help("png, webp or exr goldens [default: png]")))]
#[command(mut_arg("frames", |frames| frames.help("How many frames to check [default: 1]")))]
#[command(mut_arg("out", |out| out
    .help("Write the frames too, as a render would. A suite needs a folder, and makes one in it for each case")))]
#[command(mut_arg("resume", |resume| resume
    .help("Keep the frames in --out that an earlier run with the same inputs and settings wrote. They are still compared")))]
#[command(mut_arg("shard", |shard| shard.help_heading("Choosing cases")
    .help("Run only part K, counted from 0, of N: of a suite's cases, or of one input's frames")))]
pub struct CheckArgs {
    #[command(flatten)]
    case: CaseOptions,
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
    reports: ReportArgs,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

/// `matches` is what `args` was made from.
pub fn run(args: &CheckArgs, matches: &ArgMatches) -> Result<ExitCode> {
    let (job, named) = (&args.case.job, Guard::of(args.case.job.named_files()).and(&args.suite));
    if !args.list {
        args.reports.withdraw(&named)?;
        args.reports.diff.iter().try_for_each(|diff| named.check(diff))?;
    }
    ensure!(
        job.out.as_ref().is_none_or(|out| out != "-" && out != "/dev/stdout"),
        "check prints its results on standard output; give --out a folder or a file"
    );
    let cases = match &args.suite {
        Some(path) => Cases::of_suite(path, &args.case, &args.choice, matches)?,
        None => Cases::single(&args.case)?,
    }
    .narrowed_to(&args.choice.picture)?;
    if args.list {
        return console::finish_with(cases.chosen.iter().map(|case| &*case.name).collect::<Vec<_>>().join("\n"));
    }
    ensure!(
        cases.complete || !args.prune,
        "--prune needs a run of everything, or goldens in use would look orphaned; leave out whatever picks cases or frames"
    );
    let places = cases.chosen.iter().map(|case| case.goldens.place());
    let goldens: Vec<_> = cases.home.iter().map(|(home, _)| home.as_path()).chain(places).collect();
    job.out.iter().try_for_each(|out| keep_apart("--out", out, &goldens))?;
    if job.resume && job.out.is_none() {
        console::warn(["--resume keeps the frames in --out, and there is none, so every frame is drawn"]);
    }
    let update = match (args.update_all, args.update) {
        (true, _) => Update::All,
        (_, true) => Update::Failing,
        _ => Update::Nothing,
    };
    let several = cases.chosen.iter().flat_map(Case::golden_paths).nth(1).is_some();
    let session = Session {
        pool: args.device.pool(args.run.cores())?,
        policy: Policy { update, per_driver: args.per_driver, evidence: args.reports.evidence(several, &goldens)? },
        cases: &cases,
        update: UpdateCommand::new(&CheckArgs::augment_args(Command::new("check")), matches),
        bar: FrameBar::new(args.run.quiet),
    };
    if job.out.is_some() || args.reports.diff.is_some() {
        cases.spare_goldens(&session.policy.evidence)?;
    }
    // One case's golden may be another's texture, which only loading that one shows.
    let updated = goldens.iter().copied().filter(|_| update != Update::Nothing);
    let may_replace = updated.chain(job.out.as_deref()).chain(args.reports.diff.as_deref()).any(Path::exists)
        || args.reports.report.as_deref().is_some_and(Report::would_replace);
    let guard = if may_replace && args.suite.is_some() { named.and(session.inputs()?) } else { named };
    let findings = session.run(&guard)?;
    let guard = guard.and(&findings.inputs);

    let mut report = Report::new("rtt-render check", findings.entries);
    report.driver = findings.driver;
    if let Some((home, depth)) = cases.home.as_ref().filter(|_| cases.complete && super::signals::exit_code().is_none())
    {
        let goldens = cases.chosen.iter().flat_map(Case::golden_paths);
        report.orphans = find_orphans(home, *depth, goldens.chain(findings.inputs))?;
        if args.prune {
            prune(home, &mut report)?;
        }
    }
    args.reports.finish(&report, &guard, args.run.quiet)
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
