//! Wavefront OBJ. Each material becomes one part, or one for each object if their names have a meaning.

mod mtl;

use std::borrow::Cow;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{Result, ensure};
use glam::Vec2;

use super::ModelSource;
use super::colors::Colors;
use super::faces::{ABSENT, Corner, Faces, Piece, Pools, Style};
use super::geometry::Positions;
use super::look::{append, flip, still_part};
use super::text::{Text, unmarked};
use crate::guess::has_role;
use crate::world::normals::Smoothing;
use crate::world::{Model, Node, Part, Topology, Unstated};

pub(super) fn load(source: &ModelSource) -> Result<Model> {
    let mut text = Text::new(unmarked(&source.file), 0);
    let mut obj = Obj { lines: Faces::new(Topology::Lines), points: Faces::new(Topology::Points), ..Obj::default() };
    obj.uses.push(Use::default());
    while text.next_line()? {
        obj.statement(&mut text, source)?;
    }
    ensure!(
        obj.has_known || !obj.has_unknown,
        "it is not a Wavefront OBJ, though it has that extension; export it as one"
    );
    obj.into_model(source)
}

/// What a corner's three numbers count.
const COUNTED: [&str; 3] = ["vertices", "texture coordinates", "normals"];
/// The cosine of 80°. Some exporters put a whole box in one smoothing group.
const GROUP_CREASE: f32 = 0.17;

/// The material and the object of some faces, as the file names them.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Use {
    material: Option<Rc<[u8]>>,
    object: Rc<str>,
}

#[derive(Default)]
struct Obj {
    positions: Positions,
    colors: Colors,
    pools: Pools,
    polygons: Faces,
    lines: Faces,
    points: Faces,
    corners: Vec<Corner>,
    /// The highest index of each kind that pointed ahead of its line, and that line.
    ahead: [(i64, usize); 3],
    style: Style,
    libraries: Vec<Vec<u8>>,
    /// What each style's number stands for.
    uses: Vec<Use>,
    states_smoothing: bool,
    has_free_form: bool,
    /// Of statements. Comments are neither.
    has_known: bool,
    has_unknown: bool,
}

impl Obj {
    fn statement(&mut self, text: &mut Text, source: &ModelSource) -> Result<()> {
        match text.word() {
            b"v" => self.vertex(text)?,
            b"vt" => {
                let uv = Vec2::new(text.number()? as f32, text.try_number().unwrap_or(0.0) as f32);
                self.pools.uvs.push(flip(uv));
            }
            b"vn" => self.pools.normals.push(text.point()?.as_vec3()),
            b"f" | b"fo" => {
                self.read_corners(text)?;
                if self.corners.len() < 3 {
                    ensure!(!text.is_cut_short(), text.expected("a face's corner"));
                    source.assets.warn("faces with fewer than three corners are left out");
                }
                self.polygons.add(&self.corners, self.style);
            }
            b"l" => {
                self.read_corners(text)?;
                self.lines.add(&self.corners, self.style);
            }
            b"p" => {
                self.read_corners(text)?;
                self.points.add(&self.corners, self.style);
            }
            b"s" => {
                let group = text.try_number().map_or_else(|| u32::from(text.word() == b"on"), |number| number as u32);
                let smooth = Smoothing::Group { number: group, crease: GROUP_CREASE };
                (self.style.smoothing, self.states_smoothing) =
                    (if group > 0 { smooth } else { Smoothing::Flat }, true);
            }
            b"usemtl" => self.next_use().material = Some(text.rest().into()),
            b"o" | b"g" => self.next_use().object = String::from_utf8_lossy(text.rest()).into(),
            b"mtllib" => self.libraries.push(text.rest().into()),
            b"curv" | b"surf" => self.has_free_form = true,
            b"" => {
                self.comment(text);
                return Ok(());
            }
            _ => {
                self.has_unknown = true;
                return Ok(());
            }
        }
        self.has_known = true;
        Ok(())
    }

    fn next_use(&mut self) -> &mut Use {
        self.uses.push(self.uses[self.style.material].clone());
        self.style.material = self.uses.len() - 1;
        &mut self.uses[self.style.material]
    }

    /// Gives equal uses one number. Objects stay apart only if some name says how one is drawn.
    fn join_uses(&mut self) {
        if !self.uses.iter().any(|it| has_role(&it.object)) {
            let unnamed = Rc::<str>::default();
            self.uses.iter_mut().for_each(|it| it.object = unnamed.clone());
        }
        let mut first = HashMap::new();
        let numbers: Vec<_> = self.uses.iter().enumerate().map(|(at, it)| *first.entry(it).or_insert(at)).collect();
        for faces in [&mut self.polygons, &mut self.lines, &mut self.points] {
            faces.renumber(|number| numbers[number]);
        }
    }

