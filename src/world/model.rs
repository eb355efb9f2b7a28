//! A loaded model: parts, cameras and lights, each already placed in the file's own coordinates.
//!
//! Node trees, skins and morph targets are a loader's business. What is left of them here is a
//! function of time for each placement, mesh and skin, playing the clip that was asked for.

use std::sync::Arc;

use glam::{DMat4, DVec3, Mat4, Vec3};

use super::{Animated, EncodedImage, Lens, Material, Mesh};

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub parts: Vec<Part>,
    /// Parents come before their children.
    pub nodes: Vec<Node>,
    pub materials: Vec<Material>,
    pub images: Vec<EncodedImage>,
    pub cameras: Vec<PlacedCamera>,
    pub lights: Vec<Light>,
    /// The direction that is up by the format's custom or the file's word. `None` is +Y.
    pub up: Option<DVec3>,
    /// The direction that its front faces, if the file says.
    pub front: Option<DVec3>,
    /// Seconds after which the animation repeats; zero if nothing moves.
    pub duration: f64,
    /// The picture that a file with no mesh, such as a sliced 3MF, holds in its place.
    pub preview: Option<EncodedImage>,
    pub unstated: Unstated,
}

/// What a file leaves open. Its loader gives the data as it is written, and [`crate::guess`] settles these.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unstated {
    /// Whether triangles with no normals are facets, or stand for a smooth surface.
    pub smoothing: bool,
    /// Whether the author chose its colours and opacities, or the exporter filled them in.
    pub fillers: bool,
    /// Whether a material's colour multiplies its colour map.
    pub tints: bool,
    /// How a material and vertex colours combine, and what a colour map's alpha means.
    pub mixing: bool,
    /// Whether the numbers that were read as vertex colours are colours at all.
    pub color_use: bool,
}

/// An object or a group of the file, by the name that its author gave it.
#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: String,
    /// Index into [`Model::nodes`].
    pub parent: Option<usize>,
    /// Whether the file hides it, and so its children.
    pub is_hidden: bool,
}

impl Model {
    /// Whether no part, material, camera or light changes.
    pub fn is_still(&self) -> bool {
        self.parts.iter().all(Part::is_still)
            && self.cameras.iter().all(|camera| camera.transform.is_fixed())
            && self.lights.iter().all(Light::is_still)
            && self.materials.iter().all(|material| material.animation.is_none())
    }
}

/// One mesh at one place. Instances share their mesh.
#[derive(Clone, Debug)]
pub struct Part {
    /// Skinning and morphing change the vertices' values, never their number or how they join.
    pub mesh: Animated<Arc<Mesh>>,
    /// Index into [`Model::materials`]. `None` leaves the look to the renderer, under any vertex colours.
    pub material: Option<usize>,
    /// In double precision, so that a loader can keep a mesh that is far from the origin around its own centre.
    /// Its scale is zero while an animation hides the part.
    pub transform: Animated<DMat4>,
    /// Index into [`Model::nodes`].
    pub node: Option<usize>,
    pub skin: Option<Skin>,
}

/// What a skinned part's mesh is made of, for a user's shader that does the skinning itself.
#[derive(Clone, Debug)]
pub struct Skin {
    /// With its joints and weights. It is made only when it is asked for.
    pub unskinned: Animated<Arc<Mesh>>,
    /// From that mesh to the part's own.
    pub matrices: Animated<Arc<[Mat4]>>,
}

impl Part {
    pub fn is_still(&self) -> bool {
        self.mesh.is_fixed() && self.transform.is_fixed()
    }
}

#[derive(Clone, Debug)]
pub struct PlacedCamera {
    pub name: String,
    /// `far` may be infinite.
    pub lens: Lens,
    /// From the camera's space to the model's.
    pub transform: Animated<DMat4>,
}

/// A punctual light, as in glTF. It shines down its own −Z.
#[derive(Clone, Debug)]
pub struct Light {
    pub kind: LightKind,
    /// Linear colour times intensity: lux if directional, else candela.
    pub intensity: Animated<Vec3>,
    pub range: f32,
    pub transform: Animated<DMat4>,
}

impl Light {
    pub fn is_still(&self) -> bool {
        self.transform.is_fixed() && self.intensity.is_fixed()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    Directional,
    Point,
    /// Half-angles, in radians.
    Spot {
        inner: f32,
        outer: f32,
    },
}

impl LightKind {
    /// The scale and offset that take the cosine from the light's axis to the square root of its strength.
    pub fn cone(self) -> [f64; 2] {
        let Self::Spot { inner, outer } = self else { return [0.0, 1.0] };
        let scale = (inner.cos() - outer.cos()).max(1e-3).recip();
        [scale, -outer.cos() * scale].map(f64::from)
    }
}
