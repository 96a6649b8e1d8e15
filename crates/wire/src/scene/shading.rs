//! From materials, textures, lights and the view to the rasterizer's paint, lighting and fog.

use glam::{DAffine3, DVec3, Vec3};
use vpxm_base::limits::{self, PastLimit};
use vpxm_raster::{Filter, Fog, Light, Lighting, Mapping, Paint, ScreenDoor, Texture};

use super::{Frame, Node, NodeTable, Slot};
use crate::protocol::{Fields, LightFields, ScrollUnit, TextureFields, View};

const MISSING_MATERIAL: [f32; 3] = [1.0, 0.0, 1.0];

/// A texture node's own texels, or those of the bitmap that it names.
#[inline]
pub(super) fn texels<'a>(nodes: &'a NodeTable, texture: &'a Node) -> Option<&'a Texture> {
    let holder = texture.uses.map_or(texture, |bitmap| &nodes[bitmap]);
    Some(&holder.uploads.as_ref()?.texels.as_ref()?.data)
}

impl Frame {
    #[inline]
    pub(super) fn paint(&self, material: Option<Slot>) -> Paint<'_> {
        match material.map(|material| &self.nodes[material]) {
            Some(Node { fields: Fields::Material(material), uses, .. }) => Paint {
                diffuse: material.diffuse,
                emissive: material.emissive,
                unlit: material.unlit,
                fog_immune: material.fog_immune,
                opacity: if material.opacity >= 1.0 {
                    ScreenDoor::OPAQUE
                } else {
                    ScreenDoor::new(material.opacity)
                },
                mapping: uses.and_then(|texture| self.mapping(&self.nodes[texture])),
            },
            _ => Paint::plain(MISSING_MATERIAL),
        }
    }

    fn mapping<'a>(&'a self, texture: &'a Node) -> Option<Mapping<'a>> {
        let TextureFields { scroll, cutout, point_sampled, mipmaps, clamp_u, clamp_v, .. } =
            match texture.fields {
                Fields::Texture(fields) => fields,
                _ => TextureFields::default(),
            };
        let (scroll, clamp) = (scroll.map(f64::from), [clamp_u, clamp_v]);
        let time = match self.rules.scroll_unit {
            ScrollUnit::Second => self.source_number.0 as f64 / self.frame_rate(),
            ScrollUnit::Frame => self.source_number.0 as f64,
        };
        let offset = [0, 1].map(|axis| {
            let offset = scroll[axis] + time * scroll[axis + 2];
            // Whole turns change nothing where the texture wraps, and would cost precision.
            let offset = if clamp[axis] { offset } else { offset.fract() } as f32;
            if offset.is_finite() { offset } else { 0.0 }
        });
        let texture = texels(&self.nodes, texture)?;
        Some(Mapping {
            texture,
            offset,
            cutout,
            filter: Filter::new(point_sampled, mipmaps),
            clamp,
        })
    }

    pub(super) fn fog(&self) -> Option<Fog> {
        let View { fog, fog_start: start, fog_end: end, fog_colour: colour, .. } = self.view;
        (fog && start < end && (end - start).is_finite()).then_some(Fog { start, end, colour })
    }

    /// `lights` are those that shine, each with the world matrix that turns it.
    pub(super) fn lighting(
        &self,
        mut lights: Vec<(Slot, DAffine3)>,
    ) -> Result<Option<Lighting>, PastLimit> {
        limits::check(lights.len() as u64, limits::LIGHTS as u64, "lights")?;
        if lights.is_empty() && self.view.ambient.is_none() {
            return Ok(self.given_lighting().cloned());
        }
        let finite = |values: [f32; 3]| {
            let vector = Vec3::from(values).as_dvec3();
            if vector.is_finite() { vector } else { DVec3::ZERO }
        };
        let mut lighting =
            Lighting { ambient: finite(self.view.ambient.unwrap_or_default()), lights: Vec::new() };
        // Sums round by their order.
        lights.sort_by_key(|&(slot, _)| self.nodes[slot].draw_order());
        for (slot, world) in lights {
            let node = &self.nodes[slot];
            let Fields::Light(LightFields { colour, direction, ambient, .. }) = node.fields else {
                continue;
            };
            lighting.ambient += finite(ambient);
            let towards = match node.uses {
                Some(dcs) => self.placer().world_of(dcs)?.matrix3.z_axis,
                None => -world.transform_vector3(finite(direction)),
            };
            let light = |towards| Light { colour: finite(colour), towards };
            lighting.lights.extend(towards.try_normalize().map(light));
        }
        Ok(Some(lighting))
    }
}
