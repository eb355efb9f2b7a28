//! What a scene file can say. The comments here are also the descriptions in its JSON Schema.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::attributes::AttributeSpec;
use super::buffers::BufferSpec;
use super::meshes::MeshSpec;
use super::programs::{DefineSpec, ShaderSpec};
use super::state::{BlendSpec, StencilSpec};
use super::targets::TargetSpec;
use super::textures::TextureSpec;
use super::track::{Numbers, Track};
use super::uniforms::UniformSchema;
use crate::effect::Tonemap;
use crate::input::either::{OrFlag, OrList, OrTable, OrText};
use crate::plan::{Compare, Cull, Primitive};
use crate::world::Shape;

/// One file, or a list of them.
pub type Files = OrList<String, Vec<String>>;

/// A table of uniforms. Only their shader says what a nested value means, so they are read from their place later.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Uniforms(#[schemars(with = "BTreeMap<String, UniformSchema>")] BTreeMap<String, IgnoredAny>);

impl Uniforms {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// A vertex shader's own names for its inputs, and the data that each takes.
pub type Attributes = BTreeMap<String, AttributeSpec>;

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
    /// Macros for every shader.
    #[serde(default)]
    #[expect(dead_code, reason = "they are checked here, and read from their place")]
    pub defines: BTreeMap<String, DefineSpec>,
    /// Folders in which #include looks too.
    pub include: Option<Files>,
    /// For every shader that declares them.
    #[serde(default)]
    pub uniforms: Uniforms,
    /// For every vertex shader that declares them.
    #[serde(default)]
    pub attributes: Attributes,
    /// Small meshes, by name.
    #[serde(default)]
    pub meshes: BTreeMap<String, MeshSpec>,
    /// Storage buffers, by name.
    #[serde(default)]
    pub buffers: BTreeMap<String, BufferSpec>,
    /// Pictures and tables that shaders sample, by name.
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
            /// How many times it is repeated. Any value in it can then be `{ each = [...] }`.
            pub repeat: Option<u32>,
            /// A name under [shaders], a shader's file, or a list with a file for each stage.
            shader: Option<Files>,
            #[serde(default)]
            attributes: Attributes,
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
            /// One for all colour attachments, or a list with one for each.
            blend: Option<OrList<BlendSpec, Vec<BlendSpec>>>,
            cull: Option<Cull>,
            /// [factor, units], as glPolygonOffset takes them.
            polygon_offset: Option<[f32; 2]>,
            /// Whether depth is clamped at the near and far planes, which otherwise clip.
            depth_clamp: Option<bool>,
            /// Whether only the edges of triangles are drawn.
            wireframe: Option<bool>,
            /// How many times it is drawn. A vertex shader tells them apart by `gl_InstanceID`.
            instances: Option<u32>,
            /// How many vertices to draw with no mesh. A vertex shader tells them apart by `gl_VertexID`.
            vertices: Option<u32>,
            /// How the vertices join.
            primitive: Option<Primitive>,
            /// The vertices of each patch, for tessellation: 3 by default.
            patch_vertices: Option<u32>,
        }

        impl $name {
            pub fn style(&self) -> Style<'_> {
                Style {
                    shader: self.shader.as_ref().map(Files::as_slice),
                    attributes: &self.attributes,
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
                    polygon_offset: self.polygon_offset,
                    depth_clamp: self.depth_clamp,
                    wireframe: self.wireframe,
                    instances: self.instances,
                    vertices: self.vertices,
                    primitive: self.primitive,
                    patch_vertices: self.patch_vertices,
                }
            }
        }
    };
}

/// How something is drawn. A draw's own keys win over those of its pass.
#[derive(Clone, Copy)]
pub struct Style<'a> {
    pub shader: Option<&'a [String]>,
    pub attributes: &'a Attributes,
    pub uniforms: &'a Uniforms,
    pub texture: Option<&'a str>,
    pub color: Option<&'a Track>,
    pub light: Option<&'a Track>,
    pub depth_test: Option<&'a OrFlag<Compare>>,
    pub depth_write: Option<bool>,
    pub color_write: Option<bool>,
    pub stencil: Option<&'a OrFlag<StencilSpec>>,
    pub blend: Option<&'a OrList<BlendSpec, Vec<BlendSpec>>>,
    pub cull: Option<Cull>,
    pub polygon_offset: Option<[f32; 2]>,
    pub depth_clamp: Option<bool>,
    pub wireframe: Option<bool>,
    pub instances: Option<u32>,
    pub vertices: Option<u32>,
    pub primitive: Option<Primitive>,
    pub patch_vertices: Option<u32>,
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
        /// The mip level that is drawn: a number, or "index".
        pub level: Option<OrText<u32, String>>,
        /// The face, layer or slice that is drawn: a number, "index", or a face such as "+x". By default, all are.
        pub layer: Option<OrText<u32, String>>,
        /// For a compute shader: its work groups as [x, y, z], or a target whose pixels they are to cover.
        pub dispatch: Option<OrText<OrList<u32, Vec<u32>>, String>>,
        /// A colour to clear to, or false to keep what is there; or a list with one of those for each attachment.
        pub clear: Option<OrFlag<Numbers>>,
        /// A depth to clear to, or false. By default depth is cleared when colour is.
        pub clear_depth: Option<OrFlag<f32>>,
        /// A stencil value to clear to, or false. By default it is cleared when colour is.
        pub clear_stencil: Option<OrFlag<u8>>,
        /// [x, y, width, height] as shares of the target, from its lower left.
        pub viewport: Option<[f64; 4]>,
        /// The part that can change, in the same form. It does not move the picture.
        pub scissor: Option<[f64; 4]>,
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
        /// A built-in shape, a name under [meshes], or a mesh itself.
        #[schemars(with = "Option<OrTable<OrText<Shape, String>, MeshSpec>>")]
        pub mesh: Option<OrTable<String, MeshSpec>>,
        /// A model file. It keeps its own materials unless it is given a shader, a texture or a colour.
        pub model: Option<String>,
        #[serde(default)]
        pub transform: Vec<Step>,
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
