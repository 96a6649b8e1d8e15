//! The optional drawing rules, each against values worked out by hand or by formula.

use glam::{DAffine3, DVec3};
use vpxm::{Gamma, Image, Supersampling};
use vpxm_raster::{
    Draw, Filter, Fog, Lighting, Mapping, Mesh, Paint, Polygons, Projection, RenderScene, Renderer,
    ScreenDoor, Sides, Texture, Topology, Vertices,
};

use super::scenes::FILTERS;

const SIDE: u32 = 320;
const WHITE: Paint<'_> = Paint::plain([1.0; 3]);

/// The eye is at the origin and looks along -z. At z = -1, a unit is a pixel and y is up.
fn scene<'a>(draws: &[(&'a Mesh, Paint<'a>, Sides)]) -> RenderScene<'a> {
    let draw = |&(mesh, paint, sides)| Draw { mesh, placement: 0, paint, sides };
    let matrix = DAffine3::from_scale(DVec3::new(1.0, -1.0, -1.0));
    RenderScene {
        projection: Projection {
            width: SIDE,
            height: SIDE,
            matrix,
            eye: DVec3::ZERO,
            near: 0.5,
            far: 9.0,
        },
        background: [0.0; 3],
        draws: draws.iter().map(draw).collect(),
        placements: vec![DAffine3::IDENTITY],
        lighting: None,
        fog: None,
    }
}

fn render(scene: &RenderScene<'_>) -> Image {
    let mut image = Image::default();
    Renderer::default().render(
        scene,
        Supersampling::One,
        Gamma::Linear,
        super::canvas(&mut image, scene),
    );
    image
}

fn covered(scene: &RenderScene<'_>) -> usize {
    render(scene).rgb().chunks(3).filter(|pixel| pixel != &[0; 3]).count()
}

fn polygon(vertices: Vertices, topology: Topology) -> Mesh {
    let closing = (topology == Topology::Loop).then_some(0);
    let indices: Vec<_> = (0..vertices.count() as u32).chain(closing).collect();
    Mesh::new(vertices, Polygons { length: indices.len(), indices, topology })
}

/// It fills the view. u runs from -1 at the left to 3 at the right, and v likewise from the top.
fn wall(depth: f32) -> Mesh {
    let corner = |[x, y]: [f32; 2]| {
        let reach = SIDE as f32 / 2.0 * depth;
        [x * reach, y * reach, -depth, 1.0 + 2.0 * x, 1.0 - 2.0 * y]
    };
    let floats = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(corner).concat();
    polygon(Vertices { floats, stride: 5, uv: Some(3), ..Vertices::plain(&[]) }, Topology::Loop)
}

#[test]
fn emission_adds_to_reflected_light_and_a_paint_can_escape_light_and_fog() {
    let (mesh, texture) = (wall(2.0), Texture::new(1, 1, vec![0xff33_ffff]).unwrap());
    let colour = |unlit, fog_immune, mapping| {
        let paint = Paint {
            emissive: [0.2, 0.8, 1.0],
            unlit,
            fog_immune,
            mapping,
            ..Paint::plain([0.4, 0.8, 0.8])
        };
        let mut scene = scene(&[(&mesh, paint, Sides::Both)]);
        scene.lighting = Some(Lighting { ambient: DVec3::splat(0.5), lights: Vec::new() });
        scene.fog = Some(Fog { start: 0.0, end: 10.0, colour: [0.0; 3] });
        render(&scene).pixel(99, 99)
    };
    assert_eq!(colour(false, true, None), [102, 255, 255]);
    assert_eq!(colour(true, true, None), [153, 255, 255]);
    // The clamp comes before the fog, and after the texel.
    assert_eq!(colour(false, false, None), [82, 204, 204]);
    assert_eq!(colour(true, false, None), [122, 204, 204]);
    assert_eq!(colour(true, true, Some(Mapping::plain(&texture))), [153, 255, 92]);
}

