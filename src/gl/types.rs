//! The types that uniforms and vertex inputs can have.

use crate::plan::Scalar;

/// GL's name for each, and GLSL's.
const NAMES: &[(u32, &str)] = &[
    (glow::FLOAT, "float"),
    (glow::FLOAT_VEC2, "vec2"),
    (glow::FLOAT_VEC3, "vec3"),
    (glow::FLOAT_VEC4, "vec4"),
    (glow::FLOAT_MAT2, "mat2"),
    (glow::FLOAT_MAT3, "mat3"),
    (glow::FLOAT_MAT4, "mat4"),
    (glow::FLOAT_MAT2x3, "mat2x3"),
    (glow::FLOAT_MAT2x4, "mat2x4"),
    (glow::FLOAT_MAT3x2, "mat3x2"),
    (glow::FLOAT_MAT3x4, "mat3x4"),
    (glow::FLOAT_MAT4x2, "mat4x2"),
    (glow::FLOAT_MAT4x3, "mat4x3"),
    (glow::INT, "int"),
    (glow::INT_VEC2, "ivec2"),
    (glow::INT_VEC3, "ivec3"),
    (glow::INT_VEC4, "ivec4"),
    (glow::UNSIGNED_INT, "uint"),
    (glow::UNSIGNED_INT_VEC2, "uvec2"),
    (glow::UNSIGNED_INT_VEC3, "uvec3"),
    (glow::UNSIGNED_INT_VEC4, "uvec4"),
    (glow::BOOL, "bool"),
    (glow::BOOL_VEC2, "bvec2"),
    (glow::BOOL_VEC3, "bvec3"),
    (glow::BOOL_VEC4, "bvec4"),
    (glow::SAMPLER_2D, "sampler2D"),
    (glow::SAMPLER_3D, "sampler3D"),
    (glow::SAMPLER_CUBE, "samplerCube"),
    (glow::SAMPLER_2D_ARRAY, "sampler2DArray"),
    (glow::SAMPLER_2D_MULTISAMPLE, "sampler2DMS"),
    (glow::IMAGE_2D, "image2D"),
    (glow::IMAGE_3D, "image3D"),
    (glow::IMAGE_CUBE, "imageCube"),
    (glow::IMAGE_2D_ARRAY, "image2DArray"),
    (glow::INT_SAMPLER_2D, "isampler2D"),
    (glow::INT_SAMPLER_3D, "isampler3D"),
    (glow::INT_SAMPLER_CUBE, "isamplerCube"),
    (glow::INT_SAMPLER_2D_ARRAY, "isampler2DArray"),
    (glow::INT_SAMPLER_2D_MULTISAMPLE, "isampler2DMS"),
    (glow::INT_IMAGE_2D, "iimage2D"),
    (glow::INT_IMAGE_3D, "iimage3D"),
    (glow::INT_IMAGE_CUBE, "iimageCube"),
    (glow::INT_IMAGE_2D_ARRAY, "iimage2DArray"),
    (glow::UNSIGNED_INT_SAMPLER_2D, "usampler2D"),
    (glow::UNSIGNED_INT_SAMPLER_3D, "usampler3D"),
    (glow::UNSIGNED_INT_SAMPLER_CUBE, "usamplerCube"),
    (glow::UNSIGNED_INT_SAMPLER_2D_ARRAY, "usampler2DArray"),
    (glow::UNSIGNED_INT_SAMPLER_2D_MULTISAMPLE, "usampler2DMS"),
    (glow::UNSIGNED_INT_IMAGE_2D, "uimage2D"),
    (glow::UNSIGNED_INT_IMAGE_3D, "uimage3D"),
    (glow::UNSIGNED_INT_IMAGE_CUBE, "uimageCube"),
    (glow::UNSIGNED_INT_IMAGE_2D_ARRAY, "uimage2DArray"),
    (glow::SAMPLER_2D_SHADOW, "sampler2DShadow"),
    (glow::SAMPLER_CUBE_SHADOW, "samplerCubeShadow"),
    (glow::SAMPLER_2D_ARRAY_SHADOW, "sampler2DArrayShadow"),
];

/// `None` for a type that cannot be given a value.
pub fn type_name(gl_type: u32) -> Option<&'static str> {
    NAMES.iter().find(|known| known.0 == gl_type).map(|known| known.1)
}

/// A scalar, a vector or a matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Numeric {
    pub scalar: Scalar,
    pub columns: usize,
    pub rows: usize,
}

impl Numeric {
    /// `None` for a sampler or an image.
    pub fn named(name: &str) -> Option<Self> {
        let sides: Vec<_> = name.chars().filter_map(|c| Some(c.to_digit(10)? as usize)).collect();
        let columns = if name.starts_with("mat") { sides[0] } else { 1 };
        let numeric = Self { scalar: Scalar::of_type(name), columns, rows: sides.last().copied().unwrap_or(1) };
        (!name.contains("sampler") && !name.contains("image")).then_some(numeric)
    }

    pub fn components(self) -> usize {
        self.columns * self.rows
    }
}
