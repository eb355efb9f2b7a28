//! 3MF, with its production, materials and beam lattice extensions, and the projects that slicers save in it.

mod beams;
mod body;
mod document;
mod filaments;
mod package;
mod paint;
mod plates;
mod properties;
mod slicer;
mod xml;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use glam::{DMat4, DVec3, Vec4};

use self::body::{Cover, Look, Meshes};
use self::document::{Document, Placement};
use self::package::{Entry, Package};
use self::plates::Item;
use self::properties::MetallicRoughness;
use self::slicer::{Project, Volume};
use super::ModelSource;
use super::budget::Budget;
use super::colors::to_factor;
use super::look::append;
use crate::assets::Assets;
use crate::world::{AlphaMode, Border, EncodedImage, Map, Material, Model, Part, Slot, Unstated};

const DEEPEST: usize = 100;

pub(super) fn load(source: &ModelSource) -> Result<Model> {
    let mut package = Package::open(&source.file)?;
    let root = package.related("/3dmodel", &["3D/3dmodel.model"])?;
    let root = root.context("the archive has no 3D model in it; check that it is a 3MF file")?;
    let mut build = Build {
        project: Project::read(&mut package, source.assets)?,
        package,
        root,
        assets: source.assets,
        documents: HashMap::new(),
        meshes: HashMap::new(),
        materials: HashMap::new(),
        images: HashMap::new(),
        inside: Vec::new(),
        stand_ins: HashSet::new(),
        budget: Budget::default(),
        model: Model {
            up: Some(DVec3::Z),
            unstated: Unstated { fillers: true, ..Unstated::default() },
            ..Model::default()
        },
    };
    let mut items = Vec::new();
    for item in std::mem::take(&mut build.document(root)?.build) {
        build.place(&item, root, DMat4::IDENTITY, None)?;
        items.push(Item { object: item.object, parts: build.model.parts.drain(..).collect() });
    }
    build.model.parts = plates::arrange(items, &build.project, source.selection.scene.as_deref())?;
    build.finish()
}

/// An object: its document and its id there.
type ObjectKey = (Entry, u32);

/// Walks the build items down to their meshes, reading each document and object once.
struct Build<'a> {
    package: Package<'a>,
    root: Entry,
    project: Project,
    assets: &'a Assets,
    documents: HashMap<Entry, Document>,
    meshes: HashMap<ObjectKey, Rc<Meshes>>,
    materials: HashMap<(Entry, Look), Option<usize>>,
    images: HashMap<Entry, usize>,
    /// The objects that the walk is inside.
    inside: Vec<ObjectKey>,
    /// The objects whose meshes only stand in for their slices.
    stand_ins: HashSet<ObjectKey>,
    budget: Budget,
    model: Model,
}

