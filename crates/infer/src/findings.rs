//! What a sample proves, what it leaves open, and the line that says so.

use std::path::Path;

use vpxm_base::text::counted;
use vpxm_wire::protocol::Profile;

use super::draft::{Draft, Line};
use super::placement::Placement;
use super::sample::Sample;
use super::writing::profile_text;
use super::{hints, placement, topology, vertex};

pub struct Findings {
    pub draft: Draft,
    /// `rel410` if nothing was found.
    pub profile: Profile,
    /// Whether the scene can be drawn through its dcs nodes.
    pub places_scene: bool,
    /// What was applied and what was not. `None` for a capture without dcs nodes.
    pub summary: Option<String>,
}

impl Findings {
    pub fn new(sample: &Sample) -> Self {
        Self::of(sample, placement::find(sample), Vec::new())
    }

    /// Also offers guesses about the words that are left.
    pub fn with_hints(sample: &Sample) -> Self {
        let placement = placement::find(sample);
        let hints = hints::hints(sample, &placement);
        Self::of(sample, placement, hints)
    }

    fn of(sample: &Sample, placement: Placement, hints: Vec<Line>) -> Self {
        let (positions, vertices) = vertex::find(sample);
        // Replay does not look into a capture that has no dcs nodes, so nothing applies to one.
        let (has_dcs, mut places_scene) = (sample.dcs_nodes > 0, placement.places_scene);
        let mut draft = Draft::default();
        draft.merge(placement.draft, places_scene);
        draft.doubts.retain(|_| has_dcs);
        draft.merge(topology::find(sample, &positions), has_dcs);
        draft.merge(vertices, has_dcs);
        draft.offered.extend(hints);

        let mut profile = Profile::rel410();
        if !draft.applied.is_empty() {
            match Profile::parse(&profile_text(&draft.applied, &[], &[])) {
                Ok(parsed) => profile = parsed.inferred(Vec::new()),
                Err(error) => {
                    let doubt = format!("the findings contradict each other: {error:#}");
                    draft.doubts.insert(0, doubt);
                    draft.offered.append(&mut draft.applied);
                    draft.found.clear();
                    places_scene = false;
                }
            }
        }

        let (dcs_nodes, census) = (counted(sample.dcs_nodes, "dcs node"), &placement.census);
        let (found, open) = (draft.found.join("; "), draft.doubts.join("; "));
        let mut parts = Vec::new();
        if places_scene {
            parts.push(format!("placed the scene through {dcs_nodes}, inferring {found}"));
            if let count @ 1.. = census.geogroups - census.placed_geogroups {
                let is_drawn = census.draw == "placed_and_unplaced";
                let fate = if is_drawn { "drawn in world space" } else { "not drawn" };
                parts.push(format!("{fate}: {} that nothing places", counted(count, "geogroup")));
            }
            parts.extend(census.has_several_lods.then(|| "each object shows its first lod".into()));
            parts.extend((!open.is_empty()).then(|| format!("left unexplained: {open}")));
        } else {
            let outcome = "so every geogroup is drawn where it lies";
            parts.push(format!("{dcs_nodes} left unexplained ({open}), {outcome}"));
            parts.extend((!found.is_empty()).then(|| format!("inferred {found}")));
        }
        Self { draft, profile, places_scene, summary: has_dcs.then(|| parts.join("; ")) }
    }

    /// The summary, with the command that shows the evidence.
    pub fn remark(&self, capture: &Path) -> Option<String> {
        let name = capture.to_string_lossy();
        let argument = if name == "stdin" { "-".into() } else { vpxm_base::shell::quote(&name) };
        let summary = self.summary.as_ref()?;
        Some(format!("{name}: {summary}. `vpxm infer {argument}` shows the candidates"))
    }
}
