//! Links, however a protocol states them, and the roots that they leave.

use std::collections::BTreeMap;

use fastrand::Rng;
use vpxm_wire::protocol::{Command, Fields, NodeName, Role};

use super::{Host, NOTHING, SEEN_RED, ahead, unturned};
use crate::support::moved;

/// A dcs as the host knows it. Each holds the square, and moves it along x by its own name.
#[derive(Clone, Copy, Default, PartialEq)]
struct Joint {
    parent: Option<u32>,
    hidden: bool,
}

type Tree = BTreeMap<u32, Joint>;

const ROOT: u32 = 100;

/// The ways in which a protocol states its links.
#[derive(Clone, Copy, Debug)]
struct Style {
    actions: bool,
    lists: bool,
    parents: bool,
    chains: bool,
}

fn lineage(tree: &Tree, name: u32) -> impl Iterator<Item = u32> + Clone {
    std::iter::successors(Some(name), |name| tree[name].parent)
}

fn children(tree: &Tree, parent: Option<u32>) -> impl Iterator<Item = u32> {
    let is_child = move |(_, joint): &(&u32, &Joint)| parent.is_some() && joint.parent == parent;
    tree.iter().filter(is_child).map(|(&name, _)| name)
}

/// Adds, moves, detaches, hides and deletes joints. A name is not used again within a frame.
fn change(before: &Tree, rng: &mut Rng) -> Tree {
    let mut tree = before.clone();
    for _ in 0..rng.usize(1..6) {
        let [name, other] = [(); 2].map(|()| rng.choice(tree.keys()).copied().unwrap());
        let is_old = name != ROOT && before.contains_key(&name);
        match rng.u8(..8) {
            0..3 => {
                let is_free = |name: &u32| !tree.contains_key(name) && !before.contains_key(name);
                tree.insert(
                    (ROOT..).find(is_free).unwrap(),
                    Joint { parent: Some(name), hidden: false },
                );
            }
            3 | 4 if name != ROOT && !lineage(&tree, other).any(|above| above == name) => {
                tree.get_mut(&name).unwrap().parent = Some(other)
            }
            5 if is_old => tree.get_mut(&name).unwrap().parent = None,
            6 if name != ROOT => tree.get_mut(&name).unwrap().hidden ^= true,
            7 if is_old && children(&tree, Some(name)).all(|child| before.contains_key(&child)) => {
                tree.remove(&name);
                tree.values_mut()
                    .for_each(|joint| joint.parent.take_if(|it| *it == name).map_or((), drop));
            }
            _ => {}
        }
    }
    tree
}

/// Flushes only the structs that differ, in any order.
fn send(host: &mut Host, style: Style, before: &Tree, tree: &Tree, rng: &mut Rng) {
    let link =
        |tree: &Tree, name| tree.get(&name).and_then(|joint: &Joint| joint.parent).map(NodeName);
    for &name in before.keys() {
        if let Some(parent) =
            link(before, name).filter(|&old| style.actions && link(tree, name) != Some(old))
        {
            host.send(Command::Detach { parent, child: NodeName(name) });
        }
        if !tree.contains_key(&name) {
            host.send(Command::Delete { node: NodeName(name) });
        }
    }
    let words = |tree: &Tree, name| {
        let joint = *tree.get(&name)?;
        let chain = || {
            let next = children(tree, joint.parent).find(|&sibling| sibling > name);
            [children(tree, Some(name)).next(), next]
        };
        let list = || Vec::from_iter(children(tree, Some(name)).map(NodeName));
        Some((
            joint.hidden,
            joint.parent.filter(|_| style.parents),
            if style.chains { chain() } else { [None; 2] },
            if style.lists { list() } else { Vec::new() },
        ))
    };
    let mut names = Vec::from_iter(tree.keys().copied());
    rng.shuffle(&mut names);
    for &name in names.iter().filter(|&&name| words(before, name) != words(tree, name)) {
        let (hidden, parent, chain, list) = words(tree, name).unwrap();
        host.flush_with(NodeName(name), Role::Dcs, moved([name as f32, 0.0, 0.0]), |flush| {
            (flush.hidden, flush.parent, flush.links) = (hidden, parent.map(NodeName), list.into());
            [flush.first_child, flush.next_sibling] = chain.map(|it| it.map(NodeName));
        });
        host.attach(NodeName(name), host.square.geogroup);
    }
    for name in names.into_iter().filter(|_| style.actions) {
        link(tree, name).into_iter().for_each(|parent| host.attach(parent, NodeName(name)));
    }
}

