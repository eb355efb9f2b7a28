//! What a scene file can say. The comments here are also the descriptions in its JSON Schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::state::{BlendSpec, StencilSpec};
use super::track::{Numbers, Track};
use crate::effect::Tonemap;
use crate::input::either::{OrFlag, OrList, OrTable, OrText};
use crate::plan::{Attribute, Compare, Cull, Filter, Format, Storage};
use crate::world::{Shape, Wrap};

/// An rtt-render scene: passes that draw into targets, the last of which is the output.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scene {
    /// The version of the scene format. The only one is 1.
    pub version: Option<u32>,
    /// The output's width and height, or one number for a square.
    pub size: Option<OrList<u32, [u32; 2]>>,
    /// The attachments of the output.
    #[serde(default)]
    pub output: TargetSpec,
    #[serde(default)]
    pub effects: EffectsSpec,
    /// Picture files, by name.
    #[serde(default)]
    pub textures: BTreeMap<String, TextureSpec>,
    /// Framebuffers that passes draw into and later passes sample, by name.
    #[serde(default)]
    pub targets: BTreeMap<String, TargetSpec>,
    /// Programs, by name.
    #[serde(default)]
    pub shaders: BTreeMap<String, ShaderSpec>,
    /// Cameras that passes can share, by name.
    #[serde(default)]
    pub cameras: BTreeMap<String, CameraSpec>,
    /// They run in the order written.
    #[serde(default)]
    pub passes: Vec<PassSpec>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EffectsSpec {
    /// Shutter samples in each frame.
    pub motion_blur: Option<u32>,
    /// How long the shutter is open, in degrees, where 360 is a whole frame.
    pub shutter: Option<f64>,
    /// The distance that is in focus.
    pub focus: Option<Track>,
    /// The diameter of the lens, in the scene's units.
    pub aperture: Option<Track>,
    /// Samples along each side of a pixel.
    pub supersample: Option<u32>,
    pub tonemap: Option<Tonemap>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TextureSpec {
    /// Relative to the scene file.
    pub file: String,
    #[serde(default)]
    pub filter: Filter,
    #[serde(default)]
    pub wrap: Wrap,
    #[serde(default)]
    pub mipmaps: bool,
    /// Whether sampling decodes it from sRGB to linear light.
    #[serde(default)]
    pub srgb: bool,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TargetSpec {
    /// [width, height] in pixels, or a multiple of the output's size such as 0.5.
    pub size: Option<OrList<f64, [u32; 2]>>,
    /// Whether each side is rounded up to a power of two.
    #[serde(default)]
    pub power_of_two: bool,
    /// One colour attachment, a list of them, or [] for none.
    pub color: Option<OrList<AttachmentSpec, Vec<AttachmentSpec>>>,
    /// The depth attachment, or false for none.
    pub depth: Option<OrFlag<AttachmentSpec>>,
    /// Whether eight stencil bits are packed with the depth.
    #[serde(default)]
    pub stencil: bool,
    /// More than one means multisampling.
    pub samples: Option<u32>,
    #[serde(default)]
    pub filter: Filter,
    pub wrap: Option<Wrap>,
    #[serde(default)]
    pub mipmaps: bool,
}

pub type AttachmentSpec = OrTable<Format, AttachmentTable>;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AttachmentTable {
    pub format: Option<Format>,
    /// By default it is a renderbuffer unless a pass samples it.
    pub storage: Option<Storage>,
    /// Another target, whose attachment this one shares.
    pub from: Option<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShaderSpec {
    /// The vertex shader's file. Without one, a built-in shader places the mesh.
    pub vertex: Option<String>,
    /// The fragment shader's file.
    pub fragment: String,
    /// The shader's own attribute names, and the vertex data that each takes.
    #[serde(default)]
    pub attributes: BTreeMap<String, Attribute>,
    /// Uniforms for every use of this shader.
    #[serde(default)]
    pub uniforms: Uniforms,
}

/// Numbers, or the name of a texture, a target, a camera's property or a built-in value.
pub type Uniforms = BTreeMap<String, OrText<Track, String>>;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CameraSpec {
    pub eye: Track,
    /// The point that it looks at: the origin by default.
    pub target: Option<Track>,
    pub up: Option<Track>,
    /// The vertical field of view, in degrees.
    pub fov: Option<Track>,
    /// Makes the camera orthographic, with a view this high.
    pub orthographic: Option<Track>,
    pub near: Option<Track>,
    pub far: Option<Track>,
    /// Moves the whole camera, as it would a mesh.
    #[serde(default)]
    pub transform: Vec<Step>,
}

/// One factor of a model matrix. The last one in a list acts on the mesh first. Angles are in degrees.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Step {
    Translate(Track),
    RotateX(Track),
    RotateY(Track),
    RotateZ(Track),
    Scale(Track),
}

/// Gives a struct the keys that both a pass and a draw can have. `serde(flatten)` would lose errors' lines.
macro_rules! with_style {
    (pub struct $name:ident { $($own:tt)* }) => {
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields)]
        pub struct $name {
            $($own)*
            /// A name under [shaders], or a fragment shader's file.
            shader: Option<String>,
            #[serde(default)]
            uniforms: Uniforms,
            /// A texture or a target, for `u_texture`.
            texture: Option<String>,
            /// For `u_color`.
            color: Option<Track>,
            /// The direction towards a light, for `u_light`. It turns the built-in shader's lighting on.
            light: Option<Track>,
            depth_test: Option<OrFlag<Compare>>,
            depth_write: Option<bool>,
            color_write: Option<bool>,
            stencil: Option<OrFlag<StencilSpec>>,
            blend: Option<BlendSpec>,
            cull: Option<Cull>,
        }

        impl $name {
            pub fn style(&self) -> Style<'_> {
                Style {
                    shader: self.shader.as_deref(),
                    uniforms: &self.uniforms,
                    texture: self.texture.as_deref(),
                    color: self.color.as_ref(),
                    light: self.light.as_ref(),
                    depth_test: self.depth_test.as_ref(),
                    depth_write: self.depth_write,
                    color_write: self.color_write,
                    stencil: self.stencil.as_ref(),
                    blend: self.blend.as_ref(),
                    cull: self.cull,
                }
            }
        }
    };
}