    /// A position may be followed by a weight, which only curves use, or by a colour.
    fn vertex(&mut self, text: &mut Text) -> Result<()> {
        let position = text.point()?;
        if text.has_more()
            && let [Some(red), Some(green), Some(blue)] = [(); 3].map(|()| text.try_number())
        {
            self.colors.resize(self.positions.len());
            self.colors.push([red, green, blue, f64::INFINITY]);
        }
        self.positions.push(position);
        Ok(())
    }

    /// ZBrush keeps vertex colours in comments, as a mask, red, green and blue in hexadecimal.
    fn comment(&mut self, text: &mut Text) {
        if text.take(b"#MRGB") {
            for digits in text.rest().chunks_exact(8) {
                let packed = u32::from_str_radix(&String::from_utf8_lossy(digits), 16).unwrap_or(u32::MAX);
                let [_, red, green, blue] = packed.to_be_bytes().map(|level| f64::from(level) / 255.0);
                self.colors.push([red, green, blue, f64::INFINITY]);
            }
        }
    }

    fn read_corners(&mut self, text: &mut Text) -> Result<()> {
        self.corners.clear();
        while text.has_more() {
            let index = text.integer().ok_or_else(|| text.expected("a vertex index"))?;
            let mut corner = Corner::at(self.resolve(0, index, text)?);
            if text.take(b"/") {
                corner.uv = self.optional_index(1, text)?;
                if text.take(b"/") {
                    corner.normal = self.optional_index(2, text)?;
                }
            }
            self.corners.push(corner);
        }
        Ok(())
    }

    /// Some exporters write 0 for an index that they do not have.
    fn optional_index(&mut self, kind: usize, text: &mut Text) -> Result<u32> {
        match text.integer() {
            Some(index) if index > 0 || index < 0 && self.count(kind) > 0 => self.resolve(kind, index, text),
            _ => Ok(ABSENT),
        }
    }

    fn count(&self, kind: usize) -> i64 {
        [self.positions.len(), self.pools.uvs.len(), self.pools.normals.len()][kind] as i64
    }

    /// Indices count from 1, or back from the latest if negative.
    #[inline]
    fn resolve(&mut self, kind: usize, index: i64, text: &Text) -> Result<u32> {
        let count = self.count(kind);
        let resolved = if index < 0 { count + index } else { index - 1 };
        ensure!(resolved >= 0, bad_index(kind, index, count, text.line()));
        if index > count && index > self.ahead[kind].0 {
            self.ahead[kind] = (index, text.line());
        }
        Ok(resolved as u32)
    }

    fn into_model(mut self, source: &ModelSource) -> Result<Model> {
        for (kind, &(index, line)) in self.ahead.iter().enumerate() {
            // Some exporters write every corner as 1/1/1, whatever the file holds.
            let is_left_out = kind > 0 && self.count(kind) == 0;
            ensure!(index <= self.count(kind) || is_left_out, bad_index(kind, index, self.count(kind), line));
        }
        let is_cloud = self.polygons.is_empty() && self.lines.is_empty() && self.points.is_empty();
        if self.has_free_form {
            ensure!(!is_cloud, "it holds only free-form curves and surfaces; export it again as a polygon mesh");
            source.assets.warn("free-form curves and surfaces are left out; export them as polygons to see them");
        }
        if self.colors.len() > 0 {
            self.colors.resize(self.positions.len());
        }
        self.join_uses();
        let (positions, origin) = self.positions.finish();
        if is_cloud {
            self.points.plain(Style::default()).extend(0..positions.len() as u32);
        }
        let pools = Pools { positions, colors: self.colors.finish(), ..self.pools };
        let mut meshes = self.lines.into_meshes(Cow::Borrowed(&pools))?;
        meshes.extend(self.points.into_meshes(Cow::Borrowed(&pools))?);
        meshes.extend(self.polygons.into_meshes(Cow::Owned(pools))?);

        let names_materials = self.uses.iter().any(|it| it.material.is_some());
        let mut library = mtl::Library::read(&self.libraries, names_materials, source)?;
        let unstated =
            Unstated { smoothing: !self.states_smoothing, fillers: true, tints: true, mixing: true, color_use: false };
        let mut model = Model { unstated, ..Model::default() };
        for Piece { material: number, mesh, .. } in meshes {
            let Use { material, object } = &self.uses[number];
            let material = library.material(material.as_deref(), source, &mut model)?;
            let node = Some(append(&mut model.nodes, Node { name: object.to_string(), ..Node::default() }));
            model.parts.extend(still_part(mesh, material, origin, source.assets).map(|part| Part { node, ..part }));
        }
        Ok(model)
    }
}

#[cold]
fn bad_index(kind: usize, index: i64, count: i64, line: usize) -> String {
    format!(
        "line {line} has the index {index}, but the {} run from 1 to {count}; export the model again",
        COUNTED[kind]
    )
}
