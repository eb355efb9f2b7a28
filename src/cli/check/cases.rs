//! The cases that `check` runs: the one on the command line, or a suite's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::{ArgMatches, Args, Command};
use globset::Glob;
use serde::{Deserialize, Serialize};

use crate::cli::verdicts::chosen_pictures;
use crate::diagnostic::suggest;
use crate::files::{Guard, extension_of};
use crate::golden::{Check, Evidence, Goldens, Setting, Suite, ToleranceOptions, Update};
use crate::job::{Job, Keys, Render};
use crate::sink::{Destination, Encoding, Format};
use crate::timeline::Shard;

/// The options that are for a whole run, and no keys of a suite.
const OF_THE_RUN: [&str; 3] = ["out", "resume", "shard"];

/// The options of one case, as flags or as keys.
#[derive(Args, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CaseOptions {
    #[command(flatten)]
    #[serde(flatten)]
    pub job: Job,
    /// The folder of goldens, or the golden of a single frame
    #[arg(long, value_name = "DIR", help_heading = "Goldens")]
    #[serde(with = "crate::json::paths")]
    pub golden: Option<PathBuf>,
    /// Write a golden even if it is fully transparent
    #[arg(long, help_heading = "Goldens")]
    allow_blank: bool,
    #[command(flatten)]
    #[serde(flatten)]
    tolerance: ToleranceOptions,
}

impl CaseOptions {
    pub fn command() -> Command {
        let mut command = Self::augment_args(Command::new("case").disable_help_flag(true));
        command.build();
        command
    }
}

#[derive(Args)]
#[command(next_help_heading = "Choosing cases")]
pub struct ChoiceArgs {
    /// Run the cases whose names hold this text, or match this glob (repeatable)
    #[arg(long, value_name = "TEXT", requires = "suite")]
    filter: Vec<String>,
    /// Run the case with exactly this name (repeatable)
    #[arg(long, value_name = "NAME", requires = "suite")]
    case: Vec<String>,
    /// Check or update only the picture that results give this name, such as cube/frame_0002.png (repeatable)
    #[arg(long, value_name = "NAME")]
    pub picture: Vec<PathBuf>,
}

pub struct Case {
    /// Empty for the one on the command line.
    pub name: String,
    pub job: Job,
    pub goldens: Goldens,
    allow_blank: bool,
    tolerance: ToleranceOptions,
    /// The frames that are checked, if not all. The others are still drawn, since a turntable depends on their count.
    only: Option<BTreeSet<u32>>,
}

/// What all the cases of a run share.
#[derive(Default)]
pub struct Policy {
    pub update: Update,
    pub per_driver: bool,
    pub evidence: Evidence,
}

impl Case {
    pub fn new(name: &str, options: &CaseOptions, golden: &Path) -> Result<Self> {
        let mut job = Job { frames: options.job.frames.or(Some(1)), ..options.job.clone() };
        let goldens = Goldens::at(golden, job.encoding.format.unwrap_or(Format::Png));
        job.encoding.format = Some(match extension_of(&goldens.path(0)).parse() {
            Ok(format) if Goldens::FORMATS.contains(&format) => format,
            // A golden in another format can be read, though not written.
            _ if matches!(goldens, Goldens::File(_)) => Format::Png,
            _ => bail!("goldens must be lossless pictures; use --format png, webp or exr"),
        });
        ensure!(
            job.frames == Some(1) || matches!(goldens, Goldens::Frames(..)),
            "{} holds one frame; give a folder for the goldens of several",
            golden.display()
        );
        let precision = Destination::new(None, &Encoding { quality: None, ..job.encoding }, 1)?.precision();
        // A folder takes the goldens' format, and anything else the one that it is named for.
        match job.out.take() {
            None => job.encoding.quality = None,
            Some(out) if is_folder(&out) => job.out = Some(out.join(name).join("")),
            Some(out) => {
                ensure!(name.is_empty(), "--out {} is not a folder, which a suite needs", out.display());
                (job.out, job.encoding.format) = (Some(out), None);
            }
        }
        ensure!(
            job.validate()?.precision() == precision,
            "--out and the goldens share their frames, so both must be exr or neither; change one of them"
        );
        Ok(Self {
            name: name.to_owned(),
            job,
            goldens,
            allow_blank: options.allow_blank,
            tolerance: options.tolerance.clone(),
            only: None,
        })
    }

    pub fn golden_paths(&self) -> impl Iterator<Item = PathBuf> {
        self.job.own_frames().map(|frame| self.goldens.path(frame))
    }

    /// Each frame, and the name that results give it.
    fn pictures(&self) -> impl Iterator<Item = (u32, PathBuf)> {
        self.job.own_frames().map(|frame| (frame, self.goldens.picture_name(&self.name, frame)))
    }

    pub fn task(&self, &Policy { update, per_driver, ref evidence }: &Policy) -> Render {
        let (name, goldens, tolerance) = (self.name.clone(), self.goldens.clone(), self.tolerance.clone());
        let check = Check {
            name,
            goldens,
            tolerance,
            only: self.only.clone(),
            update,
            per_driver,
            allow_blank: self.allow_blank,
            evidence: evidence.so_far(),
        };
        Render { check: Some(check), ..Render::of(self.job.clone()) }
    }
}

fn is_folder(out: &Path) -> bool {
    out.is_dir() || out.as_os_str().as_encoded_bytes().ends_with(b"/") || extension_of(out).parse::<Format>().is_err()
}

/// The cases of one run.
pub struct Cases {
    pub chosen: Vec<Case>,
    /// The others of their suite.
    pub left_out: Vec<Case>,
    /// The folder that holds their goldens, and how deep in it they lie.
    pub home: Option<(PathBuf, usize)>,
    /// Whether nothing was left out, so that a golden which no case uses is an orphan.
    pub complete: bool,
}

