//! Light from all directions, prepared for `shaders/shading/environment.glsl`.

mod prefilter;
#[cfg(test)]
mod reflectance;
mod sources;
mod sphere;
mod studio;

use std::f32::consts::PI;
use std::sync::{Arc, LazyLock, OnceLock};

use bytemuck::{cast_slice, pod_collect_to_vec};
use glam::{Mat4, Vec2, Vec3, Vec3A, Vec4};
use half::f16;
use half::slice::HalfFloatSliceExt;
use image::Rgb32FImage;

use crate::frame::Size;
use crate::plan::{Format, Texture};
pub(super) use sources::{MAX_SOURCES, drawn_by_weight, luminance};
use sources::{Patch, Source};
use sphere::{Grid, panorama_direction, solid_angle};
pub(super) use sphere::{hammersley, octahedral_decode, octahedral_encode};

/// How many steps of roughness have a tile.
pub(super) const LEVELS: usize = 9;
const MIN_SIDE: usize = 32;
const STUDIO_SIDE: usize = 128;
const PANORAMA_SIDE: usize = 256;
/// The brightest light that half floats hold.
const MAX_LIGHT: f32 = 6e4;

/// The studio's tiles and then the reflectance table, as RGBA half floats. A test below makes it.
const BAKED: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/studio.bin"));

type Texel = [f16; 4];

/// An environment, with +Y up.
#[derive(Debug)]
pub struct Environment {
    pub(super) atlas: Arc<Texture>,
    pub(super) layout: Vec4,
    /// The spherical harmonics of its relative luminance, as a quadratic form: of all its light, and of the ambient.
    pub(super) luminance_sh: [Mat4; 2],
    pub(super) sources: Vec<Source>,
    /// The sources' colour, with a luminance of 1.
    pub(super) bright_tint: Vec3,
    /// Its mean luminance.
    pub(super) luminance: f32,
    bright_patches: Vec<Patch>,
    /// `None` for the studio.
    source: Option<Grid>,
    panorama: OnceLock<Arc<Texture>>,
}

impl Environment {
    pub fn studio() -> Arc<Self> {
        static STUDIO: LazyLock<Arc<Environment>> =
            LazyLock::new(|| Arc::new(Environment::of_tiles(&pod_collect_to_vec(BAKED), STUDIO_SIDE, None)));
        STUDIO.clone()
    }

    /// From an equirectangular picture in linear light.
    pub fn of_panorama(picture: &Rgb32FImage) -> Self {
        let sound =
            |light: Vec3A| Vec3A::select(light.is_nan_mask(), Vec3A::ZERO, light.clamp(Vec3A::ZERO, Vec3A::splat(1e9)));
        let texels = picture.pixels().map(|pixel| sound(pixel.0.into()).extend(0.0)).collect();
        let source = Grid { width: picture.width() as usize, texels };
        // Fine enough that a sun of one texel is not missed.
        let side = (source.width / 2).next_power_of_two().clamp(PANORAMA_SIDE, 1024);
        let mut octahedron = Grid::from_fn(side, side, |place| source.in_panorama(octahedral_decode(place)));
        sources::mark_bright(&mut octahedron);
        let mut texels = halves(&prefilter::tiles(octahedron, PANORAMA_SIDE).concat());
        texels
            .extend(pod_collect_to_vec::<_, Texel>(&BAKED[BAKED.len() - (MIN_SIDE + 1).pow(2) * size_of::<Texel>()..]));
        Self::of_tiles(&texels, PANORAMA_SIDE, Some(source))
    }

    /// Lays tiles, given one after another, side by side.
    fn of_tiles(mut texels: &[Texel], first_side: usize, source: Option<Grid>) -> Self {
        let sides = (0..LEVELS + 2).map(|tile| (first_side >> tile).max(MIN_SIDE) + 1);
        let width: usize = sides.clone().sum();
        let (mut atlas, mut left, mut tiles) = (vec![[f16::ZERO; 4]; width * (first_side + 1)], 0, Vec::new());
        for side in sides {
            let tile;
            (tile, texels) = texels.split_at(side * side);
            for (row, line) in atlas.chunks_mut(width).zip(tile.chunks(side)) {
                row[left..left + side].copy_from_slice(line);
            }
            tiles.push(tile);
            left += side;
        }
        let layout = Vec4::new(first_side as f32, MIN_SIDE as f32, 1.0 / width as f32, 1.0 / (first_side + 1) as f32);
        let blurred: Vec<_> = patches_of(tiles[LEVELS / 2], |_| true).collect();
        let luminance_sh = [0.0, 1.0].map(|bright| project(&blurred, |light| luminance(light) - bright * light.w));
        let (mut bright_patches, mut tint) = (Vec::new(), Vec4::ZERO);
        for (direction, angle, light) in patches_of(tiles[0], |texel| texel[3] > f16::ZERO) {
            bright_patches.push(Patch { direction, luminance: light.w, flux: light.w * angle });
            tint += light * (light.w * angle / luminance(light).max(light.w));
        }
        Self {
            atlas: texture(width, &atlas),
            layout,
            luminance_sh,
            sources: sources::cluster(&bright_patches),
            bright_tint: tint.truncate() / luminance(tint).max(1e-20),
            luminance: blurred.iter().map(|(_, angle, light)| angle * luminance(*light)).sum::<f32>() / (4.0 * PI),
            bright_patches,
            source,
            panorama: OnceLock::new(),
        }
    }

