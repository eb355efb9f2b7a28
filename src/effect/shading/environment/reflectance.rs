//! What a surface reflects of light from all around, by viewing angle and roughness.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3A, Vec4};

use super::sphere::{hammersley, on_ring};

const SAMPLES: u32 = 1024;

/// One entry of the table, at the square root of the view's cosine and a roughness.
///
/// GGX reflects `f0 * x + y`, sheen reflects `z`, and the middle of GGX's lobe is `w` of the way from the mirror
/// direction to the normal.
pub fn entry(place: Vec2) -> Vec4 {
    let cosine = (place.x * place.x).clamp(1e-3, 0.999);
    let (view, alpha) = (Vec3A::new((1.0 - cosine * cosine).sqrt(), 0.0, cosine), (place.y * place.y).max(1e-4));
    let masking = |z: f32| (alpha * alpha * (1.0 - z * z) + z * z).sqrt() / z;
    let (mut split, mut middle, mut sheen) = (Vec2::ZERO, Vec3A::ZERO, 0.0);
    for point in (0..SAMPLES).map(|index| hammersley(index, SAMPLES)) {
        let facet = visible_facet(view, alpha, point);
        let light = (-view).reflect(facet);
        if light.z > 0.0 {
            let weight = (1.0 + masking(view.z)) / (masking(view.z) + masking(light.z));
            let grazing = (1.0 - view.dot(facet)).max(0.0).powi(5);
            split += Vec2::new(1.0 - grazing, grazing) * weight;
            middle += light * weight;
        }
        let light = on_ring(point.x, point.y);
        sheen += charlie(place.y, view.z, light.z, (view + light).normalize().z) * light.z * TAU;
    }
    // Where the middle crosses the line from the mirror direction to the normal.
    let slope = -middle.x / middle.z;
    let lean = (view.x - slope * view.z) / (view.x + slope * (1.0 - view.z));
    let count = SAMPLES as f32;
    Vec4::new(split.x / count, split.y / count, (sheen / count).min(1.0), lean.clamp(0.0, 1.0))
}

/// A microfacet normal, as likely as it is visible (Dupuy and Benyoub 2023).
fn visible_facet(view: Vec3A, alpha: f32, point: Vec2) -> Vec3A {
    let stretch = Vec3A::new(alpha, alpha, 1.0);
    let view = (view * stretch).normalize();
    ((on_ring((1.0 - point.x) * (1.0 + view.z) - view.z, point.y) + view) * stretch).normalize()
}

/// `D_Charlie` times `V_Neubelt`, as in `brdf.glsl`.
fn charlie(roughness: f32, n_v: f32, n_l: f32, n_h: f32) -> f32 {
    let sharpness = (roughness * roughness).max(0.01).recip();
    (2.0 + sharpness) * (1.0 - n_h * n_h).max(1e-6).powf(0.5 * sharpness) / TAU / (4.0 * (n_l + n_v - n_l * n_v))
}
