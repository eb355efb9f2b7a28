//! Draws the subject's depth from each light, side by side in one attachment, for `shaders/shading/shadow.glsl`.

use std::sync::Arc;

use glam::{DMat3, DMat4, DVec3, DVec4};

use super::draws::{Casters, DrawFactory, MeshPass};
use super::environment::MAX_SOURCES;
use super::lighting::LightInputs;
use super::occlusion::anywhere;
use super::{Batch, LIGHT_CLEARANCE, MAX_LIGHTS, Scene, Sphere, simplify};
use crate::frame::Size;
use crate::plan::*;
use crate::world::{Animated, Camera, Lens, Light, LightKind, Topology};

/// The tangent of the angular radius that a punctual light is given, so that its shadow softens with distance.
const PUNCTUAL_SIZE: f64 = 0.012;
/// A light that is this many radii from the subject's centre sees all of it in one map. A nearer one needs a cube.
const MIN_DISTANCE_FOR_ONE_MAP: f64 = 1.6;
/// The texels of a map for each pixel: fewest for a wide light, whose shadow is soft.
const DENSITY_RANGE: [f64; 2] = [0.7, 2.0];
/// More maps than this share the texels that so many would have.
const FULL_SIZE_CELLS: f64 = 7.0;
const SIDE_RANGE: [u32; 2] = [128, 4096];

pub(super) struct ShadowMaps(LightInputs);

/// How a light sees the subject at one instant.
#[derive(Clone, Copy)]
struct LightView {
    /// From the world, to a space whose unit is the subject's radius.
    to_light: DMat4,
    near: f64,
    far: f64,
    /// The half-width of its map at a unit of distance: 0 for parallel light, and 1 for a cube.
    slope: f64,
}

struct Caster {
    view: Animated<LightView>,
    faces: u32,
    /// As in `u_light_sizes`.
    size: [f64; 2],
    is_punctual: bool,
}

impl ShadowMaps {
    /// For a picture of this `size`. `None` if no light casts a shadow.
    pub fn draw(builder: &mut Builder, scene: &Scene, size: Size) -> Option<Self> {
        let lights = scene.subject.lights.iter().map(|light| Caster::of_light(scene, light));
        let casters: Vec<_> = Caster::of_sources(scene).chain(lights).collect();
        let smallest = casters.iter().map(|caster| caster.size[0]).reduce(f64::min)?;
        let cells: u32 = casters.iter().map(|caster| caster.faces).sum();
        let across = f64::from(cells).sqrt().ceil() as u32;
        let texels = texels_across(scene, size, smallest) * (FULL_SIZE_CELLS / f64::from(cells)).min(1.0).sqrt();
        // Few sizes let a batch reuse its targets.
        let side = (texels as u32).max(SIDE_RANGE[0]).next_multiple_of(64).min(SIDE_RANGE[1] / across);
        let extent = Extent::Fixed(Size::new(across * side, cells.div_ceil(across) * side));

        // A cube's texels are far smaller beside its light.
        let has_cubes = cells as usize > casters.len();
        let batches =
            if has_cubes { scene.subject.batches.clone() } else { simplify::for_shadows(builder, scene, side) };
        let surfaces = || batches.iter().filter(|batch| batch.key.topology == Topology::Triangles);
        let mut layer = |label, format: Format, batches: Vec<&Batch>| {
            let maps = builder.add_attachment(Attachment::new(label, extent, format));
            let target = if format.has_depth() { Target { color: Vec::new(), depth: Some(maps) } } else { maps.into() };
            let pass = MeshPass::Shadow(if format.has_depth() { Casters::Solid } else { Casters::SeeThrough });
            let mut factory = DrawFactory::new(&scene.subject, pass, Default::default(), 1);
            let draws: Vec<_> = batches.into_iter().map(|batch| (batch, factory.draw(builder, batch))).collect();
            let faces = casters.iter().flat_map(|caster| (0..caster.faces).map(move |face| (caster, face)));
            for ((caster, face), cell) in faces.zip(0..) {
                let casts = |batch| !(caster.is_punctual && scene.subject.material_of(batch).is_bulb());
                let mut pass = Pass {
                    phase: scene.phase,
                    camera: Some(caster.view.clone().map(move |view| view.camera(face))),
                    draws: draws.iter().filter(|(batch, _)| casts(batch)).map(|(_, draw)| draw.clone()).collect(),
                    ..Pass::new(label, target.clone())
                };
                if cells > 1 {
                    // A pass with a viewport keeps the rest, so one without must come first.
                    if cell == 0 {
                        builder.add_pass(Pass { draws: Vec::new(), ..pass.clone() });
                    }
                    let viewport = Rect { x: cell % across * side, y: cell / across * side, size: Size::square(side) };
                    (pass.viewport, pass.color, pass.depth) = (Some(viewport), Load::Keep, Load::Keep);
                }
                builder.add_pass(pass);
            }
            anywhere(maps)
        };
        let solid = surfaces().filter(|batch| scene.subject.material_of(batch).may_be_solid()).collect();
        let mut inputs =
            LightInputs::default().with("u_shadow_maps", layer("the shadow maps", Format::Depth32f, solid));
        let see_through: Vec<_> =
            surfaces().filter(|batch| scene.subject.material_of(batch).is_translucent()).collect();
        if !see_through.is_empty() {
            let maps = layer("the shadow maps of glass", Format::Rg32f, see_through);
            inputs = inputs.flag("SEE_THROUGH_CASTERS", true).with("u_see_through_maps", maps);
        }
        let inputs = inputs.with("u_map_cells", glam::DVec2::new(across.into(), side.into()));
        Some(Self(describe(inputs, scene, casters)))
    }