/// How something is drawn. A draw's own keys win over those of its pass.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub shader: Option<&'a str>,
    pub uniforms: &'a Uniforms,
    pub texture: Option<&'a str>,
    pub color: Option<&'a Track>,
    pub light: Option<&'a Track>,
    pub depth_test: Option<&'a OrFlag<Compare>>,
    pub depth_write: Option<bool>,
    pub color_write: Option<bool>,
    pub stencil: Option<&'a OrFlag<StencilSpec>>,
    pub blend: Option<&'a BlendSpec>,
    pub cull: Option<Cull>,
}

impl Style<'_> {
    /// Whether it says what a surface looks like.
    pub fn has_look(&self) -> bool {
        self.shader.is_some() || self.texture.is_some() || self.color.is_some()
    }
}

with_style! {
    pub struct PassSpec {
        /// A name under [targets]. Without one, the pass draws the output.
        pub target: Option<String>,
        /// A colour to clear to, or false to keep what is there.
        pub clear: Option<OrFlag<Numbers>>,
        /// A depth to clear to, or false. By default depth is cleared when colour is.
        pub clear_depth: Option<OrFlag<f32>>,
        /// A stencil value to clear to, or false. By default it is cleared when colour is.
        pub clear_stencil: Option<OrFlag<u8>>,
        /// [x, y, width, height] as shares of the target, from its lower left.
        pub viewport: Option<[f64; 4]>,
        /// A camera, or a name under [cameras].
        pub camera: Option<OrText<CameraSpec, String>>,
        /// Whether it runs only before the first frame.
        #[serde(default)]
        pub once: bool,
        /// Without any, a pass that has a shader or a texture covers the viewport with it.
        #[serde(default)]
        pub draws: Vec<DrawSpec>,
    }
}

with_style! {
    pub struct DrawSpec {
        /// A built-in shape.
        pub mesh: Option<Shape>,
        /// A model file. It keeps its own materials unless it is given a shader, a texture or a colour.
        pub model: Option<String>,
        #[serde(default)]
        pub transform: Vec<Step>,
        /// How many times it is drawn. A vertex shader tells them apart by `gl_InstanceID`.
        pub instances: Option<u32>,
    }
}

impl PassSpec {
    /// The targets and textures that it draws with the built-in shader, which takes their alpha for opacity.
    pub fn shown_plainly(&self) -> impl Iterator<Item = &str> {
        let textures = self.draws.iter().filter(|draw| draw.shader.is_none()).map(|draw| &draw.texture);
        let textures = textures.chain([&self.texture]).flatten().filter(|_| self.shader.is_none());
        textures.filter_map(|texture| texture.split('.').next())
    }
}