    pub(super) fn is_studio(&self) -> bool {
        self.source.is_none()
    }

    /// A row of directions to its bright sources, as `path/sampling.glsl` reads it.
    pub(super) fn bright_directions(&self) -> Texture {
        const COUNT: u32 = 4096;
        let levels = vec![cast_slice(&sources::spread_directions(&self.bright_patches, COUNT)).to_vec()];
        Texture {
            label: "the bright sources".into(),
            size: Size::new(COUNT, 1),
            format: Format::Rgba32f,
            dimension: Default::default(),
            levels,
        }
    }

    /// The luminance of its bright sources, over all their solid angle.
    pub(super) fn bright_flux(&self) -> f32 {
        self.bright_patches.iter().map(|patch| patch.flux).sum()
    }

    /// The equirectangular picture, to show behind a model.
    pub(super) fn panorama(&self) -> Arc<Texture> {
        let of_grid = |grid: &Grid| texture(grid.width, &halves(&grid.texels));
        let studio = |place| studio::radiance(panorama_direction(place));
        let make = || self.source.as_ref().map_or_else(|| of_grid(&Grid::from_fn(512, 256, studio)), of_grid);
        self.panorama.get_or_init(make).clone()
    }
}

fn halves(texels: &[Vec4]) -> Vec<Texel> {
    let mut halves = vec![[f16::ZERO; 4]; texels.len()];
    halves.as_flattened_mut().convert_from_f32_slice(cast_slice(texels));
    halves
        .as_flattened_mut()
        .iter_mut()
        .filter(|half| half.is_infinite())
        .for_each(|half| *half = f16::from_f32(MAX_LIGHT));
    halves
}

fn texture(width: usize, texels: &[Texel]) -> Arc<Texture> {
    let (size, levels) = (Size::new(width as u32, (texels.len() / width) as u32), vec![cast_slice(texels).to_vec()]);
    Arc::new(Texture {
        label: "the environment".into(),
        size,
        format: Format::Rgba16f,
        dimension: Default::default(),
        levels,
    })
}

/// The direction, solid angle and light of each texel of a tile that is `wanted`.
fn patches_of(tile: &[Texel], wanted: fn(&Texel) -> bool) -> impl Iterator<Item = (Vec3A, f32, Vec4)> {
    let side = tile.len().isqrt();
    let steps = (side - 1) as f32;
    tile.iter().enumerate().filter(move |(_, texel)| wanted(texel)).map(move |(index, texel)| {
        let at = [index % side, index / side];
        let direction = octahedral_decode(Vec2::from(at.map(|it| it as f32)) / steps);
        // Each texel on an edge has a twin.
        let share: f32 = at.map(|it| if it % (side - 1) == 0 { 0.5 } else { 1.0 }).iter().product();
        (direction, share * solid_angle(direction, steps), Vec4::from(texel.map(f16::to_f32)))
    })
}

/// Projects a brightness on the spherical harmonics up to the second order, with a mean of 1.
fn project(patches: &[(Vec3A, f32, Vec4)], brightness: impl Fn(Vec4) -> f32) -> Mat4 {
    let mut moments = Mat4::ZERO;
    for &(direction, angle, light) in patches {
        let (point, weight) = (direction.extend(1.0), (brightness(light).max(0.0) + 1e-6) * angle);
        moments += Mat4::from_cols(point * point.x, point * point.y, point * point.z, point) * weight;
    }
    let [x, y, z, w] = [0, 1, 2, 3].map(|column| moments.col(column) / moments.w_axis.w);
    let bands = Vec4::new(7.5, 7.5, 7.5, 1.5);
    Mat4::from_cols(x * bands, y * bands, z * bands, (w.truncate() * 1.5).extend(1.0 - 2.5))
}

#[test]
fn the_baked_studio_is_up_to_date() {
    let light = |place| studio::radiance(octahedral_decode(place).into());
    let mut tiles = prefilter::tiles(Grid::from_fn(4 * STUDIO_SIDE, 4 * STUDIO_SIDE, light), STUDIO_SIDE);
    tiles.push(prefilter::tile(MIN_SIDE, reflectance::entry));
    let (kept, fresh) = (bytemuck::pod_collect_to_vec::<_, f16>(BAKED), halves(&tiles.concat()).into_flattened());
    let is_near = |(a, b): (&f16, &f16)| (a.to_f32() - b.to_f32()).abs() <= 0.003 * b.to_f32().max(1.0);
    if kept.len() != fresh.len() || !kept.iter().zip(&fresh).all(is_near) {
        std::fs::write("studio.bin", cast_slice(&fresh)).unwrap();
        panic!("the studio has changed; run `mv studio.bin fixtures/`");
    }
}
