//! Splits a frame that is too large to draw at once.

use anyhow::{Result, bail, ensure};
use glam::{DVec2, DVec4};

use crate::frame::Size;
use crate::gl::Driver;
use crate::plan::{Attachment, Extent, Format, Plan, Rect};
use crate::world::Topology;

/// A frame whose attachments take more than this is drawn in tiles, if it can be.
const MAX_UNTILED_BYTES: u64 = 512 << 20;
/// The most that the attachments of one context may take.
const MAX_BYTES: u64 = 8 << 30;
/// GL counts the bytes of a read in a signed 32-bit number.
const MAX_READ_BYTES: u64 = i32::MAX as u64;
const MAX_BAND_BYTES: u64 = 64 << 20;
const TILE_SIDE: u32 = 4096;
/// Tiles shrink to save memory, but no further than this.
const MIN_TILE_SIDE: u32 = 512;
/// GL drops a wide point or line as soon as its centre leaves the viewport.
const POINT_REACH: u32 = 64;

/// How a frame is cut up. A frame that fits is a single tile.
#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    frame: Size,
    /// The part of a tile that is kept.
    core: Size,
    /// How far past its core a tile is drawn, so that effects find their neighbours.
    margin: u32,
    /// Tiles are drawn from multiples of this, so that their blocks are those of the whole frame.
    grid: u32,
}

/// Both in the whole frame's pixels.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    pub window: Rect,
    pub core: Rect,
}

impl Tiling {
    pub fn choose(plan: &Plan, driver: &Driver) -> Result<Self> {
        let (frame, limit) = (plan.size, driver.max_target_size);
        let grid = attachments(plan).map(block_side).max().unwrap_or(1);
        let whole = Self { frame, core: frame, margin: 0, grid };
        let scale = attachments(plan).map(|attachment| attachment.extent.scale()).max().unwrap_or(1);
        let pixel_bytes = Format::from(plan.output.precision).bytes_per_pixel();
        let fits = frame.longest_side() * scale <= limit && plan.frame_bytes() <= MAX_READ_BYTES;
        let is_small = plan.tile_size.is_none_or(|side| frame.longest_side() <= side);
        if fits && is_small && whole.bytes(plan) <= MAX_UNTILED_BYTES {
            return Ok(whole);
        }
        let tiling = match (margin_for(plan), plan.tile_size) {
            (Err(_), _) if fits && is_small => whole,
            (Err(reason), _) => bail!(
                "{frame} must be drawn in tiles (the driver's limit is {limit} a side), and this pipeline cannot be: \
                 {reason}; use a smaller size"
            ),
            (Ok(margin), wanted) => {
                let room = (limit / scale).saturating_sub(2 * (margin + grid - 1));
                ensure!(room > 0, "the effects reach {margin} pixels, too far to draw {frame} in tiles; reduce them");
                let affordable = (MAX_UNTILED_BYTES / whole.bytes(plan).div_ceil(frame.pixels())).isqrt() as u32;
                let usual = ((TILE_SIDE + 2 * margin) / scale).min(affordable.max(MIN_TILE_SIDE));
                let side = wanted.unwrap_or(usual.max(2 * margin)).min(room);
                let rows = (MAX_BAND_BYTES / (u64::from(frame.width) * pixel_bytes)) as u32;
                // Every tile is drawn at one size, so a sliver left over would cost as much as the others.
                let even = |whole: u32, max: u32| whole.div_ceil(whole.div_ceil(max));
                let core = Size::new(even(frame.width, side), even(frame.height, side.min(rows.max(2 * margin))));
                Self { frame, core, margin, grid }
            }
        };
        let (needed, max) = (tiling.bytes(plan) >> 30, MAX_BYTES >> 30);
        ensure!(needed < max, "the targets need {needed} GB, past the limit of {max}; use smaller sizes or formats");
        Ok(tiling)
    }

    pub fn is_whole(&self) -> bool {
        self.core == self.frame
    }

    /// The size that every tile is drawn at.
    pub fn window_size(&self) -> Size {
        let side = |core: u32, frame: u32| {
            // Only a tile with a neighbour on each side needs both margins.
            let margins = (frame.div_ceil(core) - 1).min(2) * self.margin;
            frame - frame.saturating_sub(core + margins + self.grid - 1) / self.grid * self.grid
        };
        Size::new(side(self.core.width, self.frame.width), side(self.core.height, self.frame.height))
    }

    /// The memory that the plan's attachments take.
    pub fn bytes(&self, plan: &Plan) -> u64 {
        let bytes = |attachment: &Attachment| {
            let pixels = attachment.extent.beside(self.window_size()).pixels();
            pixels
                * attachment.format.bytes_per_pixel()
                * u64::from(attachment.samples * attachment.dimension.layers(0))
        };
        let owners = plan
            .resources
            .attachments
            .iter()
            .zip(&plan.usage)
            .filter(|(_, usage)| usage.written && usage.alias_of.is_none());
        owners.map(|(attachment, _)| bytes(attachment)).sum()
    }