impl Build<'_> {
    fn document(&mut self, entry: Entry) -> Result<&mut Document> {
        if !self.documents.contains_key(&entry) {
            let document = self.package.xml(entry, |xml| Document::read(xml, self.assets))?;
            self.documents.insert(entry, document);
        }
        Ok(self.documents.entry(entry).or_default())
    }

    fn place(&mut self, placement: &Placement, from: Entry, outer: DMat4, filament: Option<u32>) -> Result<()> {
        let missing = |what| format!("it refers to {what}, which it does not hold; export the model again");
        let entry = match &placement.path {
            Some(path) => self.package.find(path).with_context(|| missing(format!("the part {path}")))?,
            None => from,
        };
        let (id, key) = (placement.object, (entry, placement.object));
        ensure!(!self.inside.contains(&key), "object {id} is a component of itself, a cycle; export the model again");
        ensure!(self.inside.len() < DEEPEST, "its components nest past the limit of {DEEPEST}; flatten them");
        self.budget.visit()?;
        let scale = self.document(entry)?.millimetres / self.document(from)?.millimetres;
        let transform = outer * placement.transform * DMat4::from_scale(DVec3::splat(scale));
        let object = self.document(entry)?.objects.get(&id).with_context(|| missing(format!("object {id}")))?;
        let (components, is_other, is_stand_in) = (object.components.clone(), object.is_other, object.is_stand_in());
        if is_other && !self.inside.is_empty() {
            return Ok(());
        }
        self.stand_ins.extend(is_stand_in.then_some(key));
        let filament = self.settings(key).and_then(|settings| settings.filament).or(filament);
        self.add_parts(key, transform, filament)?;
        self.inside.push(key);
        for (component, volume) in components.iter().zip(self.volumes(key, &components)) {
            if volume.is_hidden {
                self.budget.visit()?;
            } else {
                self.place(component, entry, transform, volume.filament.or(filament))?;
            }
        }
        self.inside.pop();
        Ok(())
    }

    fn settings(&self, (entry, id): ObjectKey) -> Option<&slicer::Settings> {
        self.project.objects.get(&id).filter(|_| entry == self.root)
    }

    /// What the slicer says of each component. Two can share one object, so their order counts before their ids.
    fn volumes(&self, key: ObjectKey, components: &[Placement]) -> Vec<Volume> {
        let listed = self.settings(key).map_or(&[][..], |settings| &settings.components);
        let mut by_id: Option<HashMap<_, _>> = None;
        let volumes = components.iter().enumerate().map(|(place, component)| match listed.get(place) {
            Some(&(id, volume)) if id == component.object => volume,
            _ => {
                let by_id = by_id.get_or_insert_with(|| listed.iter().copied().collect());
                by_id.get(&component.object).copied().unwrap_or_default()
            }
        });
        volumes.collect()
    }

    fn add_parts(&mut self, key @ (entry, id): ObjectKey, transform: DMat4, filament: Option<u32>) -> Result<()> {
        if !self.meshes.contains_key(&key) {
            let body = std::mem::take(&mut self.document(entry)?.objects.entry(id).or_default().body);
            let volumes = self.settings(key).map_or(&[][..], |settings| &settings.stretches);
            let meshes = body::meshes(body, &self.documents[&entry].properties, volumes, self.assets);
            let meshes = meshes.with_context(|| format!("in object {id}"))?;
            meshes.pieces.iter().try_for_each(|(_, mesh)| self.budget.hold(mesh))?;
            self.meshes.insert(key, Rc::new(meshes));
        }
        let meshes = self.meshes[&key].clone();
        let transform = transform * DMat4::from_translation(meshes.origin);
        ensure!(transform.is_finite(), "object {id} is placed at infinity; export the model again");
        for (look, mesh) in &meshes.pieces {
            self.budget.draw(mesh)?;
            let material = match look {
                Look::Filament(own) => self.material(self.root, Look::Filament(own.or(filament).or(Some(1))))?,
                _ => self.material(entry, look.clone())?,
            };
            self.model.parts.push(Part {
                mesh: mesh.clone().into(),
                material,
                transform: transform.into(),
                node: None,
                skin: None,
            });
        }
        Ok(())
    }

    fn material(&mut self, entry: Entry, look: Look) -> Result<Option<usize>> {
        let key = (entry, look);
        if let Some(&known) = self.materials.get(&key) {
            return Ok(known);
        }
        let material = match key.1 {
            Look::Filament(number) => {
                let (number, filaments) = (number.unwrap_or(1), &self.project.filaments);
                let color = filaments.get(&number).or_else(|| {
                    let first = filaments.get(&1)?;
                    self.assets.warn(format!("filament {number} has no colour in the project, so it has the first's"));
                    Some(first)
                });
                color.map(|color| Material { name: "filament".into(), ..Material::plastic(color.with_w(1.0)) })
            }
            Look::Solid { ref name, color, finish } => {
                Some(Material { name: name.clone(), ..finished(to_factor(color), finish) })
            }
            Look::Coat { texture, finish, cover, border } => {
                let alpha_mode = match cover {
                    Cover::Opaque => AlphaMode::Opaque,
                    Cover::Blended => AlphaMode::Blend,
                    Cover::Topmost => AlphaMode::Mask { cutoff: 0.5 },
                };
                let map = texture.map(|id| self.map(entry, id)).transpose()?;
                let maps = map.map(|map| (Slot::BaseColor, map)).into_iter().collect();
                let axes = texture.and_then(|id| Some(self.documents[&entry].properties.textures.get(&id)?.is_bounded));
                let border = axes.filter(|axes| axes.contains(&true)).zip(border);
                let border = border.map(|(axes, color)| Border { axes, color: to_factor(color) });
                let plain = finished(Vec4::ONE, finish);
                Some(Material { name: "colour".into(), maps, alpha_mode, border, srgb_gradients: true, ..plain })
            }
        };
        let index = material.map(|material| append(&mut self.model.materials, material));
        self.materials.insert(key, index);
        Ok(index)
    }

    fn map(&mut self, document: Entry, id: u32) -> Result<Map> {
        let texture = self.documents[&document].properties.textures.get(&id);
        let Some((texture, entry)) = texture.and_then(|texture| Some((texture, self.package.find(&texture.path)?)))
        else {
            let name = texture.map_or_else(|| id.to_string(), |texture| texture.path.clone());
            self.assets.warn(format!("the texture {name} is missing; its material is drawn without it"));
            return Ok(Map::of(append(&mut self.model.images, EncodedImage::missing(name))));
        };
        if !self.images.contains_key(&entry) {
            self.images.insert(entry, append(&mut self.model.images, self.package.image(entry)?));
        }
        let (wrap, nearest) = (texture.wrap, texture.nearest);
        Ok(Map { wrap, nearest, minifies_nearest: nearest, ..Map::of(self.images[&entry]) })
    }

    fn finish(mut self) -> Result<Model> {
        let is_real = |(key, meshes): (_, &Rc<Meshes>)| !meshes.pieces.is_empty() && !self.stand_ins.contains(key);
        let has_only_stand_ins = !self.stand_ins.is_empty() && !self.meshes.iter().any(is_real);
        if (self.model.parts.is_empty() || has_only_stand_ins)
            && let Some(entry) =
                self.package.related("/thumbnail", &["Metadata/plate_1.png", "Metadata/thumbnail.png"])?
        {
            self.model.preview = Some(self.package.image(entry)?);
            self.model.parts.clear();
            let lack = if has_only_stand_ins { "only stand-ins for its meshes" } else { "no mesh" };
            self.assets
                .warn(format!("the file has {lack}, as is usual once it is sliced, so this is its embedded preview"));
        } else if !self.stand_ins.is_empty() {
            self.assets.warn("its slices are not drawn, only the rough meshes that stand in for them");
        }
        Ok(self.model)
    }
}

fn finished(color: Vec4, finish: Option<MetallicRoughness>) -> Material {
    let mut material = Material::plastic(color);
    if let Some(finish) = finish {
        [material.metallic, material.roughness] = finish.map(|hundredths| f32::from(hundredths) / 100.0);
    }
    material
}