    /// `inputs` with the maps, for a program that takes so many lookups across a penumbra.
    pub fn join(&self, mut inputs: LightInputs, taps: u32) -> LightInputs {
        inputs.uniforms.extend(self.0.uniforms.iter().cloned());
        LightInputs { defines: inputs.defines.then(self.0.defines.clone()), ..inputs }.value("SHADOW_TAPS", taps)
    }
}

/// Adds the arrays that tell a shader where each light's maps are.
fn describe(inputs: LightInputs, scene: &Scene, casters: Vec<Caster>) -> LightInputs {
    let room = MAX_SOURCES + if scene.subject.lights.is_empty() { 0 } else { MAX_LIGHTS };
    let is_still = casters.iter().all(|caster| caster.view.is_fixed());
    let casters = Arc::new(casters);
    let array = |numbers: fn(&Caster, LightView, u32) -> Vec<f64>| {
        let casters = casters.clone();
        let at = move |time| {
            let (mut all, mut cell) = (Vec::new(), 0);
            for caster in casters.iter() {
                all.extend(numbers(caster, caster.view.at(time), cell));
                cell += caster.faces;
            }
            all.resize(all.len() / casters.len() * room, 0.0);
            Value(all)
        };
        if is_still { at(0.0).into() } else { Animated::timed(at).remembered(room * size_of::<DMat4>()) }
    };
    (inputs.value("SHADOW_MAPS", room))
        .with("u_inverse_view", Builtin::InverseView)
        .with("u_bright_flux", scene.lighting.environment.bright_flux())
        .with("u_source_count", scene.lighting.environment.sources.len() as u32)
        .with("u_to_light", array(|_, view, _| view.to_light.to_cols_array().into()))
        .with("u_map_shapes", array(|_, view, cell| vec![view.near, view.far, view.slope, cell.into()]))
        .with("u_light_sizes", array(|caster, _, _| caster.size.into()))
}

/// The texels along a map, where the smallest light has this size.
fn texels_across(scene: &Scene, picture: Size, light_size: f64) -> f64 {
    /// A light of this size gets a texel for each pixel.
    const USUAL_SIZE: f64 = 0.12;
    let (camera, Sphere { centre, radius }) = (scene.camera.at(0.0), scene.world_sphere().at(0.0));
    let projection = camera.lens.projection(picture.aspect());
    let distance = camera.view.transform_point3(centre).length().max(radius / 4.0);
    let pixels = f64::from(picture.height) * radius * projection.y_axis.y
        / (projection * DVec4::new(0.0, 0.0, -distance, 1.0)).w;
    pixels * (USUAL_SIZE / light_size).clamp(DENSITY_RANGE[0], DENSITY_RANGE[1])
}