    /// Rows of tiles from the top, each from the left.
    pub fn bands(self) -> impl Iterator<Item = Vec<Tile>> {
        let Self { frame, core, margin, grid } = self;
        let size = self.window_size();
        (0..frame.height).step_by(core.height as usize).map(move |top| {
            let Rect { y, size: Size { height, .. }, .. } = Rect::from(frame).rows_from_top(top, core.height);
            // Windows stay inside the frame, so that effects meet its edges where a whole frame would.
            let start =
                |at: u32, window: u32, frame: u32| (at.saturating_sub(margin) / grid * grid).min(frame - window);
            let tile = |x| Tile {
                core: Rect { x, y, size: Size::new(core.width.min(frame.width - x), height) },
                window: Rect { x: start(x, size.width, frame.width), y: start(y, size.height, frame.height), size },
            };
            (0..frame.width).step_by(core.width as usize).map(tile).collect()
        })
    }
}

fn attachments(plan: &Plan) -> impl Iterator<Item = &Attachment> {
    plan.resources.attachments.iter().zip(&plan.usage).filter(|(_, usage)| usage.written).map(|(used, _)| used)
}

fn block_side(attachment: &Attachment) -> u32 {
    if let Extent::Blocks(side) = attachment.extent { side } else { 1 }
}

/// How far tiles must overlap, or why the plan cannot be tiled.
fn margin_for(plan: &Plan) -> Result<u32> {
    let attachment = |id| plan.attachment(id);
    ensure!(!plan.has_feedback(), "each frame builds on the whole of the frame before");
    // How far in from a tile's edge each attachment is invalid.
    let mut invalid_border = vec![0; plan.resources.attachments.len()];
    for pass in plan.passes.iter() {
        let tiled: Vec<_> = pass.target.attachments().map(|id| attachment(id).extent.follows_output()).collect();
        ensure!(tiled.iter().all(|&one| one == tiled[0]), "only some attachments of {} follow the output", pass.label);
        ensure!(!pass.has_side_effects(), "{} writes to an image or a buffer", pass.label);
        // Only vertex shaders end with the tile's transform.
        let makes_vertices = pass.draws.iter().any(|draw| plan.resources.programs[draw.program.0].makes_vertices());
        ensure!(!(makes_vertices && tiled.contains(&true)), "{} has a geometry or tessellation shader", pass.label);
        let mut reach = pass.target.attachments().map(|id| invalid_border[id.0]).max().unwrap_or(0);
        for (_, binding) in pass.bindings() {
            let read = binding.image.attachment().filter(|&id| attachment(id).extent.follows_output());
            match (read, binding.reach) {
                (None, _) => {}
                (Some(id), Some(pixels)) if tiled.contains(&true) => reach = reach.max(invalid_border[id.0] + pixels),
                (Some(id), _) => {
                    let read = &attachment(id).label;
                    bail!("{} may sample any part of {read}, which is as large as the output", pass.label)
                }
            }
        }
        pass.target.attachments().for_each(|id| invalid_border[id.0] = reach);
    }
    let margin = invalid_border[plan.output.attachment.0];
    let mut topologies = plan.resources.meshes.iter().map(|mesh| mesh.at(plan.timeline.origin).topology);
    let mut draws = plan.passes.iter().flat_map(|pass| &pass.draws);
    let is_filled = topologies.all(|topology| topology == Topology::Triangles)
        && draws
            .all(|draw| !draw.state.wireframe && draw.primitive.is_none_or(|it| it.geometry_input() == "triangles"));
    Ok(margin + if is_filled { 0 } else { POINT_REACH })
}

/// Where a pass's viewport falls in the part of its target that is being drawn.
pub struct Placement {
    /// In the attachment's own pixels.
    pub area: Rect,
    /// The scale and offset from the whole viewport's clip space to that of `area`.
    pub transform: DVec4,
    /// The whole target's pixel that the attachment's first one stands for.
    pub origin: DVec2,
}

impl Placement {
    /// `None` if the viewport misses the `window`, which is in output pixels.
    pub fn of(viewport: Rect, extent: Extent, window: Rect) -> Option<Self> {
        let origin = match extent {
            Extent::Fixed(_) => DVec2::ZERO,
            Extent::Times(times) => corner(window) * f64::from(times),
            Extent::Blocks(_) => {
                let area = extent.beside(window.size).into();
                return Some(Self { area, transform: DVec4::new(1.0, 1.0, 0.0, 0.0), origin: DVec2::ZERO });
            }
        };
        let whole = sides(viewport.size);
        let low = corner(viewport).max(origin);
        let seen = (corner(viewport) + whole).min(origin + sides(extent.beside(window.size))) - low;
        let (scale, offset) = (whole / seen, (2.0 * (corner(viewport) - low) + whole - seen) / seen);
        let (start, size) = ((low - origin).as_uvec2(), Size::new(seen.x as u32, seen.y as u32));
        (seen.min_element() > 0.0).then_some(Self {
            area: Rect { x: start.x, y: start.y, size },
            transform: DVec4::new(scale.x, scale.y, offset.x, offset.y),
            origin,
        })
    }
}

fn corner(rect: Rect) -> DVec2 {
    DVec2::new(rect.x.into(), rect.y.into())
}

fn sides(size: Size) -> DVec2 {
    DVec2::new(size.width.into(), size.height.into())
}