#[test]
fn a_screen_door_keeps_its_pattern_of_samples_and_the_rest_hide_nothing() {
    let order = [[0, 8, 2, 10], [12, 4, 14, 6], [3, 11, 1, 9], [15, 7, 13, 5]];
    let (near, far) = (wall(1.0), wall(2.0));
    for opacity in [f32::NAN, -1.0, 0.0, 0.5 / 16.0, 0.04, 0.3, 0.5, 15.5 / 16.0, 0.97, 7.0] {
        let door = Paint { opacity: ScreenDoor::new(opacity), ..WHITE };
        let scene = scene(&[(&near, door, Sides::Both), (&far, WHITE, Sides::Both)]);
        for samples in [Supersampling::One, Supersampling::Two] {
            let winners = Renderer::default().visibility(&scene, samples);
            for (x, y) in (0..winners.width).flat_map(|x| (0..winners.height).map(move |y| (x, y)))
            {
                let is_kept = opacity > (order[y as usize % 4][x as usize % 4] as f32 + 0.5) / 16.0;
                assert_eq!(winners.at(x, y).unwrap().draw, usize::from(!is_kept), "{opacity}");
            }
        }
    }
}

#[test]
fn the_front_is_where_the_normal_points_in_world_space() {
    // Each is anticlockwise with y up, so its normal is +z, towards the eye.
    let notched = [[40, 20], [20, 20], [20, 40], [0, 40], [0, 0], [40, 0]];
    let shapes: [(Topology, &[[i32; 2]], usize); 5] = [
        (Topology::Loop, &[[0, 0], [40, 0], [40, 40], [0, 40]], 1600),
        (Topology::Loop, &[[0, 40], [0, 0], [40, 0], [10, 10]], 400),
        (Topology::Loop, &notched, 1200),
        (Topology::Fan, &[[0, 0], [40, 0], [40, 40], [20, 40], [0, 40]], 1600),
        (Topology::Strip, &[[0, 40], [0, 0], [20, 40], [20, 0], [40, 40], [40, 0]], 1600),
    ];
    let scale = |x, z| DAffine3::from_scale(DVec3::new(x, 1.0, z));
    for (topology, corners, area) in shapes {
        // The second mirroring is in the mesh, so that concave outlines of both windings are cut up.
        for [in_mesh, in_placement, in_lens, in_depth] in (0..16)
            .map(|bits| [0, 1, 2, 3].map(|bit| if bits >> bit & 1 == 0 { 1.0 } else { -1.0 }))
        {
            let point =
                |&[x, y]: &[i32; 2]| [x as f32 * in_mesh as f32, y as f32, -in_depth as f32];
            let points: Vec<_> = corners.iter().map(point).collect();
            let mesh = polygon(Vertices::plain(&points), topology);
            let [both, front, back] = [Sides::Both, Sides::Front, Sides::Back].map(|sides| {
                let mut scene = scene(&[(&mesh, WHITE, sides)]);
                scene.placements[0] = scale(in_placement, in_depth);
                scene.projection.matrix = scale(in_lens, 1.0) * scene.projection.matrix;
                let mut listed = 0;
                scene.project_triangles(0, |_, _| listed += 1);
                (covered(&scene), listed)
            });
            assert!(both.0.abs_diff(area) <= 20 && both.1 == corners.len() - 2, "{corners:?}");
            let expected = if in_mesh == in_placement { [both, (0, 0)] } else { [(0, 0), both] };
            assert_eq!([front, back], expected, "{topology:?} {corners:?}");
        }
    }
}

#[test]
fn a_culled_face_hides_nothing() {
    let (near, far) = (wall(1.0), wall(2.0));
    let scene = scene(&[(&near, Paint::plain([0.0; 3]), Sides::Back), (&far, WHITE, Sides::Front)]);
    assert_eq!(covered(&scene), (SIDE * SIDE) as usize);
}

#[test]
fn one_strip_of_a_million_vertices_has_one_front() {
    let point = |index: u32| [(index / 2) as f32 / 4096.0, (1 - index % 2) as f32 * 10.0, -1.0];
    let points: Vec<_> = (0..(1 << 20) + 2).map(point).collect();
    let mesh = polygon(Vertices::plain(&points), Topology::Strip);
    let covered = |sides| covered(&scene(&[(&mesh, WHITE, sides)]));
    assert_eq!([Sides::Both, Sides::Front, Sides::Back].map(covered), [1280, 1280, 0]);
}

