//! Turns what a pass lists into draws: it gives each its look, its vertices and its place.

use anyhow::Result;
use glam::DMat4;

use super::Lowering;
use super::draws::{Layers, Opacity};
use super::motion::lower_transform;
use super::repeat::numbered;
use super::syntax::{DrawSpec, PassSpec};
use crate::diagnostic::Place;
use crate::glsl::Stage;
use crate::input::either::Either;
use crate::plan::{Draw, Pass};
use crate::world::Shape;

impl<'a> Lowering<'a> {
    pub(super) fn draws(&mut self, spec: &'a PassSpec, pass: &Pass, at: Place<'a>) -> Result<Vec<(Draw, Opacity)>> {
        let (style, outer) = (spec.style(), self.current.index);
        if spec.draws.is_empty() && (style.has_look() || style.vertices.is_some()) {
            return self.placed(&Layers(&[(style, at)]), None, pass);
        }
        let mut draws = Vec::new();
        for (item, (own, _, index)) in numbered(&spec.draws, |draw| draw.repeat).enumerate() {
            self.current.index = index.or(outer);
            draws.extend(self.placed(
                &Layers(&[(style, at), (own.style(), at.key("draws").item(item))]),
                Some(own),
                pass,
            )?);
        }
        Ok(draws)
    }

    /// Without a `spec`, it is the pass's own draw.
    fn placed(
        &mut self,
        layers: &Layers<'a, '_>,
        spec: Option<&'a DrawSpec>,
        pass: &Pass,
    ) -> Result<Vec<(Draw, Opacity)>> {
        let (at, colors) = (layers.own(), pass.target.color.len());
        if let Some((Either::Other(blends), at)) = layers.last("blend", |style| style.blend) {
            at.require(
                blends.len() == colors,
                format!("give one blend, or one for each of the {colors} colour attachments"),
            )?;
        }
        let transform = lower_transform(spec.map_or(&[], |spec| &spec.transform), at.key("transform"))?;
        let (mesh, model) = spec.map_or((None, None), |spec| (spec.mesh.as_ref(), spec.model.as_ref()));
        let vertices = layers.last("vertices", |style| style.vertices);
        let sources = [mesh.is_some(), model.is_some(), vertices.is_some()].into_iter().filter(|&is_given| is_given);
        let fault = "give a draw either a `mesh`, such as \"cube\", a `model` file, or a number of `vertices`";
        at.require(spec.is_none() || sources.count() == 1, fault)?;
        if let Some(file) = model {
            return self.model_draws(file, layers, transform, pass, at.key("model"));
        }
        let (mut draw, opacity) = self.draw(layers)?;
        let program = self.builder.program(draw.program);
        at.require(
            program.stage(Stage::Compute).is_none(),
            "a compute shader needs a pass of its own, with `dispatch`",
        )?;
        let is_plain = program.is_built_in();
        let counts_vertices = program.stage(Stage::Vertex).is_some_and(|vertex| vertex.counts_vertices);
        let needs = self.add_attributes(&mut draw, layers)?;
        match (mesh, vertices) {
            (Some(mesh), _) => self.add_mesh(&mut draw, mesh, needs, at.key("mesh"))?,
            (_, Some((count, at))) => self.add_vertices(&mut draw, count, at)?,
            _ => {
                let counts = "`vertices = 3` for one triangle, 6 for two, or 4 with `primitive = \"triangle_strip\"`";
                let fault =
                    format!("its vertex shader makes its own corners from `gl_VertexID`; say how many: {counts}");
                at.key("shader").require(needs.positions || !counts_vertices, fault)?;
                self.add_shape(&mut draw, Shape::Plane, needs);
                draw.shape = None;
                if is_plain {
                    draw = draw.with("u_model_view_projection", DMat4::IDENTITY);
                }
            }
        }
        Ok(vec![(Draw { transform, ..draw }, opacity)])
    }
}
