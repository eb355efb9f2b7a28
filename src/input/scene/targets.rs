//! A scene's targets, and the output.

use std::collections::{BTreeMap, VecDeque};

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

use super::sampling::{dimension, with_sampling};
use super::syntax::Scene;
use crate::diagnostic::{Place, suggest};
use crate::frame::Size;
use crate::input::either::{Either, OrFlag, OrList, OrTable};
use crate::plan::{Attachment, AttachmentId, Builder, Dimension, Extent, Format, Sampler, Scalar, Storage, Target};
use crate::world::Wrap;

/// The name by which passes refer to the output.
pub const OUTPUT: &str = "output";
const MAX_MULTIPLE: f64 = 8.0;

with_sampling! {
    pub struct TargetSpec {
        /// [width, height] in pixels, or a multiple of the output's size such as 0.5.
        size: Option<OrList<f64, [u32; 2]>>,
        /// Whether each side is rounded up to a power of two.
        #[serde(default)]
        power_of_two: bool,
        /// One colour attachment, a list of them, or [] for none.
        color: Option<OrList<AttachmentSpec, Vec<AttachmentSpec>>>,
        /// The depth attachment, or false for none.
        depth: Option<OrFlag<AttachmentSpec>>,
        /// Whether eight stencil bits are packed with the depth.
        #[serde(default)]
        stencil: bool,
        /// More than one means multisampling.
        samples: Option<u32>,
        /// The layers of an array, or the slices of a 3D target.
        layers: Option<u32>,
        /// How many mip levels it has, which passes draw one by one.
        levels: Option<u32>,
    }
}

type AttachmentSpec = OrTable<Format, AttachmentTable>;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AttachmentTable {
    format: Option<Format>,
    /// By default it is a renderbuffer unless a pass samples it.
    storage: Option<Storage>,
    /// Another target, whose attachment this one shares.
    from: Option<String>,
}

pub struct SceneTarget {
    pub target: Target,
    pub sampler: Sampler,
}

/// How the output is drawn where the scene does not say.
pub struct OutputDefaults {
    pub format: Format,
    /// The supersampling factor, which targets that follow the output share.
    pub scale: u32,
}

pub fn lower_targets<'a>(
    scene: &'a Scene,
    root: Place,
    defaults: &OutputDefaults,
    builder: &mut Builder,
) -> Result<BTreeMap<&'a str, SceneTarget>> {
    let (output, at_output) = (&scene.output, root.key(OUTPUT));
    let is_resized = output.size.is_some() || output.power_of_two;
    at_output.require(!is_resized, "the output's size is the `size` at the top of the file; move it there")?;
    let is_taken = scene.targets.contains_key(OUTPUT);
    root.key("targets").key(OUTPUT).require(!is_taken, "`output` is taken; write [output], or choose another name")?;

    let named = scene.targets.iter().map(|(name, spec)| (name.as_str(), spec, root.key("targets").key(name)));
    let mut specs: VecDeque<_> = named.chain([(OUTPUT, output, at_output)]).collect();
    let mut targets = BTreeMap::new();
    loop {
        // A target that borrows an attachment waits for its lender.
        let is_ready = |spec: &TargetSpec| spec.lenders().all(|name| targets.contains_key(name));
        let next = specs.iter().position(|(_, spec, _)| is_ready(spec)).unwrap_or(0);
        let Some((name, spec, at)) = specs.swap_remove_front(next) else { break };
        at.require(!name.contains('.'), "a target's name cannot hold a dot, which picks an attachment; rename it")?;
        let shared = spec.template(builder.size(), defaults.scale, at)?;
        at.require(
            name != OUTPUT || !shared.has_parts(),
            "the output is one flat picture; draw layers and levels into a target",
        )?;
        let template = |label: String, format| Attachment { label, format, ..shared.clone() };
        let mut maker = Maker { builder, targets: &targets };

        let mut color = Vec::new();
        let usual = if name == OUTPUT { defaults.format } else { Format::Rgba8 };
        for (index, spec) in spec.colors().iter().enumerate() {
            let label = if index == 0 { format!("`{name}`") } else { format!("`{name}.color{index}`") };
            color.push(maker.attachment(Some(spec), template(label, usual), at.key("color").item(index))?);
        }
        if spec.color.is_none() {
            color.push(maker.attachment(None, template(format!("`{name}`"), usual), at)?);
        }
        let is_volume = matches!(shared.dimension, Dimension::Volume(_));
        let has_depth =
            spec.stencil || spec.depth.as_ref().map_or(!is_volume, |it| !matches!(it, Either::Other(false)));
        at.key("depth").require(!(has_depth && is_volume), "a 3D target can have no depth; leave it out")?;
        let usual = if spec.stencil { Format::Depth24Stencil8 } else { Format::Depth24 };
        let depth = has_depth
            .then(|| maker.attachment(spec.depth_spec(), template(format!("`{name}.depth`"), usual), at.key("depth")))
            .transpose()?;
        let mut sampling = spec.sampling();
        sampling.mipmaps |= shared.levels > 1;
        let sampler = sampling.lower(Wrap::Clamp, at)?;
        targets.insert(name, SceneTarget { target: Target { color, depth }, sampler });
    }
    let shown =
        targets[OUTPUT].target.color.first().ok_or_else(|| at_output.error("the output needs a colour attachment"))?;
    let is_color = builder.attachment(*shown).format.scalar() == Scalar::Float;
    at_output
        .key("color")
        .require(is_color, "the output holds colours; draw integers into a target, and sample that")?;
    Ok(targets)
}