#[test]
fn each_axis_wraps_or_clamps_with_or_without_filtering() {
    // Red rises along u and green along v.
    let texel = |index: u32| (index % 4 * 80) | (index / 4 * 80) << 8;
    let (mesh, texture) = (wall(1.0), Texture::new(4, 4, (0..16).map(texel).collect()).unwrap());
    for case in 0..4 * FILTERS.len() {
        let (filter, clamp) = (FILTERS[case / 4], [case & 1 != 0, case & 2 != 0]);
        let offset = [0.25, -1.25];
        let mapping = Mapping { filter, clamp, offset, ..Mapping::plain(&texture) };
        let image =
            render(&scene(&[(&mesh, Paint { mapping: Some(mapping), ..WHITE }, Sides::Both)]));
        for (pixel, axis) in (0..SIDE).flat_map(|pixel| [(pixel, 0), (pixel, 1)]) {
            let at = ((pixel as f32 + 0.5) / SIDE as f32 * 4.0 - 1.0 + offset[axis]) * 4.0;
            let value = |whole: f32| {
                80.0 * if clamp[axis] { whole.clamp(0.0, 3.0) } else { whole.rem_euclid(4.0) }
            };
            let (first, part) = ((at - 0.5).floor(), (at - 0.5).rem_euclid(1.0));
            let filtered = value(first) * (1.0 - part) + value(first + 1.0) * part;
            let expected = if filter == Filter::Nearest { value(at.floor()) } else { filtered };
            let actual = f32::from(image.pixel(pixel, pixel)[axis]);
            assert!((actual - expected).abs() < 1.5, "{filter:?} {clamp:?} at {pixel}");
        }
    }
}

#[test]
fn point_sampling_ignores_mipmaps_and_a_clamp_stops_at_the_edge_of_any_level() {
    // Its left half is dark, with black and grey columns in turn. A pixel spans 6.4 texels.
    let texel = |index: u32| if index % 512 < 256 { index % 2 * 100 } else { 200 };
    let (mesh, texture) =
        (wall(1.0), Texture::new(512, 8, (0..4096).map(texel).collect()).unwrap());
    let reds = |filter, columns: std::ops::Range<u32>| {
        let mapping = Mapping { filter, clamp: [true; 2], ..Mapping::plain(&texture) };
        let image =
            render(&scene(&[(&mesh, Paint { mapping: Some(mapping), ..WHITE }, Sides::Both)]));
        let reds: std::collections::BTreeSet<_> = columns.map(|x| image.pixel(x, 9)[0]).collect();
        Vec::from_iter(reds)
    };
    assert_eq!(reds(Filter::Nearest, 80..115), [0, 100]);
    assert_eq!(reds(Filter::Mipmapped, 0..115), [50]);
    assert_eq!(reds(Filter::Mipmapped, 125..SIDE), [200]);
}

#[test]
fn without_mipmaps_a_minified_texture_mixes_only_the_two_nearest_columns() {
    // Black and grey columns in turn. A pixel spans 6.4 texels, so mipmaps would give 50 all over.
    let texels = (0..4096).map(|index| index % 2 * 100).collect();
    let (mesh, texture) = (wall(1.0), Texture::new(512, 8, texels).unwrap());
    let mapping = Some(Mapping { filter: Filter::Bilinear, ..Mapping::plain(&texture) });
    let image = render(&scene(&[(&mesh, Paint { mapping, ..WHITE }, Sides::Both)]));
    for x in 0..SIDE {
        let from_black_centre = ((f64::from(x) + 0.5) * 6.4 - 0.5).rem_euclid(2.0);
        let expected = 100.0 * (1.0 - (from_black_centre - 1.0).abs());
        assert!((f64::from(image.pixel(x, 9)[0]) - expected).abs() < 1.0, "at {x}");
    }
}
