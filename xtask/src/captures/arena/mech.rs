//! A mech in the scene: a dcs for each bone, which the walk moves.

use std::io::Write;
use std::sync::Arc;

use glam::{Affine3, Quat, Vec3};
use vpxm::bake::{Description, Model, Part, Placement, PlacementId, Writer};

use super::armour::{self, Livery};
use super::limb;
use super::skeleton::{Bone, Skeleton};

const SIDES: [f32; 2] = [1.0, -1.0];

pub struct Mech {
    pub skeleton: Skeleton,
    pub root: PlacementId,
    pelvis: PlacementId,
    /// The spine and the arms turn with it.
    waist: PlacementId,
    sides: [Side; 2],
}

struct Side {
    forearm: PlacementId,
    leg: [PlacementId; 2],
    foot: PlacementId,
}

/// Everything about a mech that changes.
#[derive(Clone, Copy)]
pub struct Stance {
    pub position: Vec3,
    pub heading: f32,
    /// The torso's heading, relative to the legs'.
    pub twist: f32,
    /// Grows by 1 every two steps.
    pub cycle: f32,
}

impl Mech {
    pub fn new(
        scene: &mut Description,
        name: &str,
        seed: u32,
        skeleton: Skeleton,
        livery: &Livery,
    ) -> Self {
        let limb = Model::new(
            "limb",
            vec![Part { material: livery.metal.material.clone(), mesh: limb::polygonise(seed) }],
        );
        let armour = livery.armour(skeleton.reverse_knees);
        let mut rig = Rig { scene, limb, size: skeleton.height / armour::HEIGHT };
        let root = rig.joint(None, name);
        let (pelvis, waist) = (rig.joint(Some(root), "hips"), rig.joint(Some(root), "waist"));
        rig.fit(pelvis, &armour.pelvis, Affine3::IDENTITY);
        rig.bone(waist, "spine", skeleton.spine(), None);
        rig.fit(waist, &armour.torso, Affine3::from_translation(skeleton.spine().end));
        let sides = SIDES.map(|side| {
            let ([upper_arm, forearm], [thigh, shin]) =
                (skeleton.arm(side, 0.0), skeleton.leg(side, 0.0));
            rig.bone(waist, "upper arm", upper_arm, None);
            let foot = rig.joint(Some(root), "ankle");
            rig.fit(foot, &armour.foot, Affine3::IDENTITY);
            Side {
                forearm: rig.bone(waist, "forearm", forearm, Some(&armour.gun)),
                leg: [
                    rig.bone(root, "thigh", thigh, Some(&armour.thigh)),
                    rig.bone(root, "shin", shin, Some(&armour.shin)),
                ],
                foot,
            }
        });
        Self { skeleton, root, pelvis, waist, sides }
    }

    pub fn pose(&self, writer: &mut Writer<impl Write>, stance: &Stance) {
        writer.move_to(self.root, stance.ground());
        writer.move_to(self.pelvis, Affine3::from_translation(self.skeleton.pelvis(stance.cycle)));
        writer.move_to(self.waist, self.waist_transform(stance));
        for (side, placements) in SIDES.into_iter().zip(&self.sides) {
            let [thigh, shin] = self.skeleton.leg(side, stance.cycle);
            writer
                .move_to(placements.forearm, self.skeleton.arm(side, stance.cycle)[1].transform());
            writer.move_to(placements.leg[0], thigh.transform());
            writer.move_to(placements.leg[1], shin.transform());
            writer.move_to(placements.foot, Affine3::from_translation(shin.end));
        }
    }

    /// The ends of the two arm cannon, in the world.
    pub fn muzzles(&self, stance: &Stance) -> [Vec3; 2] {
        SIDES.map(|side| {
            let Bone { start, end, .. } = self.skeleton.arm(side, stance.cycle)[1];
            let muzzle = start
                + (end - start).normalize() * armour::MUZZLE * self.skeleton.height
                    / armour::HEIGHT;
            (stance.ground() * self.waist_transform(stance)).transform_point3(muzzle)
        })
    }

    fn waist_transform(&self, stance: &Stance) -> Affine3 {
        Affine3::from_rotation_translation(
            Quat::from_rotation_y(stance.twist),
            self.skeleton.pelvis(stance.cycle),
        )
    }
}

impl Stance {
    fn ground(&self) -> Affine3 {
        Affine3::from_rotation_translation(Quat::from_rotation_y(self.heading), self.position)
    }
}

struct Rig<'a> {
    scene: &'a mut Description,
    limb: Arc<Model>,
    /// This mech's height over the armour's.
    size: f32,
}

impl Rig<'_> {
    fn joint(&mut self, parent: Option<PlacementId>, name: &str) -> PlacementId {
        self.scene.place(Placement::group(name, Affine3::IDENTITY).under(parent))
    }

    fn fit(&mut self, parent: PlacementId, piece: &Arc<Model>, transform: Affine3) {
        let transform = transform * Affine3::from_scale(Vec3::splat(self.size));
        self.scene.place(Placement::of(piece, transform).under(parent));
    }

    fn bone(
        &mut self,
        parent: PlacementId,
        name: &str,
        bone: Bone,
        plate: Option<&Arc<Model>>,
    ) -> PlacementId {
        let mut placement = Placement::of(&self.limb, bone.transform()).under(parent);
        placement.name = name.into();
        let id = self.scene.place(placement);
        if let Some(plate) = plate {
            // The plate turns with the bone, but is not stretched with it.
            self.fit(id, plate, Affine3::from_scale(bone.stretch().recip()));
        }
        id
    }
}
