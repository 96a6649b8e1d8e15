//! The rustdoc examples of release 0.1.0, unchanged.

fn in_the_checkout() {
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
}

#[test]
#[expect(unused_variables)]
fn one_frame() -> anyhow::Result<()> {
    in_the_checkout();
    use vpxm::{Capture, Engine, FrameSet, Player, PngEffort, Settings};

    let capture = Capture::open("captures/arena.raw.bin")?;
    let last = Player::new(&capture)?.select(FrameSet::last()).next().unwrap()?;
    let image = Engine::new()?.render(&last, &Settings::default())?;
    assert_eq!((image.width(), image.height()), (832, 512));
    let png: Vec<u8> = image.to_png(PngEffort::Fast);
    anyhow::Ok(())
}

#[test]
fn many_frames() -> anyhow::Result<()> {
    in_the_checkout();
    use vpxm::{Capture, Engine, Player, Settings, Supersampling};

    let mut frames =
        Player::new(&Capture::open("captures/arena.raw.bin")?)?.select("0-90/30".parse().unwrap());
    let settings = Settings { samples: Supersampling::One, ..Settings::default() };
    let mut hashes = Vec::new();
    Engine::new()?.replay(
        &mut frames,
        &settings,
        |_, image| image.hash(),
        |hash| {
            hashes.push(hash);
            Ok(())
        },
    )?;
    assert_eq!(hashes.len(), 4);
    assert_ne!(hashes[0], hashes[1]);
    for diagnostic in frames.player().diagnostics().list() {
        eprintln!("{diagnostic}");
    }
    anyhow::Ok(())
}

#[test]
fn bake() -> std::io::Result<()> {
    use vpxm::bake::glam::{Affine3, Vec3};
    use vpxm::bake::{Camera, Description, Form, Material, Mesh, Model, Part, Placement, Writer};

    let triangle = Model::new(
        "triangle",
        vec![Part {
            material: Material::plain("red", Vec3::X),
            mesh: Mesh::polygon([[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [0.0, 1.0, 0.0]]),
        }],
    );
    let mut scene = Description::default();
    let spinner = scene.place(Placement::of(&triangle, Affine3::IDENTITY));

    let mut writer = Writer::new(Vec::new(), &scene, Form::Placed)?;
    for frame in 0..10 {
        writer.move_to(spinner, Affine3::from_rotation_z(frame as f32 / 10.0));
        writer.frame(&Camera::look_at([0.0, 0.0, 5.0], Vec3::ZERO))?;
    }
    let capture = writer.finish()?;
    assert!(capture.starts_with(b"VPXM"));
    Ok::<(), std::io::Error>(())
}

#[test]
fn goldens() {
    in_the_checkout();
    vpxm::GoldenStore::new("captures", "golden").assert("generated/colour-bars");
}

/// Not an example: a struct literal that names every field of that release.
#[test]
fn settings_have_the_same_fields() {
    let vpxm::Settings { samples, gamma, far } = vpxm::Settings::default();
    assert_eq!(vpxm::Settings { samples, gamma, far }, vpxm::Settings::default());
}
