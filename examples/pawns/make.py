#!/usr/bin/env python3
"""Write pawns.glb beside this file: five pawns, each of a different material."""

import json
import math
import struct
from pathlib import Path

SEGMENTS = 40
FLOAT, UNSIGNED_SHORT = 5126, 5123


def material(name, color, metallic, roughness, **extensions):
    return {
        "name": name,
        "pbrMetallicRoughness": {
            "baseColorFactor": [*color, 1],
            "metallicFactor": metallic,
            "roughnessFactor": roughness,
        },
        "extensions": {f"KHR_materials_{key}": value for key, value in extensions.items()},
    }


GLASS = {"thicknessFactor": 0.45, "attenuationDistance": 0.6, "attenuationColor": [0.6, 0.92, 0.85]}
FILM = {"iridescenceFactor": 1, "iridescenceIor": 1.9, "iridescenceThicknessMaximum": 330}
VELVET = {"sheenColorFactor": [0.5, 0.5, 1], "sheenRoughnessFactor": 0.5}
# Each with its x and z.
PAWNS = [
    (material("velvet", [0.03, 0.02, 0.2], 0, 1, sheen=VELVET), -1.3, 1.1),
    (material("gold", [1, 0.77, 0.34], 1, 0.2), -0.85, 0.15),
    (material("glass", [1, 1, 1], 0, 0, transmission={"transmissionFactor": 1}, volume=GLASS), 0.45, 0.75),
    (material("lacquer", [0.65, 0.02, 0.02], 0.3, 0.5, clearcoat={"clearcoatFactor": 1}), 0.15, -0.35),
    (material("titanium", [0.55, 0.55, 0.55], 1, 0.25, iridescence=FILM), 1.3, -0.5),
]


def arc(center, radius, start, end, steps):
    """Points of a profile as (radius, height), between two angles in degrees above the horizontal."""
    angles = (math.radians(start + (end - start) * step / steps) for step in range(steps + 1))
    return [(center[0] + radius * math.cos(angle), center[1] + radius * math.sin(angle)) for angle in angles]


def pawn():
    """The positions, normals and indices of a surface of revolution."""
    stem = [(0.115 + 0.2 * (1 - step / 8) ** 2.5, 0.22 + 0.6 * step / 8) for step in range(9)]
    profile = [(0, 0), *arc((0.33, 0.09), 0.09, -90, 80, 7), *stem, *arc((0.2, 0.87), 0.04, -90, 90, 5)]
    profile += arc((0, 1.14), 0.25, -62, 90, 14)
    positions, normals, indices = [], [], []
    for ring, (radius, height) in enumerate(profile):
        below, above = (
            profile[max(ring - 1, 0)],
            profile[ring + 1] if ring + 1 < len(profile) else (-profile[-2][0], profile[-2][1]),
        )
        outward, upward = (value / math.dist(below, above) for value in (above[1] - below[1], below[0] - above[0]))
        for segment in range(SEGMENTS):
            x, z = math.cos(math.tau * segment / SEGMENTS), -math.sin(math.tau * segment / SEGMENTS)
            positions.append((radius * x, height, radius * z))
            normals.append((outward * x, upward, outward * z))
            here, beside = (ring * SEGMENTS + at % SEGMENTS for at in (segment, segment + 1))
            if ring:
                indices += [here - SEGMENTS, beside - SEGMENTS, beside, here - SEGMENTS, beside, here]
    return positions, normals, indices


def main():
    blob, views, accessors = bytearray(), [], []

    def view(data):
        views.append({"buffer": 0, "byteOffset": len(blob), "byteLength": len(data)})
        blob.extend(data + bytes(-len(data) % 4))
        return len(views) - 1

    def accessor(rows):
        if isinstance(rows[0], int):
            data, layout = struct.pack(f"<{len(rows)}H", *rows), {"type": "SCALAR", "componentType": UNSIGNED_SHORT}
        else:
            pack = struct.Struct(f"<{len(rows[0])}f")
            data = b"".join(pack.pack(*row) for row in rows)
            columns = list(zip(*pack.iter_unpack(data)))
            layout = {
                "type": f"VEC{len(columns)}",
                "componentType": FLOAT,
                "min": [*map(min, columns)],
                "max": [*map(max, columns)],
            }
        accessors.append({"bufferView": view(data), "count": len(rows), **layout})
        return len(accessors) - 1

    positions, normals, indices = map(accessor, pawn())
    shape = {"attributes": {"POSITION": positions, "NORMAL": normals}, "indices": indices}
    document = {
        "asset": {"version": "2.0"},
        "extensionsUsed": sorted({name for own, _, _ in PAWNS for name in own["extensions"]}),
        "scene": 0,
        "scenes": [{"nodes": [*range(len(PAWNS))]}],
        "nodes": [{"name": own["name"], "mesh": at, "translation": [x, 0, z]} for at, (own, x, z) in enumerate(PAWNS)],
        "meshes": [{"primitives": [{**shape, "material": at}]} for at in range(len(PAWNS))],
        "materials": [own for own, _, _ in PAWNS],
        "accessors": accessors,
        "bufferViews": views,
        "buffers": [{"byteLength": len(blob)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(blob), b"BIN") + blob
    Path(__file__).with_name("pawns.glb").write_bytes(struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body)


main()