#[test]
fn a_changing_tree_is_drawn_alike_however_its_links_are_stated() {
    for seed in 0..600_u64 {
        let [actions, lists, parents, chains] = [1, 2, 4, 8].map(|bit| (seed % 15 + 1) & bit != 0);
        let (style, rng) = (Style { actions, lists, parents, chains }, &mut Rng::with_seed(seed));
        let mut host = Host::new(["placed", "reached"][seed as usize % 2]);
        host.attach(host.view, NodeName(ROOT));
        let (mut before, mut tree) = (Tree::new(), Tree::from([(ROOT, Joint::default())]));
        for number in 0..30 {
            send(&mut host, style, &before, &tree, rng);
            let frame = host.commit();
            let scene = frame.draw_list().unwrap().scene;
            let place = |draw: &vpxm_raster::Draw<'_>| scene.placements[draw.placement as usize];
            let mut drawn: Vec<_> =
                scene.draws.iter().map(|it| place(it).translation.x as u32).collect();
            let paths = tree.keys().map(|&name| lineage(&tree, name));
            let shown = paths.filter(|path| {
                path.clone().last() == Some(ROOT) && path.clone().all(|name| !tree[&name].hidden)
            });
            let mut expected: Vec<u32> = shown.map(Iterator::sum).collect();
            drawn.sort_unstable();
            expected.sort_unstable();
            assert_eq!(
                (drawn, host.doubts()),
                (expected, vec![]),
                "seed {seed}, frame {number}, {style:?}"
            );
            (tree, before) = (change(&tree, rng), tree);
        }
    }
}

#[test]
fn a_chain_keeps_its_order_and_ends_where_it_meets_itself() {
    let mut host = Host::new("placed");
    let [owner, a, b, c] = [(); 4].map(|()| host.create(Role::Dcs));
    host.flush_with(owner, Role::Dcs, Fields::None, |flush| flush.first_child = Some(c));
    let mut chain = |links: &[(NodeName, NodeName)]| {
        for &(node, next) in links {
            host.flush_with(node, Role::Dcs, Fields::None, |flush| flush.next_sibling = Some(next));
        }
        let frame = host.commit();
        let children = frame.node_named(owner).unwrap().1.children();
        (
            Vec::from_iter(children.iter().map(|link| frame.nodes[link.child].name)),
            host.doubts().len(),
        )
    };
    assert_eq!(chain(&[(a, b), (c, a)]), (vec![c, a, b], 0));
    assert_eq!(chain(&[(b, a), (c, b), (a, c)]), (vec![c, b, a], 0), "a ring is a whole chain");
    assert_eq!(chain(&[(a, b)]), (vec![c, b, a], 1));
    assert_eq!(chain(&[(b, owner)]), (vec![c, b], 1));
}

/// A frame's cost follows its roots.
#[test]
fn what_was_unlinked_is_no_root() {
    let mut host = Host::new("placed_and_unplaced");
    let root = host.node(Role::Dcs, ahead(unturned()));
    for _ in 0..50 {
        let shot = host.above(host.square.geogroup, Role::Dcs, moved([0.0; 3]));
        host.attach(root, shot);
        assert_eq!(host.middle(), SEEN_RED);
        host.send(Command::Detach { parent: root, child: shot });
        let frame = host.commit();
        assert_eq!((frame.walk_roots().len(), frame.draw_list().unwrap().sources.len()), (1, 0));
    }
}

#[test]
fn a_node_that_is_off_hides_all_below_it() {
    let roles = [Role::Geogroup, Role::Lod, Role::Object, Role::Instance, Role::Dcs, Role::Object];
    for draw in ["placed", "reached"] {
        let mut host = Host::new(draw);
        let mut path = vec![(host.square.geometry, Role::Geometry, Fields::None)];
        for role in roles {
            let fields = match role {
                Role::Geogroup => Fields::geogroup(host.square.material),
                Role::Dcs => ahead(unturned()),
                _ => Fields::defaults(role),
            };
            path.push((host.above(path[path.len() - 1].0, role, fields.clone()), role, fields));
        }
        host.attach(host.view, path[path.len() - 1].0);
        for (node, role, fields) in path {
            for (hidden, seen) in [(true, NOTHING), (false, SEEN_RED)] {
                host.flush_with(node, role, fields.clone(), |flush| flush.hidden = hidden);
                // Often enough for the layout to keep its meshes.
                (0..10).for_each(|_| assert_eq!(host.middle(), seen, "{draw}: {role} {node}"));
            }
        }
    }
}

#[test]
fn a_pose_lasts_until_a_flush_that_has_a_matrix() {
    let mut host = Host::new("placed");
    let (node, kind) = (NodeName(77), host.kind(Role::Dcs));
    let matrix = |host: &mut Host| match host.commit().node_named(node).unwrap().1.fields {
        Fields::Dcs { matrix, .. } => (matrix[0][0], matrix[3][0]),
        _ => panic!("it has no matrix"),
    };
    host.send(Command::Pose { node, rotation: None, position: Some([5.0; 3]) });
    host.flush_with(node, Role::Dcs, Fields::None, |flush| flush.keeps_pose = true);
    assert_eq!(matrix(&mut host), (1.0, 5.0));
    let flush = vpxm_wire::protocol::Flush::new(node, kind, Fields::dcs([[2.0; 3]; 4]));
    let refresh = vpxm_wire::protocol::Refresh { flush, rotation: None, position: None };
    host.send(Command::Refresh(refresh.into()));
    assert_eq!(matrix(&mut host), (2.0, 5.0));
    host.send(Command::Pose { node, rotation: Some([[3.0; 3]; 3]), position: None });
    assert_eq!(matrix(&mut host), (3.0, 5.0));
    host.flush(node, Role::Dcs, Fields::dcs([[4.0; 3]; 4]));
    assert_eq!((matrix(&mut host), host.doubts()), ((4.0, 4.0), vec![]));
}
