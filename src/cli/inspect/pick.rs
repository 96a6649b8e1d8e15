//! `vpxm pick`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use vpxm_base::text::{counted, printable};
use vpxm_replay::FrameSet;
use vpxm_tools::debug::{Mode, NodeRef};
use vpxm_tools::inspect::{Explanation, Factors, NodeFacts, Pick, Showing, Surface};
use vpxm_tools::json;
use vpxm_tools::table::{row, table};

use super::ShotOptions;
use super::input::find_moment;
use crate::cli::options::{EngineOptions, PictureOptions, SourceOptions, parse_frame, parse_list};

const MAX_CORNERS: usize = 8;
const MAX_NODES: usize = 8;

/// Name the nodes and records behind a pixel, or say why a node is not visible
#[derive(clap::Args)]
#[command(
    group(clap::ArgGroup::new("subject").required(true).args(["pixel", "node"])),
    override_usage = "vpxm pick [OPTIONS] <CAPTURE> <X,Y>\n       vpxm pick [OPTIONS] <CAPTURE> --node <NODE>",
    after_help = "Numbers after @ are byte offsets, for `vpxm dump --at`.

Examples:
  vpxm pick bt8.raw.bin 416,256 --frame 120
  vpxm pick bt8.raw.bin --node 3012 --frame -1"
)]
pub struct Args {
    /// A capture: plain, gzip or zstd, or - for stdin
    capture: PathBuf,
    /// A pixel, counted from 0,0 at the top left
    #[arg(value_name = "X,Y", value_parser = parse_pixel)]
    pixel: Option<[u32; 2]>,
    /// The reverse: where this node shows, or why it does not. A name (12, 0xc), a label, or a path of labels
    #[arg(long)]
    node: Option<NodeRef>,
    /// The frame, counted from 0; -1 is the last [default: 0]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = parse_frame)]
    frame: Option<FrameSet>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    shot: ShotOptions,
    #[command(flatten)]
    picture: PictureOptions,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    engine: EngineOptions,
}

pub fn run(args: Args) -> Result<()> {
    let now =
        find_moment(&args.capture, &args.source, args.frame, args.picture.view.name, &args.shot)?;
    let (engine, shot) =
        (args.engine.engine()?, args.shot.shot(Mode::Shaded, args.picture.settings()));
    let (worker, out) = (&mut engine.worker(), &mut io::stdout().lock());
    if let Some(node) = &args.node {
        let found = engine.install(|| shot.explain(worker, &now, node))?;
        if args.json { write_json(out, &found) } else { write_explanation(out, node, &found) }?;
    }
    if let Some(pixel) = args.pixel {
        let found = engine.install(|| shot.pick(worker, &now.frame, pixel))?;
        if args.json { write_json(out, &found) } else { write_pick(out, &found) }?;
    }
    Ok(())
}

fn write_json(out: &mut impl Write, value: &impl serde::Serialize) -> io::Result<()> {
    write!(out, "{}", json::document(value))
}

