"""Lets vpxm draw what board.py decodes, with --decoder "python decoder.py {capture} {frames}"."""

from collections.abc import Container, Iterator

import numpy as np
from board import Board
from numpy.typing import NDArray

import vpxm

VISIBLE, AMBIENT, XYZ_UV_STRIP = 0x04, 1, 1


def draws_from(board: Board, name: int, parent: NDArray[np.float64], path: str) -> Iterator[vpxm.Draw]:
    """The draws of a dcs, its children and its later siblings."""
    while name:
        dcs = board.nodes[name]
        flags, child, sibling, geogroup = dcs.words[3:7]
        if flags & VISIBLE:
            world, own_path = parent @ dcs.matrix, f"{path}/part {name}"
            material = board.nodes[board.nodes[geogroup].words[16]]
            texture = board.nodes.get(material.words[2])
            for item in board.nodes[geogroup].items:
                yield vpxm.Draw(
                    mesh=mesh_of(board, item),
                    world=world,
                    diffuse=material.floats[12:15],
                    texture=vpxm.Texture(vpxm.Bitmap(texture.texels)) if texture else None,
                    geometry=item,
                    label=f"shape {geogroup}",
                    path=own_path,
                    geometry_offset=board.nodes[item].vertex_offset,
                    material_offset=material.flush_offset,
                    pose_offset=dcs.pose_offset,
                )
            yield from draws_from(board, child, world, own_path)
        name = sibling


def mesh_of(board: Board, name: int) -> vpxm.Mesh:
    geometry = board.nodes[name]
    positions, uvs = geometry.vertices[:, :3], geometry.vertices[:, 3:]
    if geometry.words[2] == XYZ_UV_STRIP:
        return vpxm.Mesh(positions=positions, uvs=uvs, polygons=[range(len(uvs))], topology="strips")
    return vpxm.Mesh(positions=positions, polygons=geometry.polygons)


def draw_list(board: Board, offset: int) -> vpxm.DrawList:
    view = board.view
    values, fog = view.floats, board.nodes[view.words[3]]
    lights = [board.nodes[name] for name in view.items]
    return vpxm.DrawList(
        camera=vpxm.Camera.from_view(
            values[6:10], values[10], view.matrix, size=values[11:13], near=values[13], far=values[14]
        ),
        background=values[15:18],
        draws=list(draws_from(board, view.words[2], np.eye(4), "")),
        lighting=vpxm.Lighting(
            sum(light.floats[3:6] for light in lights if light.words[2] == AMBIENT),
            [vpxm.Light(light.floats[3:6], light.floats[6:9]) for light in lights if light.words[2] != AMBIENT],
        ),
        fog=vpxm.Fog(fog.floats[2], fog.floats[3], [(fog.words[4] >> bit & 255) / 255 for bit in (16, 8, 0)]),
        offset=offset,
    )


def decode(capture: str, frames: Container[int]) -> Iterator[vpxm.DrawList | None]:
    board, number = Board(), 0
    for offset, action, data in vpxm.messages(capture):
        if board.feed(offset, action, data):
            yield draw_list(board, offset) if number in frames else None
            number += 1


if __name__ == "__main__":
    vpxm.serve_decoder(decode)
