//! The node tree, flattened so that parents come before their children.

use anyhow::{Result, bail, ensure};

use super::schema::{Document, item};

/// A node listed under several parents is placed under each, so a small file can ask for many.
const MAX_REPEATS: usize = 1 << 20;

/// A node at one place in the tree.
pub struct Place {
    pub node: usize,
    /// Index of another place.
    pub parent: Option<usize>,
    /// Nodes outside the scene are placed too, since a skin may have them as joints.
    pub is_in_scene: bool,
}

pub struct Tree {
    pub places: Vec<Place>,
    /// For each node, its first place.
    first: Vec<Option<usize>>,
}

impl Tree {
    /// With no scene, every node is shown.
    pub fn of(document: &Document, scene: Option<&[usize]>) -> Result<Self> {
        let nodes = &document.nodes;
        let mut is_child = vec![false; nodes.len()];
        for &child in nodes.iter().flat_map(|node| &node.children) {
            item(nodes, child, "node")?;
            is_child[child] = true;
        }
        let mut listed = scene.unwrap_or_default().to_vec();
        listed.iter().try_for_each(|&root| item(nodes, root, "node").map(drop))?;
        // Some exporters list children among a scene's roots. They belong under their parents.
        listed.sort_by_key(|&root| is_child[root]);
        let mut others: Vec<_> = (0..nodes.len()).collect();
        others.sort_by_key(|&root| is_child[root]);
        let roots = listed.into_iter().map(|root| (root, true)).chain(others.into_iter().map(|n| (n, scene.is_none())));

        let mut tree = Self { places: Vec::with_capacity(nodes.len()), first: vec![None; nodes.len()] };
        let mut open = vec![false; nodes.len()];
        for (root, is_in_scene) in roots {
            if tree.first[root].is_none() {
                tree.descend(document, Place { node: root, parent: None, is_in_scene }, &mut open)?;
            }
        }
        Ok(tree)
    }

    pub fn place_of(&self, node: usize) -> Result<usize> {
        Ok(item(&self.first, node, "node")?.unwrap_or_default())
    }

    /// Depth first, without recursion, since chains can be as long as the file.
    fn descend(&mut self, document: &Document, root: Place, open: &mut [bool]) -> Result<()> {
        enum Step {
            Enter(Place),
            Leave(usize),
        }
        let mut steps = vec![Step::Enter(root)];
        while let Some(step) = steps.pop() {
            let place = match step {
                Step::Enter(place) => place,
                Step::Leave(node) => {
                    open[node] = false;
                    continue;
                }
            };
            if std::mem::replace(&mut open[place.node], true) {
                bail!("node {} is its own ancestor, so the nodes form a cycle; export it again", place.node);
            }
            let (node, index) = (&document.nodes[place.node], self.places.len());
            ensure!(
                index + steps.len() + node.children.len() <= 2 * open.len() + MAX_REPEATS,
                "nodes with several parents repeat past the limit of {MAX_REPEATS}; give each node one parent"
            );
            self.first[place.node].get_or_insert(index);
            steps.push(Step::Leave(place.node));
            let child = |&node| Step::Enter(Place { node, parent: Some(index), is_in_scene: place.is_in_scene });
            steps.extend(node.children.iter().rev().map(child));
            self.places.push(place);
        }
        Ok(())
    }
}
