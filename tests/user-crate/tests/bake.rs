//! The structs of `bake` that may gain fields, as another crate has to fill them.

use std::sync::Arc;

use vpxm::bake::glam::{Affine3, Vec3};
use vpxm::bake::*;
use vpxm::{Capture, Player};

#[test]
fn drawing_rules_are_plain_fields() -> anyhow::Result<()> {
    let mut texture = Texture::new(&Bitmap::from_fn(1, 1, |_, _| [255; 4]), Scroll::default());
    texture.clamp = [true; 2];
    let mut smoke = Material::new("smoke", Vec3::splat(0.5), Some(texture));
    smoke.opacity = 0.5;
    let mesh = Mesh::polygon([Vec3::X, Vec3::Y, Vec3::ZERO]);
    let puff = Model::new("puff", vec![Part { material: Arc::new(smoke), mesh }]);

    let mut scene = Description::default();
    let chimney = scene.place(Placement::group("chimney", Affine3::IDENTITY));
    let mut placement = Placement::of(&puff, Affine3::IDENTITY).under(chimney);
    placement.billboard = Billboard::Y;
    scene.place(placement);

    let capture = Writer::new(Vec::new(), &scene, Form::Placed)?.finish()?;
    assert_eq!(Player::new(&Capture::from_bytes(capture))?.profile().name(), "baked2");
    Ok(())
}