impl Cases {
    pub fn single(options: &CaseOptions) -> Result<Self> {
        let golden =
            options.golden.as_ref().context("there is nothing to compare with; give --golden DIR or --suite FILE")?;
        let (case, shard) = (Case::new("", options, golden)?, options.job.shard.unwrap_or_default());
        ensure!(
            case.job.own_frames().next().is_some(),
            "nothing was compared: shard {shard} holds no frame; use fewer shards"
        );
        let home = matches!(case.goldens, Goldens::Frames(..)).then(|| (golden.clone(), 1));
        Ok(Self {
            home,
            complete: shard == Shard::WHOLE && case.job.start == 0,
            chosen: vec![case],
            left_out: Vec::new(),
        })
    }

    /// Keeps only the pictures with these names, if there are any.
    pub fn narrowed_to(mut self, names: &[PathBuf]) -> Result<Self> {
        if names.is_empty() {
            return Ok(self);
        }
        let wanted = chosen_pictures(names, self.chosen.iter().flat_map(Case::pictures).map(|(_, name)| name))?;
        for mut case in std::mem::take(&mut self.chosen) {
            let only: BTreeSet<_> =
                case.pictures().filter(|(_, name)| wanted.contains(name)).map(|(frame, _)| frame).collect();
            let list = if only.is_empty() { &mut self.left_out } else { &mut self.chosen };
            case.only = Some(only);
            list.push(case);
        }
        Ok(Self { complete: false, ..self })
    }

    /// Refuses frames and heat maps that would land on the golden of any case.
    pub fn spare_goldens(&self, evidence: &Evidence) -> Result<()> {
        let guard = Guard::of(self.chosen.iter().chain(&self.left_out).flat_map(Case::golden_paths));
        self.chosen.iter().try_for_each(|case| {
            let frames = case.job.out.is_some().then(|| case.job.destination()).transpose()?;
            let heat_maps = case.pictures().filter_map(|(_, name)| evidence.heat_map_path(&name));
            let frames = frames.into_iter().flat_map(|frames| frames.files(case.job.own_frames()));
            frames.chain(heat_maps).try_for_each(|path| guard.check(&path))
        })
    }

    /// Every case is parsed, chosen or not, so that each shard finds the same faults in the file.
    pub fn of_suite(path: &Path, options: &CaseOptions, choice: &ChoiceArgs, matches: &ArgMatches) -> Result<Self> {
        let (suite, command) = (Suite::load(path)?, CaseOptions::command());
        let home = options.golden.as_ref().unwrap_or(&suite.golden);
        let typed = Keys::new(&command, &["golden", "shard"]).typed(matches, options)?;
        let defaults = keys_of(&suite.defaults, &suite, &command)?;
        let cases = suite.cases.iter().map(|case| {
            let own = keys_of(&case.settings, &suite, &command)?;
            let options: CaseOptions = defaults.overridden_by(&own).overridden_by(&typed).parse()?;
            // The slash keeps a case that is named after a picture a folder.
            let golden = options.golden.clone().unwrap_or_else(|| home.join(&case.name).join(""));
            Case::new(&case.name, &options, &golden).map_err(|error| case.location.error(format!("{error:#}")))
        });
        let shard = options.job.shard.unwrap_or_default();
        let [chosen, left_out] = choice.choose(cases.collect::<Result<_>>()?, shard)?;
        let is_everything = choice.filter.is_empty() && choice.case.is_empty() && shard == Shard::WHOLE;
        let complete = is_everything && !typed.has_any(&["frames", "start", "format"]);
        Ok(Self { chosen, left_out, home: Some((home.clone(), usize::MAX)), complete })
    }
}

fn keys_of<'a>(settings: &'a [Setting], suite: &Suite, command: &'a Command) -> Result<Keys<'a>> {
    let mut keys = Keys::new(command, &OF_THE_RUN);
    for Setting { option, value, location } in settings {
        keys.add(option, value, Some(location), &|path| suite.resolve(path))?;
    }
    Ok(keys)
}

impl ChoiceArgs {
    /// The cases that are chosen, and the rest.
    fn choose(&self, cases: Vec<Case>, shard: Shard) -> Result<[Vec<Case>; 2]> {
        let names = || cases.iter().map(|case| case.name.as_str());
        let mut wanted = vec![self.filter.is_empty() && self.case.is_empty(); cases.len()];
        for name in &self.case {
            let found = names().position(|known| known == name);
            wanted[found.with_context(|| format!("no case is named `{name}`; {}", suggest(name, names())))?] = true;
        }
        for text in &self.filter {
            let pattern = text.contains(['*', '?', '[']).then(|| Glob::new(text)).transpose()?;
            let pattern = pattern.map(|glob| glob.compile_matcher());
            let matches = |name: &str| pattern.as_ref().map_or(name.contains(text), |glob| glob.is_match(name));
            ensure!(names().any(matches), "nothing was compared: no case matches `{text}`; --list shows their names");
            wanted.iter_mut().zip(names()).for_each(|(wanted, name)| *wanted |= matches(name));
        }
        let (mut chosen, mut rest, mut places) = (Vec::new(), Vec::new(), 0..);
        for (case, wanted) in cases.into_iter().zip(wanted) {
            let is_chosen = wanted && places.next().is_some_and(|place| shard.holds(place));
            if is_chosen { &mut chosen } else { &mut rest }.push(case);
        }
        ensure!(!chosen.is_empty(), "nothing was compared: shard {shard} holds no case; use fewer shards");
        Ok([chosen, rest])
    }
}