impl Caster {
    fn of_sources(scene: &Scene) -> impl Iterator<Item = Self> {
        let to_world = (scene.camera.clone().zip(scene.lighting.orientation.clone()))
            .map(|(camera, orientation)| (orientation * DMat3::from_mat4(camera.view)).inverse());
        scene.lighting.environment.sources.iter().map(move |source| {
            // Axes that stay with the environment keep a moving map from jumping.
            let axes = axes_about(source.direction.as_dvec3());
            let view = to_world.clone().zip(scene.world_sphere());
            let view = view.map(move |(to_world, sphere)| LightView::parallel(to_world * axes, sphere));
            Self { view, faces: 1, size: [source.size, source.share].map(f64::from), is_punctual: false }
        })
    }

    fn of_light(scene: &Scene, light: &Light) -> Self {
        let placed = light.transform.clone().zip(scene.world_sphere());
        let is_far = |(at, sphere): (DMat4, Sphere)| {
            at.w_axis.truncate().distance(sphere.centre) > MIN_DISTANCE_FOR_ONE_MAP * sphere.radius
        };
        let kind = light.kind;
        let is_cube = kind != LightKind::Directional && !(placed.is_fixed() && is_far(placed.at(0.0)));
        let view = placed.map(move |(at, sphere)| match kind {
            LightKind::Directional => LightView::parallel(axes_about(at.z_axis.truncate()), sphere),
            _ => LightView::from_point(at.w_axis.truncate(), sphere, is_cube),
        });
        Self { view, faces: if is_cube { 6 } else { 1 }, size: [PUNCTUAL_SIZE, 0.0], is_punctual: true }
    }
}

impl LightView {
    /// Along the negative Z of `axes`.
    fn parallel(axes: DMat3, sphere: Sphere) -> Self {
        let eye = sphere.centre + axes.z_axis * sphere.radius;
        Self { to_light: to_light(axes, eye, sphere), near: 0.0, far: 2.0, slope: 0.0 }
    }

    fn from_point(eye: DVec3, sphere: Sphere, is_cube: bool) -> Self {
        let distance = eye.distance(sphere.centre) / sphere.radius;
        let (axes, near, slope) = match is_cube {
            // A face's corners are further than its middle, by up to the root of 3.
            true => (DMat3::IDENTITY, LIGHT_CLEARANCE / 1.4, 1.0),
            false => (axes_about(eye - sphere.centre), distance - 1.0, (distance * distance - 1.0).sqrt().recip()),
        };
        Self { to_light: to_light(axes, eye, sphere), near, far: distance + 1.0, slope }
    }

    fn camera(self, face: u32) -> Camera {
        let Self { to_light, near, far, slope } = self;
        let lens = match slope {
            0.0 => Lens::Orthographic { height: 2.0, near, far },
            _ => Lens::Perspective { fov: 2.0 * slope.atan().to_degrees(), near, far },
        };
        Camera { view: DMat4::from_mat3(face_turn(face)) * to_light, lens }
    }
}

/// Takes a face of a cube to −Z. Its GLSL twin is `cube_face`.
fn face_turn(face: u32) -> DMat3 {
    let axis = |offset: u32| DVec3::AXES[((face / 2 + offset) % 3) as usize];
    DMat3::from_cols(axis(0), axis(1), if face.is_multiple_of(2) { axis(2) } else { -axis(2) }).transpose()
}

fn axes_about(z: DVec3) -> DMat3 {
    let z = z.normalize_or(DVec3::Z);
    let (x, y) = z.any_orthonormal_pair();
    DMat3::from_cols(x, y, z)
}

fn to_light(axes: DMat3, eye: DVec3, sphere: Sphere) -> DMat4 {
    DMat4::from_mat3(axes.transpose() / sphere.radius) * DMat4::from_translation(-eye)
}