fn write_pick(out: &mut impl Write, pick: &Pick) -> io::Result<()> {
    let Pick { frame, x, y, colour: [red, green, blue], commit, .. } = *pick;
    let camera = pick.camera.map_or(String::new(), |offset| format!(", camera @{offset}"));
    let records = commit.map_or(String::new(), |it| format!(" (draw_scene @{it}{camera})"));
    writeln!(out, "pixel {x},{y} of frame {frame}{records}: colour {red},{green},{blue}")?;
    let (visible, others): (Vec<_>, Vec<_>) =
        pick.surfaces.iter().partition(|surface| surface.showing == Showing::Visible);
    for surface in &visible {
        let Surface { polygon, depth, samples, .. } = surface;
        writeln!(
            out,
            "\npolygon {polygon} at depth {depth}, in {samples} of {}",
            counted(pick.samples, "sample")
        )?;
        let nodes = [&surface.geometry, &surface.geogroup].into_iter().chain(&surface.paint);
        write_nodes(out, nodes.chain(surface.path.iter().rev()))?;
        let corners = surface.corners.iter().take(MAX_CORNERS);
        let corners: Vec<_> =
            corners.map(|corner| format!("{}={:?}", corner.vertex, corner.position)).collect();
        let more = if surface.corners.len() > MAX_CORNERS { " ..." } else { "" };
        writeln!(out, "  vertices {}{more}", corners.join(" "))?;
        surface.factors.iter().try_for_each(|factors| write_factors(out, factors))?;
        if !surface.path.is_empty() {
            let path =
                surface.path.iter().chain([&surface.geogroup]).map(|node| node.title.to_string());
            writeln!(out, "  path {}", path.collect::<Vec<_>>().join(" > "))?;
        }
    }
    let background = pick.samples - visible.iter().map(|surface| surface.samples).sum::<u32>();
    if background > 0 {
        writeln!(out, "\nbackground, in {background} of {}", counted(pick.samples, "sample"))?;
        write_nodes(out, &pick.view)?;
    }
    if !others.is_empty() {
        writeln!(out, "\nalso along this line of sight")?;
        let rows = others.iter().map(
            |Surface { showing, depth, polygon, geometry, geogroup, path, .. }| {
                let state = match showing {
                    Showing::CutOut => "  cut out",
                    Showing::ScreenDoor => "  screen door",
                    Showing::Visible | Showing::Hidden => "  hidden",
                };
                let root =
                    path.first().map_or(String::new(), |root| format!("under {}", root.title));
                row![
                    state,
                    format!("depth {depth}"),
                    format!("polygon {polygon}"),
                    geometry.title,
                    geogroup.title,
                    root
                ]
            },
        );
        writeln!(out, "{}", table("<<<<<<", rows))?;
    }
    if pick.more > 0 {
        writeln!(out, "  and {} more", pick.more)?;
    }
    Ok(())
}

fn write_factors(out: &mut impl Write, factors: &Factors) -> io::Result<()> {
    let Factors { texel, emissive, diffuse, vertex_colour, light, fog } = *factors;
    let colours = [
        ("texel", texel),
        ("emissive", Some(emissive).filter(|&it| it != [0.0; 3])),
        ("diffuse", Some(diffuse)),
        ("vertex", vertex_colour),
        ("light", light),
        ("fog", fog.map(|fog| fog.colour)),
    ];
    write!(out, "  colour")?;
    for (name, colour) in colours {
        colour.iter().try_for_each(|colour| write!(out, " {name}={colour:?}"))?;
    }
    fog.iter().try_for_each(|fog| write!(out, " fog_share={}", fog.share))?;
    writeln!(out)
}

fn write_nodes<'a>(
    out: &mut impl Write,
    nodes: impl IntoIterator<Item = &'a NodeFacts>,
) -> io::Result<()> {
    let rows = nodes.into_iter().map(|node| {
        let records: Vec<_> =
            node.records.listed().map(|(what, offset)| format!("{what} @{offset}")).collect();
        let records = if node.exists { records.join(", ") } else { "never sent".into() };
        row![format!("  {}", node.title), format!("{records}  {}", node.fields)]
    });
    table("<<", rows).lines().try_for_each(|line| writeln!(out, "{line}"))
}

fn write_explanation(out: &mut impl Write, node: &NodeRef, found: &Explanation) -> io::Result<()> {
    let frame = found.frame;
    match found.visible {
        Some(cover) => {
            let ([left, top], [right, bottom]) = (cover.first, cover.last);
            let pixels = counted(cover.pixels, "pixel");
            writeln!(
                out,
                "node {node} is visible in frame {frame}: {pixels} from {left},{top} to {right},{bottom}"
            )?
        }
        None => writeln!(out, "node {node} is not visible in frame {frame}")?,
    }
    let part = if found.visible.is_some() { "partly " } else { "" };
    for reason in &found.reasons {
        writeln!(out, "  {part}{}", printable(reason))?;
    }
    if !found.nodes.is_empty() {
        writeln!(out)?;
        write_nodes(out, found.nodes.iter().take(MAX_NODES))?;
    }
    if found.nodes.len() > MAX_NODES {
        writeln!(out, "  and {} more", found.nodes.len() - MAX_NODES)?;
    }
    Ok(())
}

fn parse_pixel(text: &str) -> Result<[u32; 2], &'static str> {
    parse_list(text, |_| true).ok_or("expected a column and a row, as in 416,256")
}
