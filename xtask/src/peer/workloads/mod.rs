//! Generated captures that each take away something that a fast renderer might lean on.

mod duel;
mod flat;
mod lit;
pub mod shaded;
pub mod writer;

use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use writer::Writer;

type Make = fn(&mut Rng) -> Result<Writer>;

const WORKLOADS: [(&str, &str, Make); 11] = [
    ("open", "one layer that fills the view, so nothing is hidden", flat::open),
    ("cuts", "a camera cut on every frame", flat::cuts),
    ("crumbs", "8,000 geometries of four triangles", flat::crumbs),
    ("resent", "every vertex is sent again on every frame", flat::resent),
    ("small", "a 320 x 200 viewport", |random| flat::flight(random, [320, 200], 1200)),
    ("large", "a 1920 x 1080 viewport", |random| flat::flight(random, [1920, 1080], 240)),
    ("tall", "a 601 x 997 viewport", |random| flat::flight(random, [601, 997], 600)),
    ("shaded", "placed, lit, textured, fogged and cut out", shaded::grove),
    ("rooms", "large polygons under six 512 x 512 textures", lit::rooms),
    ("smooth", "256,000 small, lit triangles", lit::dense),
    ("duel", "a thousand large, textured triangles, as in a game of the 1990s", duel::duel),
];

pub fn write(folder: &Path, seed: u64) -> Result<()> {
    for (name, about, make) in WORKLOADS {
        let path = folder.join(format!("{name}.raw.bin"));
        vpxm_base::files::write(&path, &make(&mut Rng::with_seed(seed))?.encoder.into_inner())?;
        println!("{}: {about}", path.display());
    }
    Ok(())
}