impl TargetSpec {
    fn colors(&self) -> &[AttachmentSpec] {
        self.color.as_ref().map_or(&[], |colors| colors.as_slice())
    }

    fn depth_spec(&self) -> Option<&AttachmentSpec> {
        if let Some(Either::Usual(spec)) = &self.depth { Some(spec) } else { None }
    }

    fn lenders(&self) -> impl Iterator<Item = &str> {
        self.colors().iter().chain(self.depth_spec()).filter_map(lender)
    }

    /// What all of its attachments have in common.
    fn template(&self, output: Size, scale: u32, at: Place) -> Result<Attachment> {
        let extent = self.extent(output, scale, at.key("size"))?;
        let (size, samples, levels) =
            (extent.beside(output), self.samples.unwrap_or(1).max(1), self.levels.unwrap_or(1));
        at.key("samples").require(samples <= 64, "drivers take at most 64 samples; 4 is usual")?;
        let dimension = dimension(self.type_name, self.layers, at.get("layers").unwrap_or(at.key("type")))?;
        let is_square = dimension != Dimension::Cube || size.width == size.height;
        at.key("size").require(is_square, "the faces of a cube map are squares; give it a size such as [256, 256]")?;
        let most = size.longest_side().ilog2() + 1;
        at.key("levels")
            .require((1..=most).contains(&levels), format!("a {size} target can have 1 to {most} levels"))?;
        let choice = "`mipmaps` makes the levels for you, and `levels` lets passes draw them; leave one out";
        at.key("levels").require(levels == 1 || !self.mipmaps, choice)?;
        let template = Attachment { samples, dimension, levels, ..Attachment::new("", extent, Format::Rgba8) };
        if !template.has_parts() {
            return Ok(template);
        }
        at.key("samples")
            .require(samples == 1, "a target with faces, layers or levels has one sample; leave this out")?;
        Ok(Attachment { extent: Extent::Fixed(size), ..template })
    }

    fn extent(&self, output: Size, scale: u32, at: Place) -> Result<Extent> {
        let size = match self.size.as_ref().unwrap_or(&Either::Usual(1.0)) {
            &Either::Other([width, height]) => Size::new(width, height),
            Either::Usual(1.0) if !self.power_of_two => return Ok(Extent::Times(scale)),
            &Either::Usual(multiple) => {
                let remedy = format!("one number is a multiple of the output's size, up to {MAX_MULTIPLE}");
                at.require(multiple > 0.0 && multiple <= MAX_MULTIPLE, remedy + "; write pixels as [width, height]")?;
                output.scaled(multiple * f64::from(scale))
            }
        };
        let Size { width, height } = at.blame(size.validated())?;
        let rounded = Size::new(width.next_power_of_two(), height.next_power_of_two());
        Ok(Extent::Fixed(if self.power_of_two { rounded } else { size }))
    }
}

fn lender(spec: &AttachmentSpec) -> Option<&str> {
    if let Either::Other(table) = spec { table.from.as_deref() } else { None }
}

struct Maker<'a, 'name> {
    builder: &'a mut Builder,
    targets: &'a BTreeMap<&'name str, SceneTarget>,
}

impl Maker<'_, '_> {
    /// Adds `template`, with whatever `spec` changes in it, or finds the attachment that `spec` borrows.
    fn attachment(&mut self, spec: Option<&AttachmentSpec>, template: Attachment, at: Place) -> Result<AttachmentId> {
        let is_depth = template.format.has_depth();
        if let Some(name) = spec.and_then(lender) {
            let known = || suggest(name, self.targets.keys().copied());
            let missing = || at.error(format!("no target `{name}` has such an attachment of its own; {}", known()));
            let Target { color, depth } = &self.targets.get(name).ok_or_else(missing)?.target;
            return if is_depth { *depth } else { color.first().copied() }.ok_or_else(missing);
        }
        let (format, storage) = match spec {
            Some(&Either::Usual(format)) => (format, None),
            Some(&Either::Other(AttachmentTable { format, storage, .. })) => {
                (format.unwrap_or(template.format), storage)
            }
            None => (template.format, None),
        };
        let expected =
            if is_depth { "a depth format, such as \"depth24\"" } else { "a colour format, such as \"rgba8\"" };
        at.require(format.has_depth() == is_depth, format!("expected {expected}"))?;
        let format = match format {
            Format::Depth32f | Format::Depth32fStencil8 if template.format.has_stencil() => Format::Depth32fStencil8,
            _ if template.format.has_stencil() => Format::Depth24Stencil8,
            _ => format,
        };
        Ok(self.builder.add_attachment(Attachment { format, storage, ..template }))
    }
}
